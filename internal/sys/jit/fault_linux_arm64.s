#include "go_asm.h"
#include "textflag.h"

// In siginfo_t.
#define infoCode 8
#define infoAddress 16

// In ucontext_t.
#define savedR0 184
#define savedR1 192
#define savedSP 432
#define savedPC 440

TEXT ·handlerAddress(SB), NOSPLIT, $0-8
	MOVD $handler<>(SB), R0
	MOVD R0, ret+0(FP)
	RET

// The kernel calls this with the signal in R0, its information in R1 and the context in R2.
TEXT handler<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVW infoCode(R1), R9
	CMP  $0, R9
	BLE  forward // a process sent it
	MOVD savedSP(R2), R10
	MOVD $·stackRecords(SB), R9
	MOVD (R9), R9

search:
	CBZ  R9, forward
	ADD  $stackRecord_link, R9, R11
	LDAR (R11), R11
	CMP  R11, R10
	BHI  next
	MOVD stackRecord_low(R9), R12
	CMP  R12, R10
	BHS  found

next:
	MOVD stackRecord_next(R9), R9
	B    search

found:
	MOVD infoAddress(R1), R10
	MOVD R10, stackRecord_address(R9)
	MOVD R11, savedR1(R2)
	MOVD $-1, R10
	MOVD R10, savedR0(R2)
	MOVD $abandon<>(SB), R10
	MOVD R10, savedPC(R2)
	RET

forward:
	MOVWU R0, R10
	MOVD  $·nextHandlers(SB), R9
	MOVD  (R9)(R10<<3), R9
	B     (R9)

// This leaves as switchStacks does, with the link in R1.
TEXT abandon<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVD 16(R1), R3
	MOVD R3, FPCR
	LDP  (R1), (R3, R30)
	MOVD R3, RSP
	RET
