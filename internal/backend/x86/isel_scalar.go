package x86

import (
	"math"
	"math/bits"

	"github.com/kiln/kiln/internal/backend/isel"
	"github.com/kiln/kiln/internal/ir"
)

// selectScalarMath handles arithmetic and comparisons that give a scalar integer or Bool. A Bool is 0 or 1.
func selectScalarMath(s *selector, v *ir.Value) variable {
	u, a := s.unitOf(v), v.Args[0]
	switch v.Op {
	case ir.OpAdd:
		return selectScalarAdd(u, v)
	case ir.OpSub:
		return selectScalarSub(u, v)
	case ir.OpMul:
		return selectScalarMul(u, v)
	case ir.OpMulWideU:
		return u.op(imul, s.widen(a, false), s.widen(v.Args[1], false))
	case ir.OpMulHiS, ir.OpMulHiU:
		return selectScalarMulHigh(u, v)
	case ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU:
		return inRAXAndRDX(u, divide, v)
	case ir.OpAnd:
		return selectScalarAnd(u, v)
	case ir.OpOr:
		return selectALU(u, &or, v)
	case ir.OpXor:
		return selectALU(u, &xor, v)
	case ir.OpAndNot:
		return u.op(andn, s.Use(v.Args[1]), s.useOnce(a))
	case ir.OpNot:
		if v.Type != ir.Bool {
			return u.op(not, s.Use(a))
		}
		if !setsFlags(a) || !s.Foldable(a) {
			return u.opImm(xor.imm, 1, s.Use(a))
		}
		return u.opIf(setBool, s.compare(a).not())
	case ir.OpShl, ir.OpShrS, ir.OpShrU, ir.OpRotl:
		return selectScalarShift(u, v)
	case ir.OpMinS, ir.OpMinU, ir.OpMaxS, ir.OpMaxU:
		x, y := s.Use(a), s.Use(v.Args[1])
		u.op(cmp, x, y)
		return u.opIf(cmov, [...]condition{greater, above, less, below}[v.Op-ir.OpMinS], x, y)
	case ir.OpAbs:
		return u.opIf(cmov, negative, u.op(neg, s.Use(a)), s.Use(a))
	case ir.OpClz:
		return u.direct(lzcnt, v)
	case ir.OpPopcount:
		return u.direct(popcnt, v)
	case ir.OpSExt8:
		return u.direct(movsx8, v)
	case ir.OpSExt16:
		return u.direct(movsx16, v)
	case ir.OpFEq:
		s.floatFlags(a, v.Args[1])
		return u.op(and.reg, u.opIf(setBool, equal), u.opIf(setBool, ordered))
	case ir.OpFNe:
		s.floatFlags(a, v.Args[1])
		return u.op(or.reg, u.opIf(setBool, notEqual), u.opIf(setBool, unordered))
	}
	return u.opIf(setBool, s.compare(v))
}

func selectALU(u unit, op *alu, v *ir.Value) variable {
	a, b := isel.ConstantLast(v)
	if n, ok := isel.Immediate(b); ok {
		return u.opImm(op.imm, n, u.Use(a))
	}
	return u.direct(op.reg, v)
}

func selectScalarAdd(u unit, v *ir.Value) variable {
	a, b := isel.ConstantLast(v)
	n, isImmediate := isel.Immediate(b)
	switch {
	case isImmediate && u.Is(a, ir.OpAdd) && !a.Args[0].IsConst() && !a.Args[1].IsConst():
		return scaledSum(u, a.Args[0], a.Args[1], n)
	case isImmediate:
		return u.opImm(sumImm, n, u.Use(a))
	case u.foldableRead(a) || u.foldableRead(b):
		return u.direct(add.reg, v)
	}
	_, scaleA := splitScale(u.selector, a)
	if _, scaleB := splitScale(u.selector, b); scaleA > 1 || scaleB > 1 {
		return scaledSum(u, a, b, 0)
	}
	return u.op(sum, u.Use(a), u.Use(b))
}

