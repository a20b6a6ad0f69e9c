# A fence ignores its rd field.
	.equ NO_CSRS, 1
	.include "common.inc"
	li t0,1
	.4byte 0x0ff0028f	# fence iorw,iorw with t0 in rd
	expect t0,1
