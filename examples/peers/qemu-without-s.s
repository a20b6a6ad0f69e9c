# A core with no S-mode has no mstatus.SIE, and no sfence.vma. It needs such a core.
	.include "common.inc"
	csrwi mstatus,2
	csrr t0,mstatus
	andi t0,t0,2
	bnez t0,fail
	catch sfence.vma
	expect a0,2
