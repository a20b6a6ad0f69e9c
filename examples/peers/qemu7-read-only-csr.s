# csrrs writes unless its source is x0, so it traps on a read-only CSR.
	.include "common.inc"
	li t0,0
	catch csrrs t1,marchid,t0
	expect a0,2
