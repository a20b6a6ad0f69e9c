#include "textflag.h"

// The frame is stackSize bytes for generated code, which returns its exit in
// AX and may change every register but SP. Above that lie two words for MXCSR.
TEXT ·enter(SB), 0, $8208-60
	MOVQ entry+0(FP), CX
	MOVQ code+8(FP), AX
	MOVQ budget+24(FP), R15
	MOVQ frame+16(FP), DX
	CMPL control+32(FP), $0
	JEQ  run
	STMXCSR 8192(SP)
	LDMXCSR control+32(FP)
run:
	MOVQ BP, 8200(SP)
	MOVQ DX, BP
	CALL CX
	MOVQ 8200(SP), BP
	MOVL AX, exit+40(FP)
	MOVQ R15, left+48(FP)
	MOVL $0, status+56(FP)
	CMPL control+32(FP), $0
	JEQ  done
	STMXCSR status+56(FP)
	LDMXCSR 8192(SP)
done:
	RET

TEXT ·cpuid(SB), NOSPLIT, $0-20
	MOVL leaf+0(FP), AX
	XORL CX, CX
	CPUID
	MOVL AX, ax+8(FP)
	MOVL BX, bx+12(FP)
	MOVL CX, cx+16(FP)
	RET
