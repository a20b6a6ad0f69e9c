# Each program here checks one rule, and stops the board with the exit code 0
# if the core keeps it and 1 if not. See docs/peers.md.

	.option norvc
	.option norelax
	.equ NOTHING, 0x8000000		# no memory and no device
	.equ MPRV, 1 << 17
	.equ MPP_S, 1 << 11

# Ends the program: it passes if a register holds a value.
.macro expect register, value
	li t6,\value
	beq \register,t6,pass
	j fail
.endm

# Runs an instruction, and goes on in M-mode with mcause in a0 and mtval in a1.
# With no trap, a0 is -1.
.macro catch instruction:vararg
	lla t6,1f
	csrw mtvec,t6
	li a0,-1
	\instruction
	j 2f
1:	csrr a0,mcause
	csrr a1,mtval
2:
.endm

.macro open_pmp
	li t6,-1
	csrw pmpaddr0,t6
	csrwi pmpcfg0,0x1f
.endm

# Gives loads and stores the rights of S-mode, under Sv39 with the table at root.
.macro page_data
	open_pmp
	li t6,8 << 60
	lla t5,root
	srli t5,t5,12
	or t6,t6,t5
	csrw satp,t6
	sfence.vma
	li t6,MPRV | MPP_S
	csrw mstatus,t6
.endm

	.globl _start
_start:	j main
pass:	li t5,0x5555
	j 1f
fail:	li t5,0x13333
1:
.ifndef NO_CSRS
	csrw mstatus,zero
.endif
	li t6,0x100000
	sw t5,0(t6)
	j .
main:
