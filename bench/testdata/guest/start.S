/* Runs main in M-mode, then ends the run on every emulator: by HTIF, or else by NEMU's halt instruction. */
	.section .text.start, "ax"
	.globl _start, exit
_start:
	.option push
	.option norelax
	la	gp, __global_pointer$
	.option pop
	la	sp, stack_top
	li	t0, 1 << 13		/* mstatus.FS */
	csrs	mstatus, t0
	li	t0, -1			/* PMP allows everything */
	csrw	pmpaddr0, t0
	csrwi	pmpcfg0, 0x1f
	call	main
exit:
	slli	t0, a0, 1
	ori	t0, t0, 1
	sd	t0, tohost, t1
	li	t0, 20000		/* time for the host to notice */
1:	addi	t0, t0, -1
	bnez	t0, 1b
	.word	0x6b

	.section .tohost, "aw"
	.globl tohost, fromhost
	.balign 64
tohost:	.dword 0
	.size	tohost, 8
	.balign 64
fromhost: .dword 0
	.size	fromhost, 8

	.bss
	.balign 16
	.space	1 << 16
stack_top:
