# M-mode firmware in the manner of BenOS: it hands the machine to a kernel in S-mode.
# With -DNO_PMP it forgets PMP, as the original does.

	.equ	MPP, 3 << 11
	.equ	MPP_SUPERVISOR, 1 << 11

	.section .firmware, "ax"
	.globl	_start
_start:
#ifndef NO_PMP
	# One entry over all addresses, with read, write and execute.
	li	t0, -1
	csrw	pmpaddr0, t0
	li	t0, 0x1f
	csrw	pmpcfg0, t0
#endif
	li	t0, MPP
	csrc	mstatus, t0
	li	t0, MPP_SUPERVISOR
	csrs	mstatus, t0
	lla	t0, kernel
	csrw	mepc, t0
	csrw	satp, zero
enter_kernel:
	mret
