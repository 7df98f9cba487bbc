package arm64

import (
	"github.com/kiln/kiln/internal/backend/regalloc"
	"github.com/kiln/kiln/internal/ir"
)

// opcode is a row of the instruction table.
//
// In its text, a capital and one of d, n, m and a name the register in that field: W, X, B, H, S, D, Q and V as
// themselves, R as W or X, and F as S or D, by the size. T is 4s or 2d, E is s or d, I and J are immediates, and C a
// condition.
type opcode struct {
	text   string
	word   uint32 // for 32-bit elements
	wide   uint32 // the bits that differ for 64-bit ones
	result result
}

// result is what an instruction leaves in its d field.
type result uint8

const (
	none result = iota
	toInteger
	toVector
	intoVector // which it also reads
)

func (r result) class() regalloc.Class {
	if r == toInteger {
		return regalloc.Integer
	}
	return regalloc.Vector
}

// Where the size is encoded.
const (
	sf   = 1 << 31 // of general registers
	sz   = 1 << 22 // of floats, and of integer lanes
	sfN  = sf | sz
	imm5 = 3 << 18 // of an element that is picked out
	q    = 1 << 30
)

// On general registers.
var (
	add     = opcode{"add Rd, Rn, Rm", 0x0b000000, sf, toInteger}
	addLSL  = opcode{"add Rd, Rn, Rm, lsl I", 0x0b000000, sf, toInteger}
	addSXTW = opcode{"add Xd, Xn, Wm, sxtw I", 0x8b20c000, 0, toInteger}
	addUXTW = opcode{"add Xd, Xn, Wm, uxtw I", 0x8b204000, 0, toInteger}
	addToSP = opcode{"add Xd, Xn, Xm, uxtx", 0x8b206000, 0, toInteger}
	addImm  = opcode{"add Rd, Rn, I", 0x11000000, sf, toInteger}
	sub     = opcode{"sub Rd, Rn, Rm", 0x4b000000, sf, toInteger}
	subImm  = opcode{"sub Rd, Rn, I", 0x51000000, sf, toInteger}
	neg     = opcode{"neg Rd, Rm", 0x4b0003e0, sf, toInteger}
	cmp     = opcode{"cmp Rn, Rm", 0x6b00001f, sf, none}
	cmpImm  = opcode{"cmp Rn, I", 0x7100001f, sf, none}
	cmnImm  = opcode{"cmn Rn, I", 0x3100001f, sf, none}
	and     = opcode{"and Rd, Rn, Rm", 0x0a000000, sf, toInteger}
	bic     = opcode{"bic Rd, Rn, Rm", 0x0a200000, sf, toInteger}
	orr     = opcode{"orr Rd, Rn, Rm", 0x2a000000, sf, toInteger}
	eor     = opcode{"eor Rd, Rn, Rm", 0x4a000000, sf, toInteger}
	andImm  = opcode{"and Rd, Rn, I", 0x12000000, sfN, toInteger}
	orrImm  = opcode{"orr Rd, Rn, I", 0x32000000, sfN, toInteger}
	eorImm  = opcode{"eor Rd, Rn, I", 0x52000000, sfN, toInteger}
	mvn     = opcode{"mvn Rd, Rm", 0x2a2003e0, sf, toInteger}
	mov     = opcode{"mov Rd, Rm", 0x2a0003e0, sf, toInteger}
	movz    = opcode{"movz Xd, I, lsl J", 0xd2800000, 0, toInteger}
	movn    = opcode{"movn Xd, I, lsl J", 0x92800000, 0, toInteger}
	movk    = opcode{"movk Xd, I, lsl J", 0xf2800000, 0, toInteger}
	mul     = opcode{"mul Rd, Rn, Rm", 0x1b007c00, sf, toInteger}
	madd    = opcode{"madd Rd, Rn, Rm, Ra", 0x1b000000, sf, toInteger}
	msub    = opcode{"msub Rd, Rn, Rm, Ra", 0x1b008000, sf, toInteger}
	smull   = opcode{"smull Xd, Wn, Wm", 0x9b207c00, 0, toInteger}
	umull   = opcode{"umull Xd, Wn, Wm", 0x9ba07c00, 0, toInteger}
	smulh   = opcode{"smulh Xd, Xn, Xm", 0x9b407c00, 0, toInteger}
	umulh   = opcode{"umulh Xd, Xn, Xm", 0x9bc07c00, 0, toInteger}
	udiv    = opcode{"udiv Rd, Rn, Rm", 0x1ac00800, sf, toInteger}
	sdiv    = opcode{"sdiv Rd, Rn, Rm", 0x1ac00c00, sf, toInteger}
	lslv    = opcode{"lsl Rd, Rn, Rm", 0x1ac02000, sf, toInteger}
	lsrv    = opcode{"lsr Rd, Rn, Rm", 0x1ac02400, sf, toInteger}
	asrv    = opcode{"asr Rd, Rn, Rm", 0x1ac02800, sf, toInteger}
	rorv    = opcode{"ror Rd, Rn, Rm", 0x1ac02c00, sf, toInteger}
	lsl     = opcode{"lsl Rd, Rn, I", 0x53000000, sfN, toInteger}
	lsr     = opcode{"lsr Rd, Rn, I", 0x53007c00, sfN | 1<<15, toInteger}
	asr     = opcode{"asr Rd, Rn, I", 0x13007c00, sfN | 1<<15, toInteger}
	extr    = opcode{"extr Rd, Rn, Rm, I", 0x13800000, sfN, toInteger}
	sxtb    = opcode{"sxtb Wd, Wn", 0x13001c00, 0, toInteger}
	sxth    = opcode{"sxth Wd, Wn", 0x13003c00, 0, toInteger}
	sxtw    = opcode{"sxtw Xd, Wn", 0x93407c00, 0, toInteger}
	clz     = opcode{"clz Rd, Rn", 0x5ac01000, sf, toInteger}
	csel    = opcode{"csel Rd, Rn, Rm, C", 0x1a800000, sf, toInteger}
	csneg   = opcode{"csneg Rd, Rn, Rm, C", 0x5a800400, sf, toInteger}
	csetNot = opcode{"csinc Wd, wzr, wzr, C", 0x1a9f07e0, 0, toInteger}
	ldaxr   = opcode{"ldaxr Rd, [Xn]", 0x885ffc00, q, toInteger}
	stlxr   = opcode{"stlxr Wm, Rd, [Xn]", 0x8800fc00, q, none}
	dmb     = opcode{"dmb ish", 0xd5033bbf, 0, none}
	blr     = opcode{"blr Xn", 0xd63f0000, 0, none}
	ret     = opcode{"ret", 0xd65f03c0, 0, none}
)