// splitScale splits off a factor that an address can hold.
func splitScale(s *selector, v *ir.Value) (*ir.Value, uint8) {
	if s.Is(v, ir.OpShl) && v.Args[1].IsConst() && v.Args[1].Imm <= 3 {
		return v.Args[0], 1 << v.Args[1].Imm
	}
	return v, 1
}

func scaledSum(u unit, a, b *ir.Value, disp int32) variable {
	index, scale := splitScale(u.selector, b)
	if scale == 1 {
		index, scale = splitScale(u.selector, a)
		a = b
	}
	return u.op(lea, u.at(address{base: u.Use(a), index: u.Use(index), scale: scale, disp: disp}))
}

func selectScalarSub(u unit, v *ir.Value) variable {
	if isel.IsZero(v.Args[0]) {
		return u.op(neg, u.Use(v.Args[1]))
	}
	if n, ok := isel.Immediate(v.Args[1]); ok && n != math.MinInt32 {
		return u.opImm(sumImm, -n, u.Use(v.Args[0]))
	}
	return u.direct(sub.reg, v)
}

func selectScalarMul(u unit, v *ir.Value) variable {
	a, b := isel.ConstantLast(v)
	switch n, ok := isel.Immediate(b); {
	case !ok:
		return u.direct(imul, v)
	case n == 2 || n == 3 || n == 5 || n == 9:
		return u.op(lea, u.at(address{base: u.Use(a), index: u.Use(a), scale: uint8(n - 1)}))
	case n > 0 && n&(n-1) == 0:
		return u.opImm(shl, int32(bits.TrailingZeros32(uint32(n))), u.Use(a))
	default:
		return u.opImm(imulImm, n, u.useOnce(a))
	}
}

// widen extends the low 32 bits of a scalar.
func (s *selector) widen(v *ir.Value, signed bool) variable {
	switch {
	case v.IsConst() && signed:
		return s.Integer(uint64(int32(v.Imm)))
	case v.IsConst():
		return s.Integer(uint64(uint32(v.Imm)))
	case signed:
		return s.wide(8).op(movsxd, s.useOnce(v))
	}
	return s.wide(4).op(mov, s.useOnce(v))
}

func selectScalarMulHigh(u unit, v *ir.Value) variable {
	if v.Type == ir.I64 {
		return inRAXAndRDX(u, multiplyHigh, v)
	}
	signed, q := v.Op == ir.OpMulHiS, u.wide(8)
	return q.opImm(shr, 32, q.op(imul, u.widen(v.Args[0], signed), u.widen(v.Args[1], signed)))
}

func inRAXAndRDX(u unit, op *opcode, v *ir.Value) variable {
	result := u.op(op, u.Use(v.Args[0]), u.Use(v.Args[1]))
	needs, in := u.last()
	needs.Clobbers, in.value = 1<<rax|1<<rdx, v
	return result
}

func selectScalarAnd(u unit, v *ir.Value) variable {
	a, b := isel.ConstantLast(v)
	field := func() variable { return u.useOnce(a) }
	if b.IsConst() && u.Is(a, ir.OpShrU) && a.Args[1].IsConst() {
		// Where the mask drops the bits that come round, a rotation will do. Unlike a shift, it needs no copy first.
		if count := a.Args[1].Imm & isel.LastShift(a.Type); b.Imm <= a.Type.Ones()>>count {
			field = func() variable { return u.opImm(rorx, int32(count), u.useOnce(a.Args[0])) }
		}
	}
	switch {
	case b.IsConst() && b.Imm == 0xff:
		return u.op(movzx8, field())
	case b.IsConst() && b.Imm == 0xffff:
		return u.op(movzx16, field())
	case b.IsConst() && b.Imm == math.MaxUint32:
		return u.widen(a, false)
	case b.IsConst() && b.Imm>>32 == 0:
		return u.wide(4).opImm(and.imm, int32(b.Imm), u.Use(a))
	case u.Is(a, ir.OpNot):
		return u.op(andn, u.Use(a.Args[0]), u.useOnce(b))
	case u.Is(b, ir.OpNot):
		return u.op(andn, u.Use(b.Args[0]), u.useOnce(a))
	}
	return selectALU(u, &and, v)
}

