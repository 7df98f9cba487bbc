// The way into generated code, the same on every operating system.
//
// The code is called with the frame in BP and SP+8, which is called the link, a multiple of 64. It may change every
// register, and keeps nothing below SP. It leaves with the link in CX and a request in AX: by returning if the
// request is zero, and otherwise by calling its own return address. That call returns when Go resumes it, with
// only SP as it was.

#include "textflag.h"
#include "funcdata.h"

#define goSP 0
#define goBP 8
#define codeSP 16
#define goMXCSR 24

// Round to nearest even, keep denormals, trap on nothing.
DATA defaultMXCSR<>+0(SB)/4, $0x1f80
GLOBL defaultMXCSR<>(SB), RODATA|NOPTR, $4

TEXT ·call(SB), NOSPLIT, $8-28
	NO_LOCAL_POINTERS
	MOVQ link+0(FP), CX
	MOVQ entry+8(FP), AX
	MOVQ frame+16(FP), DX
	CALL switchStacks<>(SB)
	MOVL AX, request+24(FP)
	RET

// A traceback stops at a function that writes SP, which is right for the profiler. The collector starts from enter.
TEXT switchStacks<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVQ    SP, goSP(CX)
	MOVQ    BP, goBP(CX)
	STMXCSR goMXCSR(CX)
	LDMXCSR defaultMXCSR<>(SB)
	TESTQ   AX, AX
	JZ      resume
	MOVQ    CX, SP
	MOVQ    DX, BP
	CALL    AX
	MOVQ    SP, codeSP(CX)
	MOVQ    goSP(CX), SP
	MOVQ    goBP(CX), BP
	LDMXCSR goMXCSR(CX)
	VZEROUPPER
	RET

resume:
	MOVQ codeSP(CX), SP
	RET
