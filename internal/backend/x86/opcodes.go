package x86

import "github.com/kiln/kiln/internal/ir"

// sized is an instruction for 32-bit and for 64-bit elements.
type sized [2]*opcode

func (s *sized) of(t ir.Type) *opcode { return s[t.Bytes()/8] }

// floating is an instruction for vectors and for scalars.
type floating struct{ packed, scalar sized }

func (f *floating) of(v *ir.Value) *opcode {
	if v.Lanes == 0 {
		return f.scalar.of(v.Type)
	}
	return f.packed.of(v.Type)
}

// ints makes the rows whose names end in d and q.
func ints(name string, a attrs, code32, code64 byte, f form) sized {
	return sized{def(name+"d", a|p66|dwords, code32, f), def(name+"q", a|p66|qwords, code64, f)}
}

// intsByW makes rows that VEX too tells apart by W.
func intsByW(name string, a attrs, code byte, f form) sized {
	s := ints(name, a, code, code, f)
	s[1].attrs |= w1
	return s
}

// wideInEVEX takes the 64-bit row away from AVX2.
func wideInEVEX(s sized) sized {
	s[1].attrs &^= vex
	return s
}

// unbroadcast is for moves, whose masks have lanes but whose memory is always a whole vector.
func unbroadcast(s sized) sized {
	for _, o := range s {
		o.attrs &^= lane4 | lane8
	}
	return s
}

func logic(name string, a attrs, code byte) sized {
	s := ints(name, a|both|m0F, code, code, rvm(full))
	for _, o := range s {
		o.name, o.evexName = name, o.name
	}
	return s
}

func shiftBy(name string, code32, code64 byte, digit uint8) sized {
	s := ints(name, both|m0F|imm8|registers, code32, code64, vm(full))
	return sized{s[0].slash(digit), s[1].slash(digit)}
}

func packed(name string, a attrs, code byte, f form) sized {
	return sized{def(name+"ps", a|m0F|dwords, code, f), def(name+"pd", a|m0F|p66|qwords, code, f)}
}

func scalar(name string, a attrs, code byte, f32, f64 form) sized {
	return sized{def(name+"ss", a|m0F|pF3, code, f32), def(name+"sd", a|m0F|pF2|evexW1, code, f64)}
}

func arithmetic(name string, a attrs, code byte) floating {
	return floating{packed(name, a|both, code, rvm(full)), scalar(name, a|both, code, rvm(x4), rvm(x8))}
}

// fused makes the 231 rows of a multiply-add. The emitter derives the other two orders.
func fused(name string, code byte) floating {
	row := func(suffix string, a attrs, code byte, k kind) *opcode {
		o := def(name+"231"+suffix, a|both|p66|m0F38|tied|commutes, code, rvm(k))
		o.expand = (*emitter).multiplyAdd
		return o
	}
	return floating{
		sized{row("ps", dwords, code, full), row("pd", qwords|w1, code, full)},
		sized{row("ss", 0, code+1, x4), row("sd", w1, code+1, x8)},
	}
}

// maskOp makes the rows for the masks of 32-bit and of 64-bit vectors, which have 16 and 8 bits.
func maskOp(name string, a attrs, code byte, f form) sized {
	return sized{def(name+"w", a|vex|m0F|registers, code, f), def(name+"b", a|vex|m0F|p66|registers, code, f)}
}

// indexed makes the rows of a gather or scatter, by the size of the index and then of the element.
func indexed(name string, a attrs, code byte, f form) [2]sized {
	row := func(suffix string, w attrs, code byte, data, element, index kind) *opcode {
		g := form{reg: data, rm: element, index: index, result: f.result}
		if f.vvvv != absent {
			g.vvvv = data
		}
		return def(name+suffix, a|w|p66|m0F38, code, g)
	}
	return [2]sized{
		{row("dd", 0, code, full, x4, full), row("dq", w1, code, full, x8, half)},
		{row("qd", 0, code+1, half, x4, full), row("qq", w1, code+1, full, x8, full)},
	}
}

// alu is an integer instruction with its three ways to take operands.
type alu struct{ reg, imm, mem *opcode }

func aluOp(name string, a attrs, digit uint8) alu {
	return alu{
		def(name, a|tied, digit<<3|3, rm(gpr, gpr)),
		def(name, tied|imm32|shortImm, 0x81, mr(gpr, absent)).slash(digit),
		def(name, 0, digit<<3|1, mr(gpr, gpr)),
	}
}

// Instructions on general registers.
var (
	add = aluOp("add", commutes, 0)
	or  = aluOp("or", commutes, 1)
	and = aluOp("and", commutes, 4)
	sub = aluOp("sub", 0, 5)
	xor = aluOp("xor", commutes, 6)

	cmp      = def("cmp", 0, 0x3b, compares(gpr, gpr))
	cmpImm   = def("cmp", imm32|shortImm, 0x81, compares(absent, gpr)).slash(7)
	test     = def("test", commutes|rmFirst, 0x85, compares(gpr, gpr))
	testImm  = def("test", imm32, 0xf7, compares(absent, gpr))
	mov      = def("mov", 0, 0x8b, rm(gpr, gpr))
	movStore = def("mov", 0, 0x89, mr(gpr, gpr))
	movImm   = def("mov", imm32, 0xc7, mr(gpr, absent))
	mov8     = def("mov", 0, 0x88, mr(r8, r8))
	mov16    = def("mov", p66, 0x89, mr(r16, r16))
	movzx8   = def("movzx", m0F, 0xb6, rm(r32, r8))
	movzx16  = def("movzx", m0F, 0xb7, rm(r32, r16))
	movsx8   = def("movsx", m0F, 0xbe, rm(r32, r8))
	movsx16  = def("movsx", m0F, 0xbf, rm(r32, r16))
	movsxd   = def("movsxd", w1, 0x63, rm(r64, r32))
	lea      = def("lea", 0, 0x8d, rm(gpr, pointer))
	cmov     = def("cmov", m0F|tied|commutes|conditional, 0x40, rm(gpr, gpr))
	set      = def("set", m0F|conditional, 0x90, mr(r8, absent))
	not      = def("not", tied, 0xf7, mr(gpr, absent)).slash(2)
	neg      = def("neg", tied, 0xf7, mr(gpr, absent)).slash(3)
	mulWide  = def("mul", 0, 0xf7, compares(absent, gpr)).slash(4)
	imulWide = def("imul", 0, 0xf7, compares(absent, gpr)).slash(5)
	div      = def("div", 0, 0xf7, compares(absent, gpr)).slash(6)
	idiv     = def("idiv", 0, 0xf7, compares(absent, gpr)).slash(7)
	imul     = def("imul", m0F|tied|commutes, 0xaf, rm(gpr, gpr))
	imulImm  = def("imul", imm32|shortImm, 0x69, rm(gpr, gpr))
	shl      = def("shl", tied|imm8, 0xc1, mr(gpr, absent)).slash(4)
	shr      = def("shr", tied|imm8, 0xc1, mr(gpr, absent)).slash(5)
	sar      = def("sar", tied|imm8, 0xc1, mr(gpr, absent)).slash(7)
	shlx     = def("shlx", vex|p66|m0F38|vvvvLast, 0xf7, rvm(gpr))
	shrx     = def("shrx", vex|pF2|m0F38|vvvvLast, 0xf7, rvm(gpr))
	sarx     = def("sarx", vex|pF3|m0F38|vvvvLast, 0xf7, rvm(gpr))
	rorx     = def("rorx", vex|pF2|m0F3A|imm8, 0xf0, rm(gpr, gpr))
	andn     = def("andn", vex|m0F38, 0xf2, rvm(gpr))
	blsr     = def("blsr", vex|m0F38, 0xf3, vm(gpr)).slash(1)
	lzcnt    = def("lzcnt", pF3|m0F, 0xbd, rm(gpr, gpr))
	tzcnt    = def("tzcnt", pF3|m0F, 0xbc, rm(gpr, gpr))
	popcnt   = def("popcnt", pF3|m0F, 0xb8, rm(gpr, gpr))
	xadd     = def("xadd", m0F, 0xc1, mr(gpr, gpr))
	xchg     = def("xchg", 0, 0x87, mr(gpr, gpr))
	cmpxchg  = def("cmpxchg", m0F, 0xb1, mr(gpr, gpr))
	prefetch = def("prefetcht0", m0F, 0x18, compares(absent, r8)).slash(1)
	call     = def("call", 0, 0xff, compares(absent, r64)).slash(2)
)

