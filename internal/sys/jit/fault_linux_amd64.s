#include "go_asm.h"
#include "textflag.h"

// In siginfo_t.
#define infoCode 8
#define infoAddress 16

// In ucontext_t.
#define savedBP 120
#define savedAX 144
#define savedCX 152
#define savedSP 160
#define savedPC 168

TEXT ·handlerAddress(SB), NOSPLIT, $0-8
	LEAQ handler<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET

// The kernel calls this with the signal in DI, its information in SI and the context in DX.
TEXT handler<>(SB), NOSPLIT|NOFRAME, $0-0
	CMPL infoCode(SI), $0
	JLE  forward // a process sent it
	MOVQ savedSP(DX), R8
	MOVQ ·stackRecords(SB), R9

search:
	TESTQ R9, R9
	JZ    forward
	MOVQ  stackRecord_link(R9), CX
	CMPQ  R8, CX
	JHI   next
	CMPQ  R8, stackRecord_low(R9)
	JCC   found

next:
	MOVQ stackRecord_next(R9), R9
	JMP  search

found:
	MOVQ infoAddress(SI), AX
	MOVQ AX, stackRecord_address(R9)
	MOVQ CX, savedCX(DX)
	MOVQ $-1, savedAX(DX)

	// Return from switchStacks, which has left Go's SP and BP at the link.
	MOVQ 8(CX), AX
	MOVQ AX, savedBP(DX)
	MOVQ (CX), CX
	MOVQ (CX), AX
	MOVQ AX, savedPC(DX)
	ADDQ $8, CX
	MOVQ CX, savedSP(DX)
	RET

forward:
	MOVL DI, R8
	LEAQ ·nextHandlers(SB), R9
	MOVQ (R9)(R8*8), R9
	JMP  R9
