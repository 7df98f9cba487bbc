package arm64

import (
	"github.com/kiln/kiln/internal/backend/isel"
	"github.com/kiln/kiln/internal/ir"
)

// scalar lowers arithmetic, comparisons and conversions of scalars. A Bool is 0 or 1.
func (l *lowering) scalar(v *ir.Value) variable {
	if op := single(scalarOps[:], v.Op); op != nil {
		return l.direct(op, v)
	}
	t, a := v.Type, v.Args[0]
	switch v.Op {
	case ir.OpAdd, ir.OpSub:
		return l.sum(v)
	case ir.OpMulHiS, ir.OpMulHiU:
		if t == ir.I64 {
			return l.direct([...]*opcode{&smulh, &umulh}[v.Op-ir.OpMulHiS], v)
		}
		return l.op(lsr.of(ir.I64).with(32, 32<<16), l.direct([...]*opcode{&smull, &umull}[v.Op-ir.OpMulHiS], v))
	case ir.OpRemS, ir.OpRemU:
		return l.op(msub.of(t), l.direct([...]*opcode{&sdiv, &udiv}[v.Op-ir.OpRemS], v), l.Use(v.Args[1]), l.Use(a))
	case ir.OpAnd:
		return l.logic(&and, &andImm, v)
	case ir.OpOr:
		return l.logic(&orr, &orrImm, v)
	case ir.OpXor:
		return l.logic(&eor, &eorImm, v)
	case ir.OpNot:
		if t == ir.Bool {
			return l.setBool(l.flags(a).not())
		}
		return l.op(mvn.of(t), 0, l.Use(a))
	case ir.OpShl, ir.OpShrS, ir.OpShrU, ir.OpRotl:
		return l.scalarShift(v)
	case ir.OpMinS, ir.OpMinU, ir.OpMaxS, ir.OpMaxU:
		x, y := l.Use(a), l.Use(v.Args[1])
		l.op(cmp.of(t), x, y)
		return l.op(csel.of(t).when([...]condition{lt, lo, gt, hi}[v.Op-ir.OpMinS]), x, y)
	case ir.OpFMin, ir.OpFMax:
		x, y := l.Use(a), l.Use(v.Args[1])
		l.op(fcmp.of(t), x, y)
		return l.op(fcsel.of(t).when([...]condition{mi, gt}[v.Op-ir.OpFMin]), x, y)
	case ir.OpAbs:
		l.op(cmpImm.of(t), l.Use(a))
		return l.op(csneg.of(t).when(ge), l.Use(a), l.Use(a))
	case ir.OpPopcount:
		return l.op(fmovOut.plain(), l.op(addv8.plain(), l.op(cnt.plain(), l.direct(&fmovIn, v))))
	case ir.OpFma:
		x, y, addend, product, negated := factors(v)
		return l.op(fmadd[product+2*negated].of(t), l.Use(x), l.Use(y), l.Use(addend))
	}
	if v.Op.Info().Class == ir.Conversion {
		return l.convertScalar(v)
	}
	return l.setBool(l.compare(v))
}

func (l *lowering) setBool(c condition) variable { return l.op(csetNot.plain().when(c.not())) }

func (l *lowering) sum(v *ir.Value) variable {
	t := v.Type
	a, b := isel.ConstantLast(v)
	if b.IsConst() {
		op, opposite := &addImm, &subImm
		if v.Op == ir.OpSub {
			op, opposite = opposite, op
		}
		if f, ok := arithmeticImmediate(op, opposite, t, b.Int()); ok {
			return l.op(f, l.Use(a))
		}
	}
	if v.Op == ir.OpSub {
		return l.direct(&sub, v)
	}
	if l.Is(a, ir.OpMul) || l.Is(a, ir.OpShl) && b.Op != ir.OpShl {
		a, b = b, a
	}
	count := uint64(0)
	if l.Is(b, ir.OpShl) && b.Args[1].IsConst() {
		b, count = b.Args[0], b.Args[1].Imm&isel.LastShift(t)
	}
	switch {
	case count == 0 && l.Is(b, ir.OpMul):
		return l.op(madd.of(t), l.Use(b.Args[0]), l.Use(b.Args[1]), l.Use(a))
	case count <= 4 && (b.Op == ir.OpSExt || b.Op == ir.OpZExt):
		op := [...]*opcode{&addSXTW, &addUXTW}[b.Op-ir.OpSExt]
		return l.op(op.plain().with(int64(count), uint32(count)<<10), l.Use(a), l.Use(b.Args[0]))
	case count == 0:
		return l.op(add.of(t), l.Use(a), l.Use(b))
	}
	return l.op(addLSL.of(t).with(int64(count), uint32(count)<<10), l.Use(a), l.Use(b))
}

func (l *lowering) logic(op, withImmediate *opcode, v *ir.Value) variable {
	if a, b := isel.ConstantLast(v); b.IsConst() && v.Type != ir.Bool {
		if f, ok := logicalImmediate(withImmediate, v.Type, b.Imm); ok {
			return l.op(f, l.Use(a))
		}
	}
	return l.direct(op, v)
}

