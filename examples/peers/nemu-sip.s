# A write to sip changes only the bits that mideleg delegates.
	.include "common.inc"
	open_pmp
	csrw mideleg,zero
	csrwi mip,2
	li t0,MPP_S
	csrw mstatus,t0
	lla t0,lower
	csrw mepc,t0
	catch mret
	csrr t0,mip
	andi t0,t0,2
	expect t0,2
lower:	csrw sip,zero
	ecall