// Moves to, from and between vector registers.
var (
	vmovaps      = def("vmovaps", both|m0F, 0x28, rm(full, full))
	vload        = unbroadcast(packed("vmovu", both, 0x10, rm(full, full)))
	vstore       = packed("vmovu", both, 0x11, mr(full, full))
	vstream      = def("vmovntps", both|m0F, 0x2b, mr(full, full))
	vloadScalar  = scalar("vmov", both, 0x10, rm(x4, x4), rm(x8, x8))
	vstoreScalar = scalar("vmov", both, 0x11, mr(x4, x4), mr(x8, x8))
	vmaskload    = intsByW("vpmaskmov", vex|m0F38, 0x8c, rvm(full))
	vmaskstore   = intsByW("vpmaskmov", vex|m0F38, 0x8e, form{reg: full, vvvv: full, rm: full, result: inRM})
	vgather      = indexed("vpgather", vex|vvvvLast, 0x90, rvm(full))
	vgatherK     = indexed("vpgather", evex, 0x90, rm(full, full))
	vscatterK    = indexed("vpscatter", evex, 0xa0, mr(full, full))

	vmovIn  = sized{def("vmovd", both|p66|m0F, 0x6e, rm(x16, r32)), def("vmovq", both|p66|m0F|w1, 0x6e, rm(x16, r64))}
	vmovOut = sized{def("vmovd", both|p66|m0F, 0x7e, mr(r32, x16)), def("vmovq", both|p66|m0F|w1, 0x7e, mr(r64, x16))}
	vpinsrb = def("vpinsrb", both|p66|m0F3A|imm8, 0x20, three(x16, x16, r32m8))
	vpinsrw = def("vpinsrw", both|p66|m0F|imm8, 0xc4, three(x16, x16, r32m16))
	vpinsr  = sized{
		def("vpinsrd", both|p66|m0F3A|imm8, 0x22, three(x16, x16, r32)),
		def("vpinsrq", both|p66|m0F3A|imm8|w1, 0x22, three(x16, x16, r64)),
	}
	vpextr = sized{
		def("vpextrd", both|p66|m0F3A|imm8, 0x16, mr(r32, x16)),
		def("vpextrq", both|p66|m0F3A|imm8|w1, 0x16, mr(r64, x16)),
	}
	vinsertps   = def("vinsertps", both|p66|m0F3A|imm8, 0x21, three(x16, x16, x4))
	vinsert128  = def("vinserti128", both|p66|m0F3A|imm8, 0x38, three(full, full, x16)).renamed("vinserti32x4")
	vinsert256  = def("vinserti32x8", evex|p66|m0F3A|imm8, 0x3a, three(full, full, y32))
	vextract128 = def("vextracti128", both|p66|m0F3A|imm8, 0x39, mr(x16, full)).renamed("vextracti32x4")
	vextract256 = def("vextracti32x8", evex|p66|m0F3A|imm8, 0x3b, mr(y32, full))

	vpbroadcastb = def("vpbroadcastb", both|p66|m0F38, 0x78, rm(full, x1))
	vpbroadcastw = def("vpbroadcastw", both|p66|m0F38, 0x79, rm(full, x2))
	vbroadcast   = sized{
		def("vbroadcastss", both|p66|m0F38, 0x18, rm(full, x4)),
		def("vpbroadcastq", both|p66|m0F38|evexW1, 0x59, rm(full, x8)),
	}
	vbroadcastGPR = sized{
		def("vpbroadcastd", evex|p66|m0F38|registers, 0x7c, rm(full, r32)),
		def("vpbroadcastq", evex|p66|m0F38|registers|w1, 0x7c, rm(full, r64)),
	}
)

