# An S-mode kernel that sets up a 16550, prints a line, and loops for ever.

	.equ	UART, 0x10000000
	.equ	DATA, 0			# with LATCH, the low byte of the divisor
	.equ	ENABLE, 1		# with LATCH, its high byte
	.equ	FIFO, 2
	.equ	CONTROL, 3
	.equ	STATUS, 5
	.equ	LATCH, 0x80
	.equ	EMPTY, 0x40

	.macro	put register, value
	li	t0, \value
	sb	t0, \register(s0)
	.endm

	.section .kernel, "ax"
	.globl	kernel
kernel:
	li	s0, UART
	put	ENABLE, 0
	put	CONTROL, LATCH
	put	DATA, 1			# 115200 baud
	put	ENABLE, 0
	put	CONTROL, 3		# 8 bits, no parity
	put	FIFO, 0xc7
	lla	s1, greeting
print:
	lbu	a0, (s1)
	beqz	a0, idle
1:	lbu	t0, STATUS(s0)
	andi	t0, t0, EMPTY
	beqz	t0, 1b
	sb	a0, DATA(s0)
	addi	s1, s1, 1
	j	print
idle:
	j	idle

greeting:
	.string	"Welcome RISC-V!\r\n"