// On scalar floats, and between them and general registers. Conversions are sized by the float.
var (
	fcmp      = opcode{"fcmp Fn, Fm", 0x1e202000, sz, none}
	fcsel     = opcode{"fcsel Fd, Fn, Fm, C", 0x1e200c00, sz, toVector}
	fmovIn    = opcode{"fmov Fd, Rn", 0x1e270000, sfN, toVector}
	fmovOut   = opcode{"fmov Rd, Fn", 0x1e260000, sfN, toInteger}
	fcvtUp    = opcode{"fcvt Dd, Sn", 0x1e22c000, 0, toVector}
	fcvtDown  = opcode{"fcvt Sd, Dn", 0x1e624000, 0, toVector}
	fcvtFromH = opcode{"fcvt Sd, Hn", 0x1ee24000, 0, toVector}
	fcvtToH   = opcode{"fcvt Hd, Sn", 0x1e23c000, 0, toVector}
	scvtf     = [2]opcode{{"scvtf Fd, Wn", 0x1e220000, sz, toVector}, {"scvtf Fd, Xn", 0x9e220000, sz, toVector}}
	ucvtf     = [2]opcode{{"ucvtf Fd, Wn", 0x1e230000, sz, toVector}, {"ucvtf Fd, Xn", 0x9e230000, sz, toVector}}
	fcvtzs    = [2]opcode{{"fcvtzs Wd, Fn", 0x1e380000, sz, toInteger}, {"fcvtzs Xd, Fn", 0x9e380000, sz, toInteger}}
	// fmadd is indexed by 1 if the product is negated plus 2 if the addend is.
	fmadd = [4]opcode{
		{"fmadd Fd, Fn, Fm, Fa", 0x1f000000, sz, toVector}, {"fmsub Fd, Fn, Fm, Fa", 0x1f008000, sz, toVector},
		{"fnmsub Fd, Fn, Fm, Fa", 0x1f208000, sz, toVector}, {"fnmadd Fd, Fn, Fm, Fa", 0x1f200000, sz, toVector},
	}
)

