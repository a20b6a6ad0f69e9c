# ctzw looks only at the low 32 bits.
	.include "common.inc"
	li t0,1 << 40
	ctzw t0,t0
	expect t0,32
