# Bit 0 of mepc is always zero.
	.include "common.inc"
	csrwi mepc,1
	csrr t0,mepc
	expect t0,0
