//go:build linux || darwin

// The way into generated code.
//
// The code is called with the frame in R27 and SP, which is called the link, a multiple of 64. It leaves alone R18,
// which is the platform's, R28, where a signal handler looks for the goroutine, and R29. It keeps nothing below SP,
// and may use the 8 bytes at link+56. It leaves with the link in R1 and a request in R0: by returning if the request
// is zero, and otherwise by calling its own return address. That call returns when Go resumes it, with only SP as
// it was.

#include "textflag.h"
#include "funcdata.h"

#define goSP 0
#define goLR 8
#define goFPCR 16
#define codeSP 24
#define codeLR 32

TEXT ·call(SB), NOSPLIT, $16-28
	NO_LOCAL_POINTERS
	MOVD link+0(FP), R1
	MOVD entry+8(FP), R0
	MOVD frame+16(FP), R2
	CALL switchStacks<>(SB)
	MOVW R0, request+24(FP)
	RET

// A traceback stops at a function that writes SP, which is right for the profiler. An FPCR of zero rounds to nearest
// even, keeps denormals and traps on nothing. Writing it is slow, so that is done only if the host has changed it.
TEXT switchStacks<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVD RSP, R3
	STP  (R3, R30), goSP(R1)
	MOVD FPCR, R3
	MOVD R3, goFPCR(R1)
	CBZ  R3, 2(PC)
	MOVD ZR, FPCR
	ISB  $15 // another core may have published the code
	CBZ  R0, resume
	MOVD R1, RSP
	MOVD R2, R27
	CALL (R0)
	MOVD RSP, R3
	STP  (R3, R30), codeSP(R1)
	MOVD goFPCR(R1), R3
	CBZ  R3, 2(PC)
	MOVD R3, FPCR
	LDP  goSP(R1), (R3, R30)
	MOVD R3, RSP
	RET

resume:
	LDP  codeSP(R1), (R3, R30)
	MOVD R3, RSP
	RET

// macOS does not let a program read the size of a cache line, so this steps by 16 bytes, less than any core's.
TEXT ·publish(SB), NOSPLIT, $0-24
	MOVD code_base+0(FP), R0
	MOVD code_len+8(FP), R1
	ADD  R0, R1
	MOVD R0, R2

clean:
	DC   CVAU, R2
	ADD  $16, R2
	CMP  R1, R2
	BLO  clean
	DSB  $11

invalidate:
	WORD $0xd50b7520 // ic ivau, x0
	ADD  $16, R0
	CMP  R1, R0
	BLO  invalidate
	DSB  $11
	ISB  $15
	RET
