#include "textflag.h"

// func callOn(top, function uintptr, args *[4]uintptr)
TEXT ·callOn(SB), NOSPLIT, $0-24
	MOVQ top+0(FP), R11
	MOVQ function+8(FP), AX
	MOVQ args+16(FP), R10
	MOVQ 0(R10), DI
	MOVQ 8(R10), SI
	MOVQ 16(R10), DX
	MOVQ 24(R10), CX
	MOVQ SP, BX // C preserves it
	MOVQ R11, SP
	CALL AX
	MOVQ BX, SP
	RET
