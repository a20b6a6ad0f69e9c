# A program that does a little of everything, so that each planted fault has something to spoil.

	.macro	catch code:vararg	# runs code that should trap
	\code
	addi	s2, s2, 1
	.endm

	.option	norvc
	.globl	_start
_start:
	lla	t0, handler
	csrw	mtvec, t0
	lla	t0, frame
	csrw	mscratch, t0
	lla	s0, data
	li	t0, 0x1234
	sd	t0, 0(s0)
	ld	t1, 0(s0)
	sd	t1, 8(s0)		# never read
	lla	t0, data + 16
	sc.d	t2, t1, (t0)		# with no reservation

	# Floating point, and then none.
	li	t0, 1 << 13
	csrs	mstatus, t0
	li	t0, 3
	fcvt.d.l f1, t0
	fsqrt.d	f2, f1			# its flag is never read
	li	t0, 3 << 13
	csrrc	zero, mstatus, t0
	catch	fadd.d f3, f1, f2

	catch	.word 0xffffffff
	catch	ecall
	li	t0, 0x70000000000
	catch	ld t1, 0(t0)
	catch	lw t1, 1(t0)
	lw	t1, 1(s0)		# it may trap or not
	csrr	t1, mcycle
	wfi				# with nothing pending
	bseti	t1, zero, 5

	# A timer interrupt.
	li	t0, 0x2004000
	sd	zero, (t0)
	li	t0, 1 << 7
	csrw	mie, t0
	csrsi	mstatus, 8
1:	csrr	t0, mie
	bnez	t0, 1b

	# S-mode, with one page that PMP forbids and a gigabyte that may only be read.
	lla	t0, secret
	srli	t0, t0, 2
	ori	t0, t0, 0x1ff
	csrw	pmpaddr0, t0
	li	t0, -1
	csrw	pmpaddr1, t0
	li	t0, 0x1f18
	csrw	pmpcfg0, t0
	lla	t0, table
	srli	t0, t0, 12
	li	t1, 8 << 60
	or	t0, t0, t1
	csrw	satp, t0
	sfence.vma
	li	t0, 3 << 11
	csrc	mstatus, t0
	li	t0, 1 << 11
	csrs	mstatus, t0
	lla	t0, 1f
	csrw	mepc, t0
	mret
1:	lla	t0, secret
	catch	ld t1, (t0)
	li	t0, 1 << 30
	add	t0, t0, s0
	catch	sd s2, 24(t0)

	li	s1, ROUNDS
1:	lr.w	t0, (s0)
	addi	t0, t0, 1
	sc.w	t1, t0, (s0)
	bnez	t1, 1b
	addi	s1, s1, -1
	bnez	s1, 1b

	li	t0, 0x100000
	li	t1, 0x5555
	sw	t1, (t0)
1:	j	1b

	.balign	4
handler:
	csrrw	tp, mscratch, tp
	sd	t0, 0(tp)
	csrr	t0, mcause
	bgez	t0, 1f
	csrw	mie, zero
	j	2f
1:	csrr	t0, mtval
	csrr	t0, mepc
	addi	t0, t0, 4
	csrw	mepc, t0
2:	ld	t0, 0(tp)
	csrrw	tp, mscratch, tp
	mret

	.data
	.balign	4096
table:	.dword	0xc7, 0, 0x200000cf, 0x200000c3
	.balign	4096
secret:	.zero	4096
data:	.zero	32
frame:	.zero	8