// Shuffles and blends.
var (
	vpshufb    = def("vpshufb", both|p66|m0F38, 0x00, rvm(full))
	vpshufd    = def("vpshufd", both|p66|m0F|imm8|dwords, 0x70, rm(full, full))
	vshufps    = def("vshufps", both|m0F|imm8|dwords, 0xc6, rvm(full))
	vpermilps  = def("vpermilps", both|p66|m0F38|dwords, 0x0c, rvm(full))
	vunpckl    = packed("vunpckl", both, 0x14, rvm(full))
	vunpckh    = packed("vunpckh", both, 0x15, rvm(full))
	vpermd     = def("vpermd", both|p66|m0F38|dwords|falseOutput, 0x36, rvm(full))
	vpermq     = def("vpermq", both|p66|m0F3A|imm8|w1|qwords|falseOutput, 0x00, rm(full, full))
	vperm2i128 = def("vperm2i128", vex|p66|m0F3A|imm8, 0x46, rvm(full))
	vshufi32x4 = def("vshufi32x4", evex|p66|m0F3A|imm8|dwords, 0x43, rvm(full))
	valignd    = def("valignd", evex|p66|m0F3A|imm8|dwords, 0x03, rvm(full))
	vpermt2d   = def("vpermt2d", evex|p66|m0F38|tied|dwords, 0x7e, rvm(full))
	vpblendd   = def("vpblendd", vex|p66|m0F3A|imm8, 0x02, rvm(full))
	vblendvps  = def("vblendvps", vex|p66|m0F3A|fourth, 0x4a, rvm(full))
	vpblendm   = ints("vpblendm", evex|m0F38, 0x64, 0x64, rvm(full))

	vpcompressd = def("vpcompressd", evex|p66|m0F38|registers, 0x8b, mr(full, full))
)

