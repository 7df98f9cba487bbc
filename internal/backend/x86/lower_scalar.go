package x86

import (
	"math"
	"math/bits"

	"github.com/kiln/kiln/internal/backend/isel"
	"github.com/kiln/kiln/internal/ir"
)

// scalarMath lowers arithmetic and comparisons that give a scalar integer or Bool. A Bool is 0 or 1.
func (l *lowering) scalarMath(v *ir.Value) variable {
	u, a := l.unitOf(v), v.Args[0]
	switch v.Op {
	case ir.OpAdd:
		return u.scalarAdd(v)
	case ir.OpSub:
		return u.scalarSub(v)
	case ir.OpMul:
		return u.scalarMul(v)
	case ir.OpMulWideU:
		return u.op(imul, l.widen(a, false), l.widen(v.Args[1], false))
	case ir.OpMulHiS, ir.OpMulHiU:
		return u.scalarMulHigh(v)
	case ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU:
		return u.inRAXAndRDX(divide, v)
	case ir.OpAnd:
		return u.scalarAnd(v)
	case ir.OpOr:
		return u.alu(&or, v)
	case ir.OpXor:
		return u.alu(&xor, v)
	case ir.OpAndNot:
		return u.op(andn, l.Use(v.Args[1]), l.once(a))
	case ir.OpNot:
		if v.Type != ir.Bool {
			return u.op(not, l.Use(a))
		}
		if !setsFlags(a) || !l.Foldable(a) {
			return u.opImm(xor.imm, 1, l.Use(a))
		}
		return u.opIf(setBool, l.compare(a).not())
	case ir.OpShl, ir.OpShrS, ir.OpShrU, ir.OpRotl:
		return u.scalarShift(v)
	case ir.OpMinS, ir.OpMinU, ir.OpMaxS, ir.OpMaxU:
		x, y := l.Use(a), l.Use(v.Args[1])
		u.op(cmp, x, y)
		return u.opIf(cmov, [...]condition{greater, above, less, below}[v.Op-ir.OpMinS], x, y)
	case ir.OpAbs:
		return u.opIf(cmov, negative, u.op(neg, l.Use(a)), l.Use(a))
	case ir.OpClz:
		return u.direct(lzcnt, v)
	case ir.OpPopcount:
		return u.direct(popcnt, v)
	case ir.OpSExt8:
		return u.direct(movsx8, v)
	case ir.OpSExt16:
		return u.direct(movsx16, v)
	case ir.OpFEq:
		l.floatFlags(a, v.Args[1])
		return u.op(and.reg, u.opIf(setBool, equal), u.opIf(setBool, ordered))
	case ir.OpFNe:
		l.floatFlags(a, v.Args[1])
		return u.op(or.reg, u.opIf(setBool, notEqual), u.opIf(setBool, unordered))
	}
	return u.opIf(setBool, l.compare(v))
}

func (u unit) alu(op *alu, v *ir.Value) variable {
	a, b := isel.ConstantLast(v)
	if n, ok := isel.Immediate(b); ok {
		return u.opImm(op.imm, n, u.Use(a))
	}
	return u.direct(op.reg, v)
}

func (u unit) scalarAdd(v *ir.Value) variable {
	a, b := isel.ConstantLast(v)
	n, isImmediate := isel.Immediate(b)
	switch {
	case isImmediate && u.Is(a, ir.OpAdd) && !a.Args[0].IsConst() && !a.Args[1].IsConst():
		return u.scaledSum(a.Args[0], a.Args[1], n)
	case isImmediate:
		return u.opImm(sumImm, n, u.Use(a))
	case u.foldableRead(a) || u.foldableRead(b):
		return u.direct(add.reg, v)
	}
	_, scaleA := u.scaled(a)
	if _, scaleB := u.scaled(b); scaleA > 1 || scaleB > 1 {
		return u.scaledSum(a, b, 0)
	}
	return u.op(sum, u.Use(a), u.Use(b))
}

// scaled splits off a factor that an address can hold.
func (l *lowering) scaled(v *ir.Value) (*ir.Value, uint8) {
	if l.Is(v, ir.OpShl) && v.Args[1].IsConst() && v.Args[1].Imm <= 3 {
		return v.Args[0], 1 << v.Args[1].Imm
	}
	return v, 1
}

func (u unit) scaledSum(a, b *ir.Value, disp int32) variable {
	index, scale := u.scaled(b)
	if scale == 1 {
		index, scale = u.scaled(a)
		a = b
	}
	return u.op(lea, u.at(address{base: u.Use(a), index: u.Use(index), scale: scale, disp: disp}))
}

func (u unit) scalarSub(v *ir.Value) variable {
	if isel.IsZero(v.Args[0]) {
		return u.op(neg, u.Use(v.Args[1]))
	}
	if n, ok := isel.Immediate(v.Args[1]); ok && n != math.MinInt32 {
		return u.opImm(sumImm, -n, u.Use(v.Args[0]))
	}
	return u.direct(sub.reg, v)
}

