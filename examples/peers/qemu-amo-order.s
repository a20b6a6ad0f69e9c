# An AMO to a read-only page raises a page fault, whatever lies behind the page.
	.include "common.inc"
	page_data
	li t0,NOTHING
	catch amoadd.w zero,zero,(t0)
	expect a0,15
	.balign 4096
root:	.8byte 0xc3	# the first GiB, read-only
