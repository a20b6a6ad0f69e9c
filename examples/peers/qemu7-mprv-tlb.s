# With MPRV set, a load has the rights of the mode that MPP holds now.
	.include "common.inc"
	page_data
	lla t0,root
	ld t1,0(t0)	# allowed to S-mode
	lla t1,back
	catch ecall	# MPP becomes M
	csrw mepc,t1
	mret	# and then U
back:	catch ld t1,0(t0)
	expect a0,13
	.balign 4096
root:	.8byte 0, 0, 0x200000cf	# the RAM, not for U-mode
