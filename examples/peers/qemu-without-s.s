# A core with no S-mode has no mstatus.SIE. It needs such a core.
	.include "common.inc"
	csrwi mstatus,2
	csrr t0,mstatus
	andi t0,t0,2
	expect t0,0