func (l *lowering) scalarShift(v *ir.Value) variable {
	t, x, count, last := v.Type, l.Use(v.Args[0]), v.Args[1], isel.LastShift(v.Type)
	switch n := count.Imm & last; {
	case !count.IsConst() && v.Op == ir.OpRotl:
		return l.op(rorv.of(t), x, l.op(neg.of(t), 0, l.Use(count)))
	case !count.IsConst():
		return l.direct([...]*opcode{&lslv, &asrv, &lsrv}[v.Op-ir.OpShl], v)
	case v.Op == ir.OpRotl:
		return l.op(extr.of(t).with(int64(-n&last), uint32(-n&last)<<10), x, x)
	case v.Op == ir.OpShl:
		return l.op(lsl.of(t).with(int64(n), uint32(-n&last)<<16|uint32(last-n)<<10), x)
	default:
		return l.op([...]*opcode{&asr, &lsr}[v.Op-ir.OpShrS].of(t).with(int64(n), uint32(n)<<16), x)
	}
}

func (l *lowering) convertScalar(v *ir.Value) variable {
	from, x := v.Args[0].Type, l.Use(v.Args[0])
	switch v.Op {
	case ir.OpZExt:
		return l.op(mov.plain(), 0, x)
	case ir.OpSToF:
		return l.direct(&scvtf[from.Bytes()/8], v)
	case ir.OpUToF:
		return l.direct(&ucvtf[from.Bytes()/8], v)
	case ir.OpFToS:
		// The instruction saturates, and takes NaN to zero.
		limit := l.Each(uint8(from.Bytes()), from, ir.FloatBits(from, float64(v.Type.SignBit())))
		l.op(fcmp.of(from), x, limit)
		return l.op(csel.of(v.Type).when(mi), l.op(fcvtzs[v.Type.Bytes()/8].of(from), x), l.Integer(v.Type.SignBit()))
	case ir.OpFConvert:
		return l.op([...]*opcode{&fcvtUp, &fcvtDown}[from.Bytes()/8].plain(), x)
	case ir.OpHalfToFloat:
		return l.op(fcvtFromH.plain(), l.op(fmovIn.plain(), x))
	case ir.OpFloatToHalf:
		return l.op(fmovOut.plain(), l.op(fcvtToH.plain(), x))
	}
	return l.direct([...]*opcode{&fmovOut, &fmovIn}[bit(v.Type.IsFloat())], v)
}

func setsFlags(v *ir.Value) bool {
	class := v.Op.Info().Class
	return class == ir.IntCompare || class == ir.FloatCompare || v.Op == ir.OpAny || v.Op == ir.OpAll
}

// flags sets the flags from a scalar Bool, and returns the condition under which it is true.
func (l *lowering) flags(v *ir.Value) condition {
	c := ne
	negated := l.Test(v, func(inner *ir.Value, near bool) {
		if near && setsFlags(inner) {
			c = l.compare(inner)
		} else {
			l.op(cmpImm.plain(), l.Use(inner))
		}
	})
	return c ^ condition(bit(negated))
}

// Branch makes a comparison with zero part of the jump.
func (l *lowering) Branch(b *ir.Block) {
	c := l.flags(b.Cond)
	last := &l.instrs[len(l.instrs)-1]
	l.branches[b.ID] = branch{cond: c, onZero: last.op == &cmpImm && last.i == 0 && c <= ne, wide: last.wide}
	if l.branches[b.ID].onZero {
		last.expand, last.i = (*emitter).noteZeroTest, int64(b.ID)
	}
}

// compare sets the flags by working out v.
func (l *lowering) compare(v *ir.Value) condition {
	if v.Op == ir.OpAny || v.Op == ir.OpAll {
		return l.testMask(v.Args[0], v.Op == ir.OpAll)
	}
	a, b := v.Args[0], v.Args[1]
	if a.Type.IsFloat() {
		l.op(fcmp.of(a.Type), l.Use(a), l.Use(b))
		return [...]condition{eq, ne, mi, ls}[v.Op-ir.OpFEq]
	}
	c := [...]condition{eq, ne, lt, le, lo, ls}[v.Op-ir.OpEq]
	if a.IsConst() {
		a, b, c = b, a, [...]condition{eq, ne, gt, ge, hi, hs}[v.Op-ir.OpEq]
	}
	if f, ok := arithmeticImmediate(&cmpImm, &cmnImm, a.Type, b.Int()); ok && b.IsConst() {
		l.op(f, l.Use(a))
	} else {
		l.op(cmp.of(a.Type), l.Use(a), l.Use(b))
	}
	return c
}

// testMask folds a mask into 64 bits and compares those.
func (l *lowering) testMask(mask *ir.Value, all bool) condition {
	inner, negated := isel.Strip(mask, ir.OpNot)
	fold, test, c := &umaxp, cmpImm.of(ir.I64), ne
	if all != negated {
		fold, test, c = &uminp, cmnImm.of(ir.I64).with(1, 1<<10), eq
	}
	l.op(test, l.op(fmovOut.of(ir.I64), l.op(fold.plain(), l.Use(inner), l.Use(inner))))
	return c ^ condition(bit(negated))
}
