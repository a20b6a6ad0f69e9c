# A page table in no memory gives an access fault.
	.include "common.inc"
	page_data
	catch ld t0,0(zero)
	expect a0,5
	.balign 4096
root:	.8byte NOTHING >> 2 | 1