func (u unit) scalarMul(v *ir.Value) variable {
	a, b := isel.ConstantLast(v)
	switch n, ok := isel.Immediate(b); {
	case !ok:
		return u.direct(imul, v)
	case n == 2 || n == 3 || n == 5 || n == 9:
		return u.op(lea, u.at(address{base: u.Use(a), index: u.Use(a), scale: uint8(n - 1)}))
	case n > 0 && n&(n-1) == 0:
		return u.opImm(shl, int32(bits.TrailingZeros32(uint32(n))), u.Use(a))
	default:
		return u.opImm(imulImm, n, u.once(a))
	}
}

// widen extends the low 32 bits of a scalar.
func (l *lowering) widen(v *ir.Value, signed bool) variable {
	switch {
	case v.IsConst() && signed:
		return l.Integer(uint64(int32(v.Imm)))
	case v.IsConst():
		return l.Integer(uint64(uint32(v.Imm)))
	case signed:
		return l.wide(8).op(movsxd, l.once(v))
	}
	return l.wide(4).op(mov, l.once(v))
}

func (u unit) scalarMulHigh(v *ir.Value) variable {
	if v.Type == ir.I64 {
		return u.inRAXAndRDX(multiplyHigh, v)
	}
	signed, q := v.Op == ir.OpMulHiS, u.wide(8)
	return q.opImm(shr, 32, q.op(imul, u.widen(v.Args[0], signed), u.widen(v.Args[1], signed)))
}

func (u unit) inRAXAndRDX(op *opcode, v *ir.Value) variable {
	result := u.op(op, u.Use(v.Args[0]), u.Use(v.Args[1]))
	needs, in := u.last()
	needs.Clobbers, in.value = 1<<rax|1<<rdx, v
	return result
}

func (u unit) scalarAnd(v *ir.Value) variable {
	a, b := isel.ConstantLast(v)
	switch {
	case b.IsConst() && b.Imm == 0xff:
		return u.op(movzx8, u.once(a))
	case b.IsConst() && b.Imm == 0xffff:
		return u.op(movzx16, u.once(a))
	case b.IsConst() && b.Imm == math.MaxUint32:
		return u.widen(a, false)
	case b.IsConst() && b.Imm>>32 == 0:
		return u.wide(4).opImm(and.imm, int32(b.Imm), u.Use(a))
	case u.Is(a, ir.OpNot):
		return u.op(andn, u.Use(a.Args[0]), u.once(b))
	case u.Is(b, ir.OpNot):
		return u.op(andn, u.Use(b.Args[0]), u.once(a))
	}
	return u.alu(&and, v)
}

func (u unit) scalarShift(v *ir.Value) variable {
	x, count, last := v.Args[0], v.Args[1], isel.LastShift(v.Type)
	if count.IsConst() && v.Op == ir.OpRotl {
		return u.opImm(rorx, int32(-count.Imm&last), u.once(x))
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
	return u.op([...]*opcode{shlx, sarx, shrx}[v.Op-ir.OpShl], u.Use(count), u.once(x))
}

// setsFlags reports whether compare takes the scalar Bool v.
func setsFlags(v *ir.Value) bool {
	return v.Op.Info().Class == ir.IntCompare || v.Op == ir.OpFLt || v.Op == ir.OpFLe || v.Op == ir.OpAny || v.Op == ir.OpAll
}

// flags sets the flags from a scalar Bool, and returns the condition under which it is true.
func (l *lowering) flags(v *ir.Value) condition {
	c := notEqual
	negated := l.Test(v, func(inner *ir.Value, near bool) {
		switch {
		case setsFlags(inner) && near:
			c = l.compare(inner)
		case l.Is(inner, ir.OpAnd):
			l.wide(4).op(test, l.Use(inner.Args[0]), l.Use(inner.Args[1]))
		default:
			l.wide(4).op(test, l.Use(inner), l.Use(inner))
		}
	})
	return c ^ condition(bit(negated))
}

// compare sets the flags by working out v.
func (l *lowering) compare(v *ir.Value) condition {
	switch v.Op {
	case ir.OpAny, ir.OpAll:
		return l.testMask(v.Args[0], v.Op == ir.OpAll)
	case ir.OpFLt:
		l.floatFlags(v.Args[1], v.Args[0])
		return above
	case ir.OpFLe:
		l.floatFlags(v.Args[1], v.Args[0])
		return aboveOrEqual
	}
	a, b := v.Args[0], v.Args[1]
	c, u := [...]condition{equal, notEqual, less, lessOrEqual, below, belowOrEqual}[v.Op-ir.OpEq], l.unitOf(a)
	if a.IsConst() || !b.IsConst() && (a.Op == ir.OpFixed || l.foldableRead(a)) {
		a, b, c = b, a, c.swapped()
	}
	switch n, ok := isel.Immediate(b); {
	case !ok:
		u.op(cmp, l.Use(a), l.once(b))
	case n == 0 && l.Is(a, ir.OpAnd):
		x, y := isel.ConstantLast(a)
		if mask, ok := isel.Immediate(y); ok {
			u.opImm(testImm, mask, l.once(x))
		} else {
			u.direct(test, a)
		}
	case n == 0 && !l.foldableRead(a) && a.Op != ir.OpFixed:
		u.op(test, l.Use(a), l.Use(a))
	default:
		u.opImm(cmpImm, n, l.once(a))
	}
	return c
}

func (l *lowering) floatFlags(a, b *ir.Value) { l.wide(16).op(vucomi.of(a.Type), l.Use(a), l.once(b)) }
