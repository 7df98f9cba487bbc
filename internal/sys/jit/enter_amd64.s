// The way into generated code, the same on every operating system.
//
// The code is called with the frame in BP and SP+8, which is called the link, a multiple of 64. It may change every
// register, and keeps nothing below SP. It leaves with the link in CX and a request in AX: by returning if the
// request is zero, and otherwise by calling its own return address. That call returns when Go resumes it, with
// only SP as it was.

#include "textflag.h"
#include "funcdata.h"

// The first three words at the link are switchStacks', in enter_amd64.go.
#define goMXCSR 24
#define switchStacks 32

// Round to nearest even, keep denormals, trap on nothing.
DATA defaultMXCSR<>+0(SB)/4, $0x1f80
GLOBL defaultMXCSR<>(SB), RODATA|NOPTR, $4

TEXT ·call(SB), NOSPLIT, $8-28
	NO_LOCAL_POINTERS
	MOVQ  link+0(FP), CX
	MOVQ  entry+8(FP), AX
	MOVQ  frame+16(FP), DX
	TESTQ AX, AX
	JZ    run
	LEAQ  -64(AX), BX
	MOVQ  BX, switchStacks(CX)

run:
	STMXCSR goMXCSR(CX)
	LDMXCSR defaultMXCSR<>(SB)
	MOVQ    switchStacks(CX), BX
	CALL    BX
	LDMXCSR goMXCSR(CX)
	VZEROUPPER
	MOVL    AX, request+24(FP)
	RET
