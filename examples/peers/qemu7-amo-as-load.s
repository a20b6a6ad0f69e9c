# An AMO that faults does so as a store.
	.include "common.inc"
	li t0,NOTHING
	catch amoadd.w zero,zero,(t0)
	expect a0,7
