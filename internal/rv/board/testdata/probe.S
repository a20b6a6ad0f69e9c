# Prints what the boot ROM and the devices of virt answer, to hold against QEMU.
	.macro show load, address
	li t0, \address; \load t1, 0(t0); sd t1, 0(s1); addi s1, s1, 8
	.endm
	.macro put store, address, value
	li t0, \address; li t1, \value; \store t1, 0(t0)
	.endm
	.macro pending
	csrr t1, mip; sd t1, 0(s1); addi s1, s1, 8
	.endm
	.equ uart, 0x10000000
	.equ plic, 0xc000000
	.equ clint, 0x2000000

	.globl _start
_start:	la s1, results; mv s2, s1
	.irp register, a0, a1, a2, t0
	sd \register, 0(s1); addi s1, s1, 8
	.endr
	.irp offset, 0, 8, 16, 24, 32, 40, 48, 64
	show ld, 0x1000+\offset
	.endr
	.irp offset, 1, 2, 3, 4, 5, 6, 7
	show lbu, uart+\offset
	.endr
	.irp offset, 0, 4, 8, 12
	show lwu, 0x10002000+\offset
	.endr

	pending
	put sw, clint+0x4004, 0x7fffffff; put sw, clint, 3
	show ld, clint+0x4000; show lwu, clint+0x4004; show lwu, clint; pending

	put sb, uart+3, 0x83; put sb, uart, 'x'; put sb, uart+1, 1; show lbu, uart; show lbu, uart+1
	put sb, uart+3, 3; put sb, uart+2, 1; put sb, uart+7, 0x5a; show lbu, uart+2; show lbu, uart+7
	put sb, uart+4, 0x1a; show lbu, uart+6; put sb, uart+4, 0

	put sw, plic+40, 2; put sw, plic+0x2080, 1<<10; put sw, plic+0x201000, 2
	put sb, uart+1, 2; show lwu, plic+0x1000; pending
	put sw, plic+0x201000, 1; pending
	show lwu, plic+0x200004; show lwu, plic+0x201004; show lwu, plic+0x1000; pending
	put sw, plic+0x201004, 10; pending
	show lbu, uart+2; show lbu, uart+2
	put sb, uart+1, 0

	li s0, uart
word:	ld t1, 0(s2); li t2, 60
digit:	srl t0, t1, t2; andi t0, t0, 15; la t3, digits; add t0, t0, t3; lbu t0, 0(t0); sb t0, 0(s0)
	addi t2, t2, -4; bgez t2, digit
	li t0, '\n'; sb t0, 0(s0)
	addi s2, s2, 8; bne s2, s1, word
	put sw, 0x100000, 0x5555
1:	j 1b

digits:	.ascii "0123456789abcdef"
	.lcomm results, 1024
