# The top ten bits of pmpaddr are zero in RV64.
	.include "common.inc"
	li t0,-1
	csrw pmpaddr0,t0
	csrr t0,pmpaddr0
	srli t0,t0,54
	expect t0,0
