package arm64

import (
	"github.com/kiln/kiln/internal/backend/isel"
	"github.com/kiln/kiln/internal/ir"
)

// vector handles arithmetic, comparisons and conversions of vectors.
func (s *selector) vector(v *ir.Value) variable {
	t, a := v.Type, v.Args[0]
	switch v.Op {
	case ir.OpAdd, ir.OpSub:
		for i := 1; i >= int(bit(v.Op == ir.OpSub)); i-- {
			if product := v.Args[i]; t == ir.I32 && s.Is(product, ir.OpMul) {
				op := [...]*opcode{&mla, &mls}[v.Op-ir.OpAdd]
				return s.into(op.plain(), s.Use(v.Args[1-i]), s.Use(product.Args[0]), s.Use(product.Args[1]))
			}
		}
	case ir.OpFMul:
		if x, scalar := byElement(a, v.Args[1]); scalar != nil {
			return s.op(fmulBy.of(t), s.Use(x), s.Use(scalar))
		}
	case ir.OpFma:
		return s.multiplyAdd(v)
	case ir.OpAnd, ir.OpAndNot:
		x, y, negated := s.Conjunction(v)
		return s.op([...]*opcode{&vand, &vbic}[bit(negated)].plain(), s.Use(x), s.Use(y))
	case ir.OpMulHiS, ir.OpMulHiU:
		op := [...]*[2]opcode{&vsmull, &vumull}[v.Op-ir.OpMulHiS]
		return s.op(uzp[1].plain(), s.direct(&op[0], v), s.direct(&op[1], v))
	case ir.OpMulWideU:
		return s.op(vumull[0].plain(), s.op(xtn32.plain(), s.Use(a)), s.op(xtn32.plain(), s.Use(v.Args[1])))
	case ir.OpShl, ir.OpShrS, ir.OpShrU, ir.OpRotl:
		return s.shift(v)
	case ir.OpMinS, ir.OpMinU, ir.OpMaxS, ir.OpMaxU, ir.OpFMin, ir.OpFMax:
		if t != ir.I32 {
			return s.minMax(v)
		}
	case ir.OpPopcount:
		x := s.op(cnt.plain(), s.Use(a))
		for i := range log2(t.Bytes()) {
			x = s.op(uaddlp[i].plain(), x)
		}
		return x
	case ir.OpSExt8, ir.OpSExt16:
		return s.signExtend(s.Use(a), 1<<(v.Op-ir.OpSExt8))
	}
	switch v.Op.Info().Class {
	case ir.Conversion:
		return s.convert(v)
	case ir.IntCompare, ir.FloatCompare:
		return s.comparison(v)
	}
	return s.direct(vectorOps[v.Op], v)
}

