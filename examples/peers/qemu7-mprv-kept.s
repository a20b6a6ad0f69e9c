# An mret to a lower mode clears MPRV.
	.include "common.inc"
	open_pmp
	li t0,MPRV | MPP_S
	csrw mstatus,t0
	lla t0,lower
	csrw mepc,t0
	catch mret
	csrr t0,mstatus
	li t1,MPRV
	and t0,t0,t1
	expect t0,0
lower:	ecall
