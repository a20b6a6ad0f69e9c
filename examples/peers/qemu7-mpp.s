# mstatus.MPP holds only modes that the core has.
	.include "common.inc"
	li t0,2 << 11
	csrw mstatus,t0
	csrr t0,mstatus
	srli t0,t0,11
	andi t0,t0,3
	addi t0,t0,-2
	snez t0,t0
	expect t0,1
