# Builds the example bench with Verilator 5.
OUT ?= obj_dir

$(OUT)/bench: bench.sv hart.svh concord_port.svh
	verilator --binary --assert -Wno-WIDTH --Mdir $(OUT) -o bench -MAKEFLAGS 'OPT_FAST=-O1 OPT_GLOBAL=-O0' bench.sv
