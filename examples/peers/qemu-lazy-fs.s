# An instruction that sets a flag makes mstatus.FS Dirty.
	.include "common.inc"
	li t0,1 << 13
	csrs mstatus,t0
	fmv.d.x ft0,zero	# a NaN as a single, since it is not boxed
	csrw fflags,zero
	csrw mstatus,t0	# Initial
	flt.s t1,ft0,ft0
	csrr t0,mstatus
	srli t0,t0,13
	andi t0,t0,3
	expect t0,3
