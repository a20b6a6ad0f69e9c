# While menvcfg.STCE is clear, stimecmp does not drive mip.STIP.
	.include "common.inc"
	csrw menvcfg,zero
	csrw mip,zero
	csrw stimecmp,zero
	csrr t0,mip
	andi t0,t0,0x20
	expect t0,0
