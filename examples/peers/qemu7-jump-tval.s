# For a jump to a misaligned address, mtval is 0 or that address. It needs a core without C.
	.include "common.inc"
	catch jal zero,target + 2
target:	beqz a1,pass
	lla t0,target + 2
	sub a1,a1,t0
	expect a1,0
