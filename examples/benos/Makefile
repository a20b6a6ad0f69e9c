# Builds benos.elf, benos_payload.bin, and no-pmp.elf, whose firmware sets no PMP entry.
CROSS ?= riscv64-linux-gnu-
LINK = $(CROSS)gcc -nostdlib -static -Wl,--build-id=none \
	-Wl,--section-start=.firmware=0x80000000,--section-start=.kernel=0x80200000

all: benos.elf benos_payload.bin no-pmp.elf

benos.elf: firmware.S kernel.S
	$(LINK) -o $@ $^

no-pmp.elf: firmware.S kernel.S
	$(LINK) -DNO_PMP -o $@ $^

benos_payload.bin: benos.elf
	$(CROSS)objcopy -O binary $< $@
