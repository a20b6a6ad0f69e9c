# Takes interrupts from both timers, while it computes and while it sleeps. It
# prints a hash of the times and places at which they came, and echoes its input.
	.globl _start
_start:	la t0, handler; csrw mtvec, t0
	li t0, 1; slli t0, t0, 63; csrs 0x30a, t0	# menvcfg.STCE
	li t0, 0xa0; csrw mie, t0; csrsi mstatus, 8
	li s0, 0x10000000
	la s4, scratch
	li s5, 400
round:	andi t0, s1, 0x7ff
spin:	add s2, s2, t0; addi t0, t0, -1; bgez t0, spin
	andi t0, s5, 15; slli t0, t0, 11; add t0, t0, s4
	ld t1, 0(t0); add t1, t1, s1; sd t1, 0(t0); xor s1, s1, t1
	andi t0, s1, 15; addi t0, t0, 'a'; sb t0, 0(s0)
	lbu t0, 5(s0); andi t0, t0, 1; beqz t0, sleep
	lbu t0, 0(s0); sb t0, 0(s0)
sleep:	wfi
	addi s5, s5, -1; bnez s5, round
	li t0, 0x100000; li t1, 0x5555; sw t1, 0(t0)

	.balign 4
handler:
	csrr a0, mepc; csrr a1, minstret; csrr a2, time
	li a3, 33; mul s1, s1, a3; add s1, s1, a0; add s1, s1, a1; add s1, s1, a2
	andi a0, s1, 31; add a2, a2, a0; addi a2, a2, 30
	csrr a0, mcause; andi a0, a0, 2; beqz a0, supervisor
	li a0, 0x2004000; sd a2, 0(a0); mret
supervisor:
	csrw 0x14d, a2; mret	# stimecmp

	.lcomm scratch, 32768
