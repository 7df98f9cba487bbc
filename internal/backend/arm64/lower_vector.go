package arm64

import (
	"github.com/kiln/kiln/internal/backend/isel"
	"github.com/kiln/kiln/internal/ir"
)

// vector lowers arithmetic, comparisons and conversions of vectors.
func (l *lowering) vector(v *ir.Value) variable {
	t, a := v.Type, v.Args[0]
	switch v.Op {
	case ir.OpAdd, ir.OpSub:
		for i := 1; i >= int(bit(v.Op == ir.OpSub)); i-- {
			if product := v.Args[i]; t == ir.I32 && l.Is(product, ir.OpMul) {
				op := [...]*opcode{&mla, &mls}[v.Op-ir.OpAdd]
				return l.into(op.plain(), l.Use(v.Args[1-i]), l.Use(product.Args[0]), l.Use(product.Args[1]))
			}
		}
	case ir.OpFMul:
		if x, scalar := byElement(a, v.Args[1]); scalar != nil {
			return l.op(fmulBy.of(t), l.Use(x), l.Use(scalar))
		}
	case ir.OpFma:
		return l.multiplyAdd(v)
	case ir.OpAnd, ir.OpAndNot:
		x, y, negated := l.Conjunction(v)
		return l.op([...]*opcode{&vand, &vbic}[bit(negated)].plain(), l.Use(x), l.Use(y))
	case ir.OpMulHiS, ir.OpMulHiU:
		op := [...]*[2]opcode{&vsmull, &vumull}[v.Op-ir.OpMulHiS]
		return l.op(uzp[1].plain(), l.direct(&op[0], v), l.direct(&op[1], v))
	case ir.OpMulWideU:
		return l.op(vumull[0].plain(), l.op(xtn32.plain(), l.Use(a)), l.op(xtn32.plain(), l.Use(v.Args[1])))
	case ir.OpShl, ir.OpShrS, ir.OpShrU, ir.OpRotl:
		return l.shift(v)
	case ir.OpMinS, ir.OpMinU, ir.OpMaxS, ir.OpMaxU, ir.OpFMin, ir.OpFMax:
		if t != ir.I32 {
			return l.minMax(v)
		}
	case ir.OpPopcount:
		x := l.op(cnt.plain(), l.Use(a))
		for i := range log2(t.Bytes()) {
			x = l.op(uaddlp[i].plain(), x)
		}
		return x
	case ir.OpSExt8, ir.OpSExt16:
		return l.signExtend(l.Use(a), 1<<(v.Op-ir.OpSExt8))
	}
	switch v.Op.Info().Class {
	case ir.Conversion:
		return l.convert(v)
	case ir.IntCompare, ir.FloatCompare:
		return l.comparison(v)
	}
	return l.direct(vectorOps[v.Op], v)
}

func (l *lowering) signExtend(x variable, bytes int) variable {
	return l.op(shift(&sshr, ir.I32, 32-8*bytes), l.op(shift(&shl, ir.I32, 32-8*bytes), x))
}

// byElement finds a factor that is a scalar in every lane, which need not then be spread.
func byElement(a, b *ir.Value) (vector, scalar *ir.Value) {
	switch {
	case b.Op == ir.OpSplat:
		return a, b.Args[0]
	case a.Op == ir.OpSplat:
		return b, a.Args[0]
	}
	return nil, nil
}

func (l *lowering) multiplyAdd(v *ir.Value) variable {
	a, b, _, negated, _ := factors(v)
	if x, scalar := byElement(a, b); scalar != nil {
		return l.into(fmlaBy[negated].of(v.Type), l.Use(v.Args[2]), l.Use(x), l.Use(scalar))
	}
	return l.into(fmla[negated].of(v.Type), l.Use(v.Args[2]), l.Use(a), l.Use(b))
}

// minMax selects, since the instructions for floats treat NaN and the zeros otherwise and there are none for I64.
func (l *lowering) minMax(v *ir.Value) variable {
	a, b, less := l.Use(v.Args[0]), l.Use(v.Args[1]), ir.OpFLt
	if v.Type == ir.I64 {
		less = [...]ir.Op{ir.OpLtS, ir.OpLtU}[(v.Op-ir.OpMinS)%2]
	}
	if v.Op == ir.OpFMax || v.Op == ir.OpMaxS || v.Op == ir.OpMaxU {
		return l.blend(l.op(greater[less].of(v.Type), a, b), a, b)
	}
	return l.blend(l.op(greater[less].of(v.Type), b, a), a, b)
}

