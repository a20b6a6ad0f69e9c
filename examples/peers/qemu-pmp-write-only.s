# A PMP entry cannot hold the right to write without the right to read.
	.include "common.inc"
	csrwi pmpcfg0,2
	csrr t0,pmpcfg0
	andi t0,t0,3
	addi t0,t0,-2
	snez t0,t0
	expect t0,1
