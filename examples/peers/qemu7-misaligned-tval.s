# For a misaligned load that faults, mtval is 0 or the address of a part of it.
	.include "common.inc"
	li t0,NOTHING + 5
	catch lw t1,0(t0)
	beqz a1,pass
	sub a1,a1,t0
	sltiu a1,a1,4
	expect a1,1
