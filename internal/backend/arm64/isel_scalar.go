package arm64

import (
	"github.com/kiln/kiln/internal/backend/isel"
	"github.com/kiln/kiln/internal/ir"
)

// scalar handles arithmetic, comparisons and conversions of scalars. A Bool is 0 or 1.
func (s *selector) scalar(v *ir.Value) variable {
	if op := single(scalarOps[:], v.Op); op != nil {
		return s.direct(op, v)
	}
	t, a := v.Type, v.Args[0]
	switch v.Op {
	case ir.OpAdd, ir.OpSub:
		return s.sum(v)
	case ir.OpMulHiS, ir.OpMulHiU:
		if t == ir.I64 {
			return s.direct([...]*opcode{&smulh, &umulh}[v.Op-ir.OpMulHiS], v)
		}
		return s.op(lsr.of(ir.I64).with(32, 32<<16), s.direct([...]*opcode{&smull, &umull}[v.Op-ir.OpMulHiS], v))
	case ir.OpRemS, ir.OpRemU:
		return s.op(msub.of(t), s.direct([...]*opcode{&sdiv, &udiv}[v.Op-ir.OpRemS], v), s.Use(v.Args[1]), s.Use(a))
	case ir.OpAnd:
		return s.logic(&and, &andImm, v)
	case ir.OpOr:
		return s.logic(&orr, &orrImm, v)
	case ir.OpXor:
		return s.logic(&eor, &eorImm, v)
	case ir.OpNot:
		if t == ir.Bool {
			return s.setBool(s.flags(a).not())
		}
		return s.op(mvn.of(t), 0, s.Use(a))
	case ir.OpShl, ir.OpShrS, ir.OpShrU, ir.OpRotl:
		return s.scalarShift(v)
	case ir.OpMinS, ir.OpMinU, ir.OpMaxS, ir.OpMaxU:
		x, y := s.Use(a), s.Use(v.Args[1])
		s.op(cmp.of(t), x, y)
		return s.op(csel.of(t).when([...]condition{lt, lo, gt, hi}[v.Op-ir.OpMinS]), x, y)
	case ir.OpFMin, ir.OpFMax:
		x, y := s.Use(a), s.Use(v.Args[1])
		s.op(fcmp.of(t), x, y)
		return s.op(fcsel.of(t).when([...]condition{mi, gt}[v.Op-ir.OpFMin]), x, y)
	case ir.OpAbs:
		s.op(cmpImm.of(t), s.Use(a))
		return s.op(csneg.of(t).when(ge), s.Use(a), s.Use(a))
	case ir.OpPopcount:
		return s.op(fmovOut.plain(), s.op(addv8.plain(), s.op(cnt.plain(), s.direct(&fmovIn, v))))
	case ir.OpFma:
		x, y, addend, product, negated := factors(v)
		return s.op(fmadd[product+2*negated].of(t), s.Use(x), s.Use(y), s.Use(addend))
	}
	if v.Op.Info().Class == ir.Conversion {
		return s.convertScalar(v)
	}
	return s.setBool(s.compare(v))
}

func (s *selector) setBool(c condition) variable { return s.op(csetNot.plain().when(c.not())) }

func (s *selector) sum(v *ir.Value) variable {
	t := v.Type
	a, b := isel.ConstantLast(v)
	if b.IsConst() {
		op, opposite := &addImm, &subImm
		if v.Op == ir.OpSub {
			op, opposite = opposite, op
		}
		if f, ok := arithmeticImmediate(op, opposite, t, b.Int()); ok {
			return s.op(f, s.Use(a))
		}
	}
	if v.Op == ir.OpSub {
		return s.direct(&sub, v)
	}
	if s.Is(a, ir.OpMul) || s.Is(a, ir.OpShl) && b.Op != ir.OpShl {
		a, b = b, a
	}
	count := uint64(0)
	if s.Is(b, ir.OpShl) && b.Args[1].IsConst() {
		b, count = b.Args[0], b.Args[1].Imm&isel.LastShift(t)
	}
	switch {
	case count == 0 && s.Is(b, ir.OpMul):
		return s.op(madd.of(t), s.Use(b.Args[0]), s.Use(b.Args[1]), s.Use(a))
	case count <= 4 && (b.Op == ir.OpSExt || b.Op == ir.OpZExt):
		op := [...]*opcode{&addSXTW, &addUXTW}[b.Op-ir.OpSExt]
		return s.op(op.plain().with(int64(count), uint32(count)<<10), s.Use(a), s.Use(b.Args[0]))
	case count == 0:
		return s.op(add.of(t), s.Use(a), s.Use(b))
	}
	return s.op(addLSL.of(t).with(int64(count), uint32(count)<<10), s.Use(a), s.Use(b))
}

func (s *selector) logic(op, withImmediate *opcode, v *ir.Value) variable {
	if a, b := isel.ConstantLast(v); b.IsConst() && v.Type != ir.Bool {
		if f, ok := logicalImmediate(withImmediate, v.Type, b.Imm); ok {
			return s.op(f, s.Use(a))
		}
	}
	return s.direct(op, v)
}

