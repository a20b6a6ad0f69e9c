# An sc that fails still needs the right to store.
	.include "common.inc"
	page_data
	catch sc.w t0,zero,(zero)
	expect a0,15
	.balign 4096
root:	.8byte 0