// scalarOps and vectorOps are the operations that are one instruction on their arguments, in order.
var scalarOps = [...]*opcode{
	ir.OpMul: &mul, ir.OpDivS: &sdiv, ir.OpDivU: &udiv, ir.OpAndNot: &bic, ir.OpClz: &clz, ir.OpSExt8: &sxtb,
	ir.OpSExt16: &sxth, ir.OpSExt: &sxtw, ir.OpMulWideU: &umull,
	ir.OpFAdd:   {"fadd Fd, Fn, Fm", 0x1e202800, sz, toVector},
	ir.OpFSub:   {"fsub Fd, Fn, Fm", 0x1e203800, sz, toVector},
	ir.OpFMul:   {"fmul Fd, Fn, Fm", 0x1e200800, sz, toVector},
	ir.OpFDiv:   {"fdiv Fd, Fn, Fm", 0x1e201800, sz, toVector},
	ir.OpFNeg:   {"fneg Fd, Fn", 0x1e214000, sz, toVector},
	ir.OpFAbs:   {"fabs Fd, Fn", 0x1e20c000, sz, toVector},
	ir.OpSqrt:   {"fsqrt Fd, Fn", 0x1e21c000, sz, toVector},
	ir.OpFloor:  {"frintm Fd, Fn", 0x1e254000, sz, toVector},
	ir.OpCeil:   {"frintp Fd, Fn", 0x1e24c000, sz, toVector},
	ir.OpFTrunc: {"frintz Fd, Fn", 0x1e25c000, sz, toVector},
	ir.OpRint:   {"frintn Fd, Fn", 0x1e244000, sz, toVector},
}

var vectorOps = [...]*opcode{
	ir.OpAdd:    {"add Vd.T, Vn.T, Vm.T", 0x4ea08400, sz, toVector},
	ir.OpSub:    {"sub Vd.T, Vn.T, Vm.T", 0x6ea08400, sz, toVector},
	ir.OpMul:    {"mul Vd.4s, Vn.4s, Vm.4s", 0x4ea09c00, 0, toVector},
	ir.OpOr:     &vorr,
	ir.OpXor:    &veor,
	ir.OpNot:    &vnot,
	ir.OpMinS:   {"smin Vd.4s, Vn.4s, Vm.4s", 0x4ea06c00, 0, toVector},
	ir.OpMinU:   {"umin Vd.4s, Vn.4s, Vm.4s", 0x6ea06c00, 0, toVector},
	ir.OpMaxS:   {"smax Vd.4s, Vn.4s, Vm.4s", 0x4ea06400, 0, toVector},
	ir.OpMaxU:   {"umax Vd.4s, Vn.4s, Vm.4s", 0x6ea06400, 0, toVector},
	ir.OpAbs:    {"abs Vd.T, Vn.T", 0x4ea0b800, sz, toVector},
	ir.OpClz:    {"clz Vd.4s, Vn.4s", 0x6ea04800, 0, toVector},
	ir.OpFAdd:   {"fadd Vd.T, Vn.T, Vm.T", 0x4e20d400, sz, toVector},
	ir.OpFSub:   {"fsub Vd.T, Vn.T, Vm.T", 0x4ea0d400, sz, toVector},
	ir.OpFMul:   {"fmul Vd.T, Vn.T, Vm.T", 0x6e20dc00, sz, toVector},
	ir.OpFDiv:   {"fdiv Vd.T, Vn.T, Vm.T", 0x6e20fc00, sz, toVector},
	ir.OpFNeg:   {"fneg Vd.T, Vn.T", 0x6ea0f800, sz, toVector},
	ir.OpFAbs:   {"fabs Vd.T, Vn.T", 0x4ea0f800, sz, toVector},
	ir.OpSqrt:   {"fsqrt Vd.T, Vn.T", 0x6ea1f800, sz, toVector},
	ir.OpFloor:  {"frintm Vd.T, Vn.T", 0x4e219800, sz, toVector},
	ir.OpCeil:   {"frintp Vd.T, Vn.T", 0x4ea18800, sz, toVector},
	ir.OpFTrunc: {"frintz Vd.T, Vn.T", 0x4ea19800, sz, toVector},
	ir.OpRint:   {"frintn Vd.T, Vn.T", 0x4e218800, sz, toVector},
}