func (s *selector) signExtend(x variable, bytes int) variable {
	return s.op(shift(&sshr, ir.I32, 32-8*bytes), s.op(shift(&shl, ir.I32, 32-8*bytes), x))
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

func (s *selector) multiplyAdd(v *ir.Value) variable {
	a, b, _, negated, _ := factors(v)
	if x, scalar := byElement(a, b); scalar != nil {
		return s.into(fmlaBy[negated].of(v.Type), s.Use(v.Args[2]), s.Use(x), s.Use(scalar))
	}
	return s.into(fmla[negated].of(v.Type), s.Use(v.Args[2]), s.Use(a), s.Use(b))
}

// minMax selects, since the instructions for floats treat NaN and the zeros otherwise and there are none for I64.
func (s *selector) minMax(v *ir.Value) variable {
	a, b, less := s.Use(v.Args[0]), s.Use(v.Args[1]), ir.OpFLt
	if v.Type == ir.I64 {
		less = [...]ir.Op{ir.OpLtS, ir.OpLtU}[(v.Op-ir.OpMinS)%2]
	}
	if v.Op == ir.OpFMax || v.Op == ir.OpMaxS || v.Op == ir.OpMaxU {
		return s.blend(s.op(greater[less].of(v.Type), a, b), a, b)
	}
	return s.blend(s.op(greater[less].of(v.Type), b, a), a, b)
}

func (s *selector) shift(v *ir.Value) variable {
	t, x, last := v.Type, s.Use(v.Args[0]), isel.LastShift(v.Type)
	if n, known := isel.ConstantOf(v.Args[1]); known {
		switch n := int(n & last); {
		case n == 0:
			return x
		case v.Op == ir.OpRotl:
			return s.into(shift(&sri, t, int(last)+1-n), s.op(shift(&shl, t, n), x), x)
		default:
			return s.op(shift([...]*opcode{&shl, &sshr, &ushr}[v.Op-ir.OpShl], t, n), x)
		}
	}
	count := s.Use(v.Args[1])
	if !isel.AtMost(v.Args[1], last) {
		count = s.op(vand.plain(), count, s.each(t, last))
	}
	// A negative count shifts to the right.
	switch v.Op {
	case ir.OpShl:
		return s.op(ushl.of(t), x, count)
	case ir.OpRotl:
		rest := s.op(vectorOps[ir.OpSub].of(t), count, s.each(t, last+1))
		return s.op(vorr.plain(), s.op(ushl.of(t), x, count), s.op(ushl.of(t), x, rest))
	}
	return s.op([...]*opcode{&sshl, &ushl}[v.Op-ir.OpShrS].of(t), x, s.op(vneg.of(t), count))
}

// isHalf reports whether v is two 32-bit lanes.
func isHalf(v *ir.Value) bool { return v.Type != ir.Bool && int(v.Lanes)*v.Type.Bytes() < vectorBytes }

func (s *selector) comparison(v *ir.Value) variable {
	a, b := v.Args[0], v.Args[1]
	mask := s.op(greater[v.Op].of(a.Type), s.Use(b), s.Use(a))
	if v.Op == ir.OpNe || v.Op == ir.OpFNe {
		mask = s.op(vnot.plain(), mask)
	}
	if isHalf(a) {
		return s.op(zip[0].plain(), mask, mask)
	}
	return mask
}

// widen applies an instruction that takes one half of a vector.
func (s *selector) widen(op *[2]opcode, half *ir.Value) variable {
	if half.Op == ir.OpHalf {
		return s.op(op[half.Imm].plain(), s.Use(half.Args[0]))
	}
	return s.op(op[0].plain(), s.Use(half))
}

func (s *selector) convert(v *ir.Value) variable {
	t, x := v.Type, v.Args[0]
	switch v.Op {
	case ir.OpSExt:
		return s.widen(&sxtl32, x)
	case ir.OpZExt:
		return s.widen(&uxtl32, x)
	case ir.OpTrunc:
		return s.direct(&xtn32, v)
	case ir.OpFToS:
		return s.truncate(t, x)
	case ir.OpHalfToFloat:
		return s.op(fcvtlH.plain(), s.direct(&xtn16, v))
	case ir.OpFloatToHalf:
		return s.op(uxtl16[0].plain(), s.direct(&fcvtnH, v))
	case ir.OpFConvert:
		if t == ir.F64 {
			return s.widen(&fcvtl, x)
		}
		return s.direct(&fcvtn, v)
	}
	op, extend := &vscvtf, &sxtl32
	if v.Op == ir.OpUToF {
		op, extend = &vucvtf, &uxtl32
	}
	if t.Bytes() > x.Type.Bytes() {
		return s.op(op.of(t), s.widen(extend, x))
	}
	return s.direct(op, v)
}

// truncate handles OpFToS. The instruction saturates and takes NaN to zero, so those lanes are replaced.
func (s *selector) truncate(to ir.Type, float *ir.Value) variable {
	var x variable
	from := float.Type
	if to.Bytes() > from.Bytes() {
		x, from = s.widen(&fcvtl, float), ir.F64
	} else {
		x = s.Use(float)
	}
	fits := s.op(facgt.of(from), s.each(from, ir.FloatBits(from, float64(to.SignBit()))), x)
	n := s.blend(fits, s.op(vfcvtzs.of(from), x), s.each(from, to.SignBit()))
	if to.Bytes() < from.Bytes() {
		return s.op(xtn32.plain(), n)
	}
	return n
}

func (s *selector) blend(mask, then, otherwise variable) variable {
	needs := s.add(instr{expand: (*emitter).blend}, toVector, otherwise, then, mask)
	needs.Tie = 0b111
	return needs.Def
}

// conditional handles OpSelect.
func (s *selector) conditional(v *ir.Value) variable {
	cond, then, otherwise := v.Args[0], v.Args[1], v.Args[2]
	if v.Lanes == 0 {
		op := [...]*opcode{&csel, &fcsel}[bit(v.Type.IsFloat())]
		return s.op(op.of(v.Type).when(s.flags(cond)), s.Use(then), s.Use(otherwise))
	}
	cond, negated := isel.Strip(cond, ir.OpNot)
	if negated {
		then, otherwise = otherwise, then
	}
	mask := s.Use(cond)
	if cond.Lanes == 0 {
		mask = s.splat(cond)
	} else if isHalf(v) {
		mask = s.op(xtn32.plain(), mask)
	}
	switch {
	case isel.IsZero(otherwise):
		return s.op(vand.plain(), s.Use(then), mask)
	case isel.IsZero(then):
		return s.op(vbic.plain(), s.Use(otherwise), mask)
	}
	return s.blend(mask, s.Use(then), s.Use(otherwise))
}
