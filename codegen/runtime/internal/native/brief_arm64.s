#include "textflag.h"

// func callOn(top, function uintptr, args *[4]uintptr)
TEXT ·callOn(SB), NOSPLIT, $0-24
	MOVD top+0(FP), R5
	MOVD function+8(FP), R4
	MOVD args+16(FP), R6
	LDP  0(R6), (R0, R1)
	LDP  16(R6), (R2, R3)
	MOVD RSP, R19 // C preserves it
	MOVD R5, RSP
	CALL (R4)
	MOVD R19, RSP
	RET