// greater has the vector comparisons, which take their arguments the other way around. Those for != give ==.
var greater = [...]*opcode{
	ir.OpEq: &cmeq, ir.OpNe: &cmeq, ir.OpFEq: &fcmeq, ir.OpFNe: &fcmeq,
	ir.OpLtS: {"cmgt Vd.T, Vn.T, Vm.T", 0x4ea03400, sz, toVector},
	ir.OpLeS: {"cmge Vd.T, Vn.T, Vm.T", 0x4ea03c00, sz, toVector},
	ir.OpLtU: {"cmhi Vd.T, Vn.T, Vm.T", 0x6ea03400, sz, toVector},
	ir.OpLeU: {"cmhs Vd.T, Vn.T, Vm.T", 0x6ea03c00, sz, toVector},
	ir.OpFLt: {"fcmgt Vd.T, Vn.T, Vm.T", 0x6ea0e400, sz, toVector},
	ir.OpFLe: {"fcmge Vd.T, Vn.T, Vm.T", 0x6e20e400, sz, toVector},
}

// On vectors. Where a pair is indexed, the second takes the high half of its operands or, for fmla, subtracts.
var (
	cmeq    = opcode{"cmeq Vd.T, Vn.T, Vm.T", 0x6ea08c00, sz, toVector}
	fcmeq   = opcode{"fcmeq Vd.T, Vn.T, Vm.T", 0x4e20e400, sz, toVector}
	facgt   = opcode{"facgt Vd.T, Vn.T, Vm.T", 0x6ea0ec00, sz, toVector}
	vand    = opcode{"and Vd.16b, Vn.16b, Vm.16b", 0x4e201c00, 0, toVector}
	vbic    = opcode{"bic Vd.16b, Vn.16b, Vm.16b", 0x4e601c00, 0, toVector}
	vorr    = opcode{"orr Vd.16b, Vn.16b, Vm.16b", 0x4ea01c00, 0, toVector}
	veor    = opcode{"eor Vd.16b, Vn.16b, Vm.16b", 0x6e201c00, 0, toVector}
	vnot    = opcode{"mvn Vd.16b, Vn.16b", 0x6e205800, 0, toVector}
	bsl     = opcode{"bsl Vd.16b, Vn.16b, Vm.16b", 0x6e601c00, 0, intoVector}
	bitIf   = opcode{"bit Vd.16b, Vn.16b, Vm.16b", 0x6ea01c00, 0, intoVector}
	bitElse = opcode{"bif Vd.16b, Vn.16b, Vm.16b", 0x6ee01c00, 0, intoVector}
	vneg    = opcode{"neg Vd.T, Vn.T", 0x6ea0b800, sz, toVector}
	mla     = opcode{"mla Vd.4s, Vn.4s, Vm.4s", 0x4ea09400, 0, intoVector}
	mls     = opcode{"mls Vd.4s, Vn.4s, Vm.4s", 0x6ea09400, 0, intoVector}
	fmla    = [2]opcode{
		{"fmla Vd.T, Vn.T, Vm.T", 0x4e20cc00, sz, intoVector}, {"fmls Vd.T, Vn.T, Vm.T", 0x4ea0cc00, sz, intoVector},
	}
	fmlaBy = [2]opcode{
		{"fmla Vd.T, Vn.T, Vm.E[0]", 0x4f801000, sz, intoVector}, {"fmls Vd.T, Vn.T, Vm.E[0]", 0x4f805000, sz, intoVector},
	}
	fmulBy = opcode{"fmul Vd.T, Vn.T, Vm.E[0]", 0x4f809000, sz, toVector}
	vsmull = [2]opcode{
		{"smull Vd.2d, Vn.2s, Vm.2s", 0x0ea0c000, 0, toVector}, {"smull2 Vd.2d, Vn.4s, Vm.4s", 0x4ea0c000, 0, toVector},
	}
	vumull = [2]opcode{
		{"umull Vd.2d, Vn.2s, Vm.2s", 0x2ea0c000, 0, toVector}, {"umull2 Vd.2d, Vn.4s, Vm.4s", 0x6ea0c000, 0, toVector},
	}
	sshl   = opcode{"sshl Vd.T, Vn.T, Vm.T", 0x4ea04400, sz, toVector}
	ushl   = opcode{"ushl Vd.T, Vn.T, Vm.T", 0x6ea04400, sz, toVector}
	shl    = opcode{"shl Vd.T, Vn.T, I", 0x4f005400, 0, toVector}
	sshr   = opcode{"sshr Vd.T, Vn.T, I", 0x4f000400, 0, toVector}
	ushr   = opcode{"ushr Vd.T, Vn.T, I", 0x6f000400, 0, toVector}
	sri    = opcode{"sri Vd.T, Vn.T, I", 0x6f004400, 0, intoVector}
	cnt    = opcode{"cnt Vd.16b, Vn.16b", 0x4e205800, 0, toVector}
	addv8  = opcode{"addv Bd, Vn.8b", 0x0e31b800, 0, toVector}
	addv   = opcode{"addv Sd, Vn.4s", 0x4eb1b800, 0, toVector}
	umaxp  = opcode{"umaxp Vd.4s, Vn.4s, Vm.4s", 0x6ea0a400, 0, toVector}
	uminp  = opcode{"uminp Vd.4s, Vn.4s, Vm.4s", 0x6ea0ac00, 0, toVector}
	uaddlp = [3]opcode{
		{"uaddlp Vd.8h, Vn.16b", 0x6e202800, 0, toVector}, {"uaddlp Vd.4s, Vn.8h", 0x6e602800, 0, toVector},
		{"uaddlp Vd.2d, Vn.4s", 0x6ea02800, 0, toVector},
	}

	vscvtf  = opcode{"scvtf Vd.T, Vn.T", 0x4e21d800, sz, toVector}
	vucvtf  = opcode{"ucvtf Vd.T, Vn.T", 0x6e21d800, sz, toVector}
	vfcvtzs = opcode{"fcvtzs Vd.T, Vn.T", 0x4ea1b800, sz, toVector}
	fcvtl   = [2]opcode{{"fcvtl Vd.2d, Vn.2s", 0x0e617800, 0, toVector}, {"fcvtl2 Vd.2d, Vn.4s", 0x4e617800, 0, toVector}}
	fcvtn   = opcode{"fcvtn Vd.2s, Vn.2d", 0x0e616800, 0, toVector}
	fcvtlH  = opcode{"fcvtl Vd.4s, Vn.4h", 0x0e217800, 0, toVector}
	fcvtnH  = opcode{"fcvtn Vd.4h, Vn.4s", 0x0e216800, 0, toVector}
	sxtl8   = opcode{"sxtl Vd.8h, Vn.8b", 0x0f08a400, 0, toVector}
	uxtl8   = opcode{"uxtl Vd.8h, Vn.8b", 0x2f08a400, 0, toVector}
	sxtl16  = opcode{"sxtl Vd.4s, Vn.4h", 0x0f10a400, 0, toVector}
	uxtl16  = [2]opcode{{"uxtl Vd.4s, Vn.4h", 0x2f10a400, 0, toVector}, {"uxtl2 Vd.4s, Vn.8h", 0x6f10a400, 0, toVector}}
	sxtl32  = [2]opcode{{"sxtl Vd.2d, Vn.2s", 0x0f20a400, 0, toVector}, {"sxtl2 Vd.2d, Vn.4s", 0x4f20a400, 0, toVector}}
	uxtl32  = [2]opcode{{"uxtl Vd.2d, Vn.2s", 0x2f20a400, 0, toVector}, {"uxtl2 Vd.2d, Vn.4s", 0x6f20a400, 0, toVector}}
	xtn8    = opcode{"xtn Vd.8b, Vn.8h", 0x0e212800, 0, toVector}
	xtn16   = opcode{"xtn Vd.4h, Vn.4s", 0x0e612800, 0, toVector}
	xtn32   = opcode{"xtn Vd.2s, Vn.2d", 0x0ea12800, 0, toVector}

	movi0   = opcode{"movi Vd.2d, #0", 0x6f00e400, 0, toVector}
	movi1   = opcode{"movi Vd.2d, #0xffffffffffffffff", 0x6f07e7e0, 0, toVector}
	dup     = opcode{"dup Vd.T, Rn", 0x4e040c00, imm5, toVector}
	dupLane = opcode{"dup Vd.T, Vn.E[I]", 0x4e040400, imm5, toVector}
	umov    = opcode{"umov Rd, Vn.E[I]", 0x0e043c00, imm5 | q, toInteger}
	smov    = opcode{"smov Xd, Vn.s[I]", 0x4e042c00, 0, toInteger}
	ins     = opcode{"ins Vd.E[I], Rn", 0x4e041c00, imm5, intoVector}
	insLane = opcode{"ins Vd.E[I], Vn.E[J]", 0x6e040400, imm5, intoVector}
	ext     = opcode{"ext Vd.16b, Vn.16b, Vm.16b, I", 0x6e000000, 0, toVector}
	rev64   = opcode{"rev64 Vd.4s, Vn.4s", 0x4ea00800, 0, toVector}
	tbl     = opcode{"tbl Vd.16b, {Vn.16b}, Vm.16b", 0x4e000000, 0, toVector}
	tbx     = opcode{"tbx Vd.16b, {Vn.16b}, Vm.16b", 0x4e001000, 0, intoVector}
	zip     = [2]opcode{
		{"zip1 Vd.T, Vn.T, Vm.T", 0x4e803800, sz, toVector}, {"zip2 Vd.T, Vn.T, Vm.T", 0x4e807800, sz, toVector},
	}
	uzp = [2]opcode{
		{"uzp1 Vd.T, Vn.T, Vm.T", 0x4e801800, sz, toVector}, {"uzp2 Vd.T, Vn.T, Vm.T", 0x4e805800, sz, toVector},
	}
	trn = [2]opcode{
		{"trn1 Vd.T, Vn.T, Vm.T", 0x4e802800, sz, toVector}, {"trn2 Vd.T, Vn.T, Vm.T", 0x4e806800, sz, toVector},
	}
)