func (l *lowering) shift(v *ir.Value) variable {
	t, x, last := v.Type, l.Use(v.Args[0]), isel.LastShift(v.Type)
	if n, known := isel.ConstantOf(v.Args[1]); known {
		switch n := int(n & last); {
		case n == 0:
			return x
		case v.Op == ir.OpRotl:
			return l.into(shift(&sri, t, int(last)+1-n), l.op(shift(&shl, t, n), x), x)
		default:
			return l.op(shift([...]*opcode{&shl, &sshr, &ushr}[v.Op-ir.OpShl], t, n), x)
		}
	}
	count := l.Use(v.Args[1])
	if !isel.AtMost(v.Args[1], last) {
		count = l.op(vand.plain(), count, l.each(t, last))
	}
	// A negative count shifts to the right.
	switch v.Op {
	case ir.OpShl:
		return l.op(ushl.of(t), x, count)
	case ir.OpRotl:
		rest := l.op(vectorOps[ir.OpSub].of(t), count, l.each(t, last+1))
		return l.op(vorr.plain(), l.op(ushl.of(t), x, count), l.op(ushl.of(t), x, rest))
	}
	return l.op([...]*opcode{&sshl, &ushl}[v.Op-ir.OpShrS].of(t), x, l.op(vneg.of(t), count))
}

// isHalf reports whether v is two 32-bit lanes.
func isHalf(v *ir.Value) bool { return v.Type != ir.Bool && int(v.Lanes)*v.Type.Bytes() < vectorBytes }

func (l *lowering) comparison(v *ir.Value) variable {
	a, b := v.Args[0], v.Args[1]
	mask := l.op(greater[v.Op].of(a.Type), l.Use(b), l.Use(a))
	if v.Op == ir.OpNe || v.Op == ir.OpFNe {
		mask = l.op(vnot.plain(), mask)
	}
	if isHalf(a) {
		return l.op(zip[0].plain(), mask, mask)
	}
	return mask
}

// widen applies an instruction that takes one half of a vector.
func (l *lowering) widen(op *[2]opcode, half *ir.Value) variable {
	if half.Op == ir.OpHalf {
		return l.op(op[half.Imm].plain(), l.Use(half.Args[0]))
	}
	return l.op(op[0].plain(), l.Use(half))
}

func (l *lowering) convert(v *ir.Value) variable {
	t, x := v.Type, v.Args[0]
	switch v.Op {
	case ir.OpSExt:
		return l.widen(&sxtl32, x)
	case ir.OpZExt:
		return l.widen(&uxtl32, x)
	case ir.OpTrunc:
		return l.direct(&xtn32, v)
	case ir.OpFToS:
		return l.truncate(t, x)
	case ir.OpHalfToFloat:
		return l.op(fcvtlH.plain(), l.direct(&xtn16, v))
	case ir.OpFloatToHalf:
		return l.op(uxtl16[0].plain(), l.direct(&fcvtnH, v))
	case ir.OpFConvert:
		if t == ir.F64 {
			return l.widen(&fcvtl, x)
		}
		return l.direct(&fcvtn, v)
	}
	op, extend := &vscvtf, &sxtl32
	if v.Op == ir.OpUToF {
		op, extend = &vucvtf, &uxtl32
	}
	if t.Bytes() > x.Type.Bytes() {
		return l.op(op.of(t), l.widen(extend, x))
	}
	return l.direct(op, v)
}

// truncate lowers OpFToS. The instruction saturates and takes NaN to zero, so those lanes are replaced.
func (l *lowering) truncate(to ir.Type, float *ir.Value) variable {
	var x variable
	from := float.Type
	if to.Bytes() > from.Bytes() {
		x, from = l.widen(&fcvtl, float), ir.F64
	} else {
		x = l.Use(float)
	}
	fits := l.op(facgt.of(from), l.each(from, ir.FloatBits(from, float64(to.SignBit()))), x)
	n := l.blend(fits, l.op(vfcvtzs.of(from), x), l.each(from, to.SignBit()))
	if to.Bytes() < from.Bytes() {
		return l.op(xtn32.plain(), n)
	}
	return n
}

func (l *lowering) blend(mask, then, otherwise variable) variable {
	needs := l.add(instr{expand: (*emitter).blend}, toVector, otherwise, then, mask)
	needs.Tie = 0b111
	return needs.Def
}

// choose lowers OpSelect.
func (l *lowering) choose(v *ir.Value) variable {
	cond, then, otherwise := v.Args[0], v.Args[1], v.Args[2]
	if v.Lanes == 0 {
		op := [...]*opcode{&csel, &fcsel}[bit(v.Type.IsFloat())]
		return l.op(op.of(v.Type).when(l.flags(cond)), l.Use(then), l.Use(otherwise))
	}
	cond, negated := isel.Strip(cond, ir.OpNot)
	if negated {
		then, otherwise = otherwise, then
	}
	mask := l.Use(cond)
	if cond.Lanes == 0 {
		mask = l.splat(cond)
	} else if isHalf(v) {
		mask = l.op(xtn32.plain(), mask)
	}
	switch {
	case isel.IsZero(otherwise):
		return l.op(vand.plain(), l.Use(then), mask)
	case isel.IsZero(then):
		return l.op(vbic.plain(), l.Use(otherwise), mask)
	}
	return l.blend(mask, l.Use(then), l.Use(otherwise))
}