// Integer arithmetic on vectors.
var (
	vpadd  = ints("vpadd", both|m0F|commutes, 0xfe, 0xd4, rvm(full))
	vpsub  = ints("vpsub", both|m0F, 0xfa, 0xfb, rvm(full))
	vpmull = sized{
		def("vpmulld", both|p66|m0F38|dwords|commutes, 0x40, rvm(full)),
		def("vpmullq", evex|p66|m0F38|qwords|commutes|falseOutput, 0x40, rvm(full)),
	}
	vpmins  = wideInEVEX(ints("vpmins", both|m0F38|commutes, 0x39, 0x39, rvm(full)))
	vpminu  = wideInEVEX(ints("vpminu", both|m0F38|commutes, 0x3b, 0x3b, rvm(full)))
	vpmaxs  = wideInEVEX(ints("vpmaxs", both|m0F38|commutes, 0x3d, 0x3d, rvm(full)))
	vpmaxu  = wideInEVEX(ints("vpmaxu", both|m0F38|commutes, 0x3f, 0x3f, rvm(full)))
	vpabs   = wideInEVEX(ints("vpabs", both|m0F38, 0x1e, 0x1f, rm(full, full)))
	vplzcnt = ints("vplzcnt", evex|m0F38, 0x44, 0x44, rm(full, full))

	vpmuludq   = def("vpmuludq", both|p66|m0F|qwords|commutes, 0xf4, rvm(full))
	vpmuldq    = def("vpmuldq", both|p66|m0F38|qwords|commutes, 0x28, rvm(full))
	vpaddb     = def("vpaddb", both|p66|m0F|commutes, 0xfc, rvm(full))
	vpsubusw   = def("vpsubusw", both|p66|m0F, 0xd9, rvm(full))
	vpmaddubsw = def("vpmaddubsw", both|p66|m0F38, 0x04, rvm(full))
	vpmaddwd   = def("vpmaddwd", both|p66|m0F|commutes, 0xf5, rvm(full))
	vpsadbw    = def("vpsadbw", both|p66|m0F, 0xf6, rvm(full))

	vpand     = logic("vpand", commutes, 0xdb)
	vpandn    = logic("vpandn", 0, 0xdf)
	vpor      = logic("vpor", commutes, 0xeb)
	vpxor     = logic("vpxor", commutes, 0xef)
	vpternlog = ints("vpternlog", evex|m0F3A|imm8|tied|commutes, 0x25, 0x25, rvm(full))

	vpsll = shiftBy("vpsll", 0x72, 0x73, 6)
	vpsrl = shiftBy("vpsrl", 0x72, 0x73, 2)
	vpsra = wideInEVEX(shiftBy("vpsra", 0x72, 0x72, 4))
	vprol = sized{
		def("vprold", evex|p66|m0F|imm8|dwords, 0x72, vm(full)).slash(1),
		def("vprolq", evex|p66|m0F|imm8|qwords, 0x72, vm(full)).slash(1),
	}
	vpsllv = intsByW("vpsllv", both|m0F38, 0x47, rvm(full))
	vpsrlv = intsByW("vpsrlv", both|m0F38, 0x45, rvm(full))
	vpsrav = wideInEVEX(intsByW("vpsrav", both|m0F38, 0x46, rvm(full)))
	vprolv = intsByW("vprolv", evex|m0F38, 0x15, rvm(full))
)

// Floating-point arithmetic.
var (
	vadd  = arithmetic("vadd", commutes, 0x58)
	vmul  = arithmetic("vmul", commutes, 0x59)
	vsub  = arithmetic("vsub", 0, 0x5c)
	vmin  = arithmetic("vmin", 0, 0x5d)
	vdiv  = arithmetic("vdiv", 0, 0x5e)
	vmax  = arithmetic("vmax", 0, 0x5f)
	vsqrt = floating{packed("vsqrt", both, 0x51, rm(full, full)), scalar("vsqrt", both, 0x51, rvm(x4), rvm(x8))}
	vand  = packed("vand", both|commutes, 0x54, rvm(full))
	vxor  = packed("vxor", both|commutes, 0x57, rvm(full))
	// vfma is indexed by 1 if the addend is negated plus 2 if the product is.
	vfma   = [4]floating{fused("vfmadd", 0xb8), fused("vfmsub", 0xba), fused("vfnmadd", 0xbc), fused("vfnmsub", 0xbe)}
	vround = floating{
		sized{
			def("vroundps", both|p66|m0F3A|imm8|dwords, 0x08, rm(full, full)).renamed("vrndscaleps"),
			def("vroundpd", both|p66|m0F3A|imm8|qwords, 0x09, rm(full, full)).renamed("vrndscalepd"),
		},
		sized{
			def("vroundss", both|p66|m0F3A|imm8, 0x0a, rvm(x4)).renamed("vrndscaless"),
			def("vroundsd", both|p66|m0F3A|imm8|evexW1, 0x0b, rvm(x8)).renamed("vrndscalesd"),
		},
	}
	vrsqrt = floating{
		sized{def("vrsqrtps", vex|m0F, 0x52, rm(full, full))}, sized{def("vrsqrtss", vex|pF3|m0F, 0x52, rvm(x4))},
	}
	vrsqrt14 = floating{
		sized{def("vrsqrt14ps", evex|p66|m0F38|dwords, 0x4e, rm(full, full))},
		sized{def("vrsqrt14ss", evex|p66|m0F38, 0x4f, rvm(x4))},
	}
)