// transfer is a load or store, in its form with an unscaled offset.
type transfer struct {
	verb, rest string // "ld" and "rb Wd" for ldrb, or ldurb
	word       uint32
	log        uint8 // of its size
}

// The transfers. Arrays are indexed by the logarithm of the size.
var (
	loadInteger = [...]transfer{
		ir.MemS8: {"ld", "rsb Wd", 0x38c00000, 0}, ir.MemU8: {"ld", "rb Wd", 0x38400000, 0},
		ir.MemS16: {"ld", "rsh Wd", 0x78c00000, 1}, ir.MemU16: {"ld", "rh Wd", 0x78400000, 1},
		ir.MemI32: {"ld", "r Wd", 0xb8400000, 2}, ir.MemI64: {"ld", "r Xd", 0xf8400000, 3},
	}
	storeInteger = [...]transfer{
		{"st", "rb Wd", 0x38000000, 0}, {"st", "rh Wd", 0x78000000, 1}, {"st", "r Wd", 0xb8000000, 2},
		{"st", "r Xd", 0xf8000000, 3},
	}
	loadVector = [...]transfer{
		1: {"ld", "r Hd", 0x7c400000, 1}, {"ld", "r Sd", 0xbc400000, 2}, {"ld", "r Dd", 0xfc400000, 3},
		{"ld", "r Qd", 0x3cc00000, 4},
	}
	storeVector = [...]transfer{
		1: {"st", "r Hd", 0x7c000000, 1}, {"st", "r Sd", 0xbc000000, 2}, {"st", "r Dd", 0xfc000000, 3},
		{"st", "r Qd", 0x3c800000, 4},
	}
	prefetch = transfer{"prf", "m pldl1keep", 0xf8800000, 3}

	loadLane = [...]opcode{
		{"ld1 {Vd.b}[I], [Xn]", 0x0d400000, 0, none}, {"ld1 {Vd.h}[I], [Xn]", 0x0d404000, 0, none},
		{"ld1 {Vd.s}[I], [Xn]", 0x0d408000, 0, none}, {"ld1 {Vd.d}[I], [Xn]", 0x0d408400, 0, none},
	}
	storeLane = [...]opcode{
		{"st1 {Vd.b}[I], [Xn]", 0x0d000000, 0, none}, {"st1 {Vd.h}[I], [Xn]", 0x0d004000, 0, none},
		{"st1 {Vd.s}[I], [Xn]", 0x0d008000, 0, none}, {"st1 {Vd.d}[I], [Xn]", 0x0d008400, 0, none},
	}
	ldp = opcode{"ldp Qd, Qa, [Xn, I]", 0xad400000, 0, none}
	stp = opcode{"stp Qd, Qa, [Xn, I]", 0xad000000, 0, none}
)