func selectScalarShift(u unit, v *ir.Value) variable {
	x, count, last := v.Args[0], v.Args[1], isel.LastShift(v.Type)
	if count.IsConst() && v.Op == ir.OpRotl {
		return u.opImm(rorx, int32(-count.Imm&last), u.useOnce(x))
	}
	if count.IsConst() {
		return u.opImm([...]*opcode{shl, sar, shr}[v.Op-ir.OpShl], int32(count.Imm&last), u.Use(x))
	}
	if count.Op == ir.OpAnd {
		if a, b := isel.ConstantLast(count); b.IsConst() && b.Imm&last == last {
			count = a
		}
	}
	if v.Op == ir.OpRotl {
		return u.op(or.reg, u.op(shlx, u.Use(count), u.Use(x)), u.op(shrx, u.op(neg, u.Use(count)), u.Use(x)))
	}
	return u.op([...]*opcode{shlx, sarx, shrx}[v.Op-ir.OpShl], u.Use(count), u.useOnce(x))
}

// setsFlags reports whether compare takes the scalar Bool v.
func setsFlags(v *ir.Value) bool {
	return v.Op.Info().Class == ir.IntCompare || v.Op == ir.OpFLt || v.Op == ir.OpFLe ||
		v.Op == ir.OpAny || v.Op == ir.OpAll
}

// flags sets the flags from a scalar Bool, and returns the condition under which it is true.
func (s *selector) flags(v *ir.Value) condition {
	c := notEqual
	negated := s.Test(v, func(inner *ir.Value, near bool) {
		switch {
		case setsFlags(inner) && near:
			c = s.compare(inner)
		case s.Is(inner, ir.OpAnd):
			s.wide(4).op(test, s.Use(inner.Args[0]), s.Use(inner.Args[1]))
		default:
			s.wide(4).op(test, s.Use(inner), s.Use(inner))
		}
	})
	return c ^ condition(bit(negated))
}

// compare sets the flags by working out v.
func (s *selector) compare(v *ir.Value) condition {
	switch v.Op {
	case ir.OpAny, ir.OpAll:
		return testMask(s, v.Args[0], v.Op == ir.OpAll)
	case ir.OpFLt:
		s.floatFlags(v.Args[1], v.Args[0])
		return above
	case ir.OpFLe:
		s.floatFlags(v.Args[1], v.Args[0])
		return aboveOrEqual
	}
	a, b := v.Args[0], v.Args[1]
	c, u := [...]condition{equal, notEqual, less, lessOrEqual, below, belowOrEqual}[v.Op-ir.OpEq], s.unitOf(a)
	if a.IsConst() || !b.IsConst() && (a.Op == ir.OpFixed || s.foldableRead(a)) {
		a, b, c = b, a, c.swapped()
	}
	switch n, ok := isel.Immediate(b); {
	case !ok:
		u.op(cmp, s.Use(a), s.useOnce(b))
	case n == 0 && s.Is(a, ir.OpAnd):
		x, y := isel.ConstantLast(a)
		if mask, ok := isel.Immediate(y); ok {
			u.opImm(testImm, mask, s.useOnce(x))
		} else {
			u.direct(test, a)
		}
	case n == 0 && !s.foldableRead(a) && a.Op != ir.OpFixed:
		u.op(test, s.Use(a), s.Use(a))
	default:
		u.opImm(cmpImm, n, s.useOnce(a))
	}
	return c
}

func (s *selector) floatFlags(a, b *ir.Value) {
	s.wide(16).op(vucomi.of(a.Type), s.Use(a), s.useOnce(b))
}
