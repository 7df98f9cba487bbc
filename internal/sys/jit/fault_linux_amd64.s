#include "funcdata.h"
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

#define SIGPROF 27

TEXT ·handlerAddress(SB), NOSPLIT, $0-8
	LEAQ handler<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET

TEXT ·framePointer(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ BP, ret+0(FP)
	RET

// The kernel calls this with the signal in DI, its information in SI and the context in DX.
TEXT handler<>(SB), NOSPLIT|NOFRAME, $0-0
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
	CMPL DI, $SIGPROF
	JNE  2(PC)
	JMP  sample<>(SB)
	CMPL infoCode(SI), $0
	JLE  forward // a process sent it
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

// This takes the handler's arguments, and the stack's record in R9. It keeps the registers that a C function must.
TEXT sample<>(SB), NOSPLIT, $96-0
	NO_LOCAL_POINTERS
	MOVQ R9, 16(SP)
	MOVQ SI, 24(SP)
	MOVQ DX, 32(SP)
	MOVQ savedSP(DX), AX
	MOVQ AX, 40(SP)
	MOVQ savedPC(DX), AX
	MOVQ AX, 48(SP)
	MOVQ BX, 56(SP)
	MOVQ R12, 64(SP)
	MOVQ R13, 72(SP)
	MOVQ R14, 80(SP)
	MOVQ R15, 88(SP)

	MOVQ R9, (SP)
	MOVQ DX, 8(SP)
	CALL ·showDecoy(SB)

	MOVL $SIGPROF, DI
	MOVQ 24(SP), SI
	MOVQ 32(SP), DX
	MOVQ ·nextHandlers+(8*SIGPROF)(SB), AX
	CALL AX

	MOVQ 16(SP), AX
	MOVQ AX, (SP)
	CALL ·clearDecoy(SB)

	MOVQ 32(SP), DX
	MOVQ 40(SP), AX
	MOVQ AX, savedSP(DX)
	MOVQ 48(SP), AX
	MOVQ AX, savedPC(DX)
	MOVQ 56(SP), BX
	MOVQ 64(SP), R12
	MOVQ 72(SP), R13
	MOVQ 80(SP), R14
	MOVQ 88(SP), R15
	RET