// Comparisons and masks.
var (
	vpcmpeq = sized{
		def("vpcmpeqd", vex|p66|m0F|commutes, 0x76, rvm(full)),
		def("vpcmpeqq", vex|p66|m0F38|commutes, 0x29, rvm(full)),
	}
	vpcmpgt = sized{def("vpcmpgtd", vex|p66|m0F, 0x66, rvm(full)), def("vpcmpgtq", vex|p66|m0F38, 0x37, rvm(full))}
	vpcmpK  = ints("vpcmp", evex|m0F3A|imm8, 0x1f, 0x1f, three(kreg, full, full))
	vpcmpuK = ints("vpcmpu", evex|m0F3A|imm8, 0x1e, 0x1e, three(kreg, full, full))
	vptestm = ints("vptestm", evex|m0F38|commutes, 0x27, 0x27, three(kreg, full, full))
	vptestn = sized{
		def("vptestnmd", evex|pF3|m0F38|dwords|commutes, 0x27, three(kreg, full, full)),
		def("vptestnmq", evex|pF3|m0F38|qwords|commutes, 0x27, three(kreg, full, full)),
	}
	vcmp  = floating{packed("vcmp", vex|imm8, 0xc2, rvm(full)), scalar("vcmp", vex|imm8, 0xc2, rvm(x4), rvm(x8))}
	vcmpK = floating{
		packed("vcmp", evex|imm8, 0xc2, three(kreg, full, full)),
		scalar("vcmp", evex|imm8, 0xc2, three(kreg, x4, x4), three(kreg, x8, x8)),
	}
	vucomi = sized{
		def("vucomiss", both|m0F, 0x2e, compares(x4, x4)),
		def("vucomisd", both|p66|m0F|evexW1, 0x2e, compares(x8, x8)),
	}
	vtestps = def("vtestps", vex|p66|m0F38, 0x0e, compares(full, full))
	vmovmsk = packed("vmovmsk", vex|registers, 0x50, rm(r32, full))

	kmov      = def("kmovw", vex|m0F, 0x90, rm(kreg, kreg))
	kmovStore = def("kmovw", vex|m0F, 0x91, mr(kreg, kreg))
	kmovIn    = def("kmovw", vex|m0F|registers, 0x92, rm(kreg, r32))
	kmovOut   = maskOp("kmov", 0, 0x93, rm(r32, kreg))
	kand      = maskOp("kand", l1, 0x41, rvm(kreg))
	kandn     = maskOp("kandn", l1, 0x42, rvm(kreg))
	kor       = maskOp("kor", l1, 0x45, rvm(kreg))
	kxnor     = maskOp("kxnor", l1, 0x46, rvm(kreg))
	kxor      = maskOp("kxor", l1, 0x47, rvm(kreg))
	knot      = maskOp("knot", 0, 0x44, rm(kreg, kreg))
	kortest   = maskOp("kortest", 0, 0x98, compares(kreg, kreg))
	ktest     = maskOp("ktest", 0, 0x99, compares(kreg, kreg))
	kunpckbw  = def("kunpckbw", vex|p66|m0F|l1|registers, 0x4b, rvm(kreg))
	kshiftrw  = def("kshiftrw", vex|p66|m0F3A|w1|imm8|registers, 0x30, rm(kreg, kreg))
)