func (s *selector) scalarShift(v *ir.Value) variable {
	t, x, count, last := v.Type, s.Use(v.Args[0]), v.Args[1], isel.LastShift(v.Type)
	switch n := count.Imm & last; {
	case !count.IsConst() && v.Op == ir.OpRotl:
		return s.op(rorv.of(t), x, s.op(neg.of(t), 0, s.Use(count)))
	case !count.IsConst():
		return s.direct([...]*opcode{&lslv, &asrv, &lsrv}[v.Op-ir.OpShl], v)
	case v.Op == ir.OpRotl:
		return s.op(extr.of(t).with(int64(-n&last), uint32(-n&last)<<10), x, x)
	case v.Op == ir.OpShl:
		return s.op(lsl.of(t).with(int64(n), uint32(-n&last)<<16|uint32(last-n)<<10), x)
	default:
		return s.op([...]*opcode{&asr, &lsr}[v.Op-ir.OpShrS].of(t).with(int64(n), uint32(n)<<16), x)
	}
}

func (s *selector) convertScalar(v *ir.Value) variable {
	from, x := v.Args[0].Type, s.Use(v.Args[0])
	switch v.Op {
	case ir.OpZExt:
		return s.op(mov.plain(), 0, x)
	case ir.OpSToF:
		return s.direct(&scvtf[from.Bytes()/8], v)
	case ir.OpUToF:
		return s.direct(&ucvtf[from.Bytes()/8], v)
	case ir.OpFToS:
		// The instruction saturates, and takes NaN to zero.
		limit := s.Splat(uint8(from.Bytes()), from, ir.FloatBits(from, float64(v.Type.SignBit())))
		s.op(fcmp.of(from), x, limit)
		return s.op(csel.of(v.Type).when(mi), s.op(fcvtzs[v.Type.Bytes()/8].of(from), x), s.Integer(v.Type.SignBit()))
	case ir.OpFConvert:
		return s.op([...]*opcode{&fcvtUp, &fcvtDown}[from.Bytes()/8].plain(), x)
	case ir.OpHalfToFloat:
		return s.op(fcvtFromH.plain(), s.op(fmovIn.plain(), x))
	case ir.OpFloatToHalf:
		return s.op(fmovOut.plain(), s.op(fcvtToH.plain(), x))
	}
	return s.direct([...]*opcode{&fmovOut, &fmovIn}[bit(v.Type.IsFloat())], v)
}

func setsFlags(v *ir.Value) bool {
	class := v.Op.Info().Class
	return class == ir.IntCompare || class == ir.FloatCompare || v.Op == ir.OpAny || v.Op == ir.OpAll
}

// flags sets the flags from a scalar Bool, and returns the condition under which it is true.
func (s *selector) flags(v *ir.Value) condition {
	c := ne
	negated := s.Test(v, func(inner *ir.Value, near bool) {
		if near && setsFlags(inner) {
			c = s.compare(inner)
		} else {
			s.op(cmpImm.plain(), s.Use(inner))
		}
	})
	return c ^ condition(bit(negated))
}

// Branch makes a comparison with zero part of the jump.
func (s *selector) Branch(b *ir.Block) {
	c := s.flags(b.Cond)
	last := &s.instrs[len(s.instrs)-1]
	s.branches[b.ID] = branch{cond: c, onZero: last.op == &cmpImm && last.i == 0 && c <= ne, wide: last.wide}
	if s.branches[b.ID].onZero {
		last.expand, last.i = (*emitter).noteZeroTest, int64(b.ID)
	}
}

// compare sets the flags by working out v.
func (s *selector) compare(v *ir.Value) condition {
	if v.Op == ir.OpAny || v.Op == ir.OpAll {
		return s.testMask(v.Args[0], v.Op == ir.OpAll)
	}
	a, b := v.Args[0], v.Args[1]
	if a.Type.IsFloat() {
		s.op(fcmp.of(a.Type), s.Use(a), s.Use(b))
		return [...]condition{eq, ne, mi, ls}[v.Op-ir.OpFEq]
	}
	c := [...]condition{eq, ne, lt, le, lo, ls}[v.Op-ir.OpEq]
	if a.IsConst() {
		a, b, c = b, a, [...]condition{eq, ne, gt, ge, hi, hs}[v.Op-ir.OpEq]
	}
	if f, ok := arithmeticImmediate(&cmpImm, &cmnImm, a.Type, b.Int()); ok && b.IsConst() {
		s.op(f, s.Use(a))
	} else {
		s.op(cmp.of(a.Type), s.Use(a), s.Use(b))
	}
	return c
}

// testMask folds a mask into 64 bits and compares those.
func (s *selector) testMask(mask *ir.Value, all bool) condition {
	inner, negated := isel.Strip(mask, ir.OpNot)
	fold, test, c := &umaxp, cmpImm.of(ir.I64), ne
	if all != negated {
		fold, test, c = &uminp, cmnImm.of(ir.I64).with(1, 1<<10), eq
	}
	s.op(test, s.op(fmovOut.of(ir.I64), s.op(fold.plain(), s.Use(inner), s.Use(inner))))
	return c ^ condition(bit(negated))
}
