# An sc that reports failure has stored nothing.
	.include "common.inc"
	lla t0,word
	li t1,5
	lr.d t2,(t0)
	sc.w t2,t1,(t0)
	beqz t2,pass
	lw t1,0(t0)
	expect t1,0
	.balign 4096
word:	.8byte 1 << 32