// Conversions. Those in arrays are indexed by the size of the operand and then of the result.
var (
	// vextend widens each narrow form of memory to 32 bits.
	vextend = [...]*opcode{
		ir.MemS8:     def("vpmovsxbd", both|p66|m0F38, 0x21, rm(full, quarter)),
		ir.MemU8:     def("vpmovzxbd", both|p66|m0F38, 0x31, rm(full, quarter)),
		ir.MemS16:    def("vpmovsxwd", both|p66|m0F38, 0x23, rm(full, half)),
		ir.MemU16:    def("vpmovzxwd", both|p66|m0F38, 0x33, rm(full, half)),
		ir.MemU8Pair: def("vpmovzxbw", both|p66|m0F38, 0x30, rm(full, half)),
	}
	vpmovsxdq = def("vpmovsxdq", both|p66|m0F38, 0x25, rm(full, half))
	vpmovzxdq = def("vpmovzxdq", both|p66|m0F38, 0x35, rm(full, half))
	vpmovdb   = def("vpmovdb", evex|pF3|m0F38, 0x31, mr(quarter, full))
	vpmovdw   = def("vpmovdw", evex|pF3|m0F38, 0x33, mr(half, full))
	vpmovqd   = def("vpmovqd", evex|pF3|m0F38, 0x35, mr(half, full))
	vcvtph2ps = def("vcvtph2ps", both|p66|m0F38, 0x13, rm(full, half))
	vcvtps2ph = def("vcvtps2ph", both|p66|m0F3A|imm8, 0x1d, mr(half, full))

	// vconvert changes a float's size, and is chosen by its operand.
	vconvert = floating{
		sized{
			def("vcvtps2pd", both|m0F|dwords, 0x5a, rm(full, half)),
			def("vcvtpd2ps", both|p66|m0F|qwords, 0x5a, rm(half, full)),
		},
		sized{
			def("vcvtss2sd", both|pF3|m0F, 0x5a, three(x8, x4, x4)),
			def("vcvtsd2ss", both|pF2|m0F|evexW1, 0x5a, three(x4, x8, x8)),
		},
	}
	vfromSigned = [2]sized{
		{
			def("vcvtdq2ps", both|m0F|dwords, 0x5b, rm(full, full)),
			def("vcvtdq2pd", both|pF3|m0F|dwords, 0xe6, rm(full, half)),
		},
		{
			def("vcvtqq2ps", evex|m0F|qwords, 0x5b, rm(half, full)),
			def("vcvtqq2pd", evex|pF3|m0F|qwords, 0xe6, rm(full, full)),
		},
	}
	vfromUnsigned = [2]sized{
		{
			def("vcvtudq2ps", evex|pF2|m0F|dwords, 0x7a, rm(full, full)),
			def("vcvtudq2pd", evex|pF3|m0F|dwords, 0x7a, rm(full, half)),
		},
		{
			def("vcvtuqq2ps", evex|pF2|m0F|qwords, 0x7a, rm(half, full)),
			def("vcvtuqq2pd", evex|pF3|m0F|qwords, 0x7a, rm(full, full)),
		},
	}
	vtoSigned = [2]sized{
		{
			def("vcvttps2dq", both|pF3|m0F|dwords, 0x5b, rm(full, full)),
			def("vcvttps2qq", evex|p66|m0F|dwords, 0x7a, rm(full, half)),
		},
		{
			def("vcvttpd2dq", both|p66|m0F|qwords, 0xe6, rm(half, full)),
			def("vcvttpd2qq", evex|p66|m0F|qwords, 0x7a, rm(full, full)),
		},
	}
	vtoNearest = def("vcvtps2dq", both|p66|m0F|dwords, 0x5b, rm(full, full))
	fromSigned = [2]sized{
		{def("vcvtsi2ss", both|pF3|m0F, 0x2a, three(x4, x4, r32)), def("vcvtsi2sd", both|pF2|m0F, 0x2a, three(x8, x8, r32))},
		{
			def("vcvtsi2ss", both|pF3|m0F|w1, 0x2a, three(x4, x4, r64)),
			def("vcvtsi2sd", both|pF2|m0F|w1, 0x2a, three(x8, x8, r64)),
		},
	}
	toSigned = [2]sized{
		{def("vcvttss2si", both|pF3|m0F, 0x2c, rm(r32, x4)), def("vcvttss2si", both|pF3|m0F|w1, 0x2c, rm(r64, x4))},
		{def("vcvttsd2si", both|pF2|m0F, 0x2c, rm(r32, x8)), def("vcvttsd2si", both|pF2|m0F|w1, 0x2c, rm(r64, x8))},
	}
)
