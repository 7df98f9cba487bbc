package opencl

// Operations on single numbers. Each folds when its arguments are constants.
// A narrow integer lives extended in an I32, and a half in an F32 that holds a half's value.

import (
	"math/bits"

	"github.com/kiln/kiln/internal/ir"
)

func log2(n int64) int64 { return int64(bits.TrailingZeros64(uint64(n))) }

func (l *lowerer) op(op ir.Op, args ...*ir.Value) *ir.Value {
	return l.conversion(op, ir.ResultType(op, args), args...)
}

// conversion is op with the result's type given.
func (l *lowerer) conversion(op ir.Op, t ir.Type, args ...*ir.Value) *ir.Value {
	var known [3]uint64
	for i, arg := range args {
		if !arg.IsConst() {
			return l.Emit(op, t, args...)
		}
		known[i] = arg.Imm
	}
	if op >= ir.OpDivS && op <= ir.OpRemU && known[1] == 0 {
		return l.Emit(op, t, args...) // left for the checks to find
	}
	return l.Const(t, ir.Eval(op, t, args[0].Type, known[0], known[1], known[2]))
}

func (l *lowerer) choose(condition, then, otherwise *ir.Value) *ir.Value {
	switch {
	case !condition.IsConst():
		return l.Op(ir.OpSelect, condition, then, otherwise)
	case condition.Imm != 0:
		return then
	}
	return otherwise
}

// fromTruth turns a Bool into 1 or 0, or into -1 or 0 for a component of the vector type t.
func (l *lowerer) fromTruth(condition *ir.Value, t *ctype) *ir.Value {
	yes := l.Int(t.valueType(), 1)
	if t.isVector() {
		yes = l.normalize(l.Int(t.valueType(), -1), t.elem)
	}
	return l.choose(condition, yes, l.Int(t.valueType(), 0))
}

// truthBehind returns the Bool that fromTruth made v from, or nil.
func truthBehind(v *ir.Value) *ir.Value {
	if v.Op == ir.OpSelect && v.Type.IsInt() && v.Args[1].IsConst() && v.Args[1].Imm != 0 && v.Args[2].IsConst() && v.Args[2].Imm == 0 {
		return v.Args[0]
	}
	return nil
}

func (l *lowerer) truth(v *ir.Value) *ir.Value {
	if condition := truthBehind(v); condition != nil {
		return condition
	}
	if v.Type.IsFloat() {
		return l.op(ir.OpFNe, v, l.Const(v.Type, 0))
	}
	if v.Type == ir.Ptr {
		v = l.pointerBits(v)
	}
	return l.op(ir.OpNe, v, l.Const(v.Type, 0))
}

// topBit tests the highest bit of an integer of type t.
func (l *lowerer) topBit(v *ir.Value, t *ctype) *ir.Value {
	if condition := truthBehind(v); condition != nil && v.Args[1].Int() == -1 {
		return condition
	}
	return l.op(ir.OpLtS, l.convertNumber(v, t, integerOfSize(t.size(), true)), l.Const(v.Type, 0))
}

func (l *lowerer) pointerBits(pointer *ir.Value) *ir.Value {
	if l.linker == nil || pointer.IsConst() {
		if base, offset := splitAddress(pointer); base.IsConst() {
			return l.Int(ir.I64, offset)
		}
	}
	return l.Emit(ir.OpPtrToInt, ir.I64, pointer)
}

func (l *lowerer) pointerFromBits(v *ir.Value) *ir.Value {
	if v.IsConst() && (v.Imm == 0 || l.linker == nil) {
		return l.offset(l.Const(ir.Ptr, 0), v.Int())
	}
	return l.Emit(ir.OpIntToPtr, ir.Ptr, v)
}

// normalize brings a result back within a narrow type.
func (l *lowerer) normalize(v *ir.Value, t *ctype) *ir.Value {
	switch t.kind {
	case kindChar:
		return l.op(ir.OpSExt8, v)
	case kindShort:
		return l.op(ir.OpSExt16, v)
	case kindUchar, kindUshort:
		return l.op(ir.OpAnd, v, l.Int(ir.I32, 1<<(8*t.size())-1))
	case kindHalf:
		return l.fromBits(l.toBits(v, t), t)
	}
	return v
}

// toBits gives a number as an integer. For a narrow type, only the low bits count.
func (l *lowerer) toBits(v *ir.Value, t *ctype) *ir.Value {
	switch t.kind {
	case kindHalf:
		if v.Op == ir.OpHalfToFloat { // the trip through a float would quiet a signalling NaN that is only being moved
			return v.Args[0]
		}
		return l.conversion(ir.OpFloatToHalf, ir.I32, v)
	case kindFloat:
		return l.conversion(ir.OpBitcast, ir.I32, v)
	case kindDouble:
		return l.conversion(ir.OpBitcast, ir.I64, v)
	}
	return v
}

// fromBits is the reverse of toBits.
func (l *lowerer) fromBits(v *ir.Value, t *ctype) *ir.Value {
	switch t.kind {
	case kindHalf:
		return l.conversion(ir.OpHalfToFloat, ir.F32, v)
	case kindFloat, kindDouble:
		return l.conversion(ir.OpBitcast, t.valueType(), v)
	}
	return l.normalize(v, t)
}

func bySign(t *ctype, signed, unsigned ir.Op) ir.Op {
	if t.isSigned() {
		return signed
	}
	return unsigned
}

func (l *lowerer) convertNumber(v *ir.Value, from, to *ctype) *ir.Value {
	target := to.valueType()
	switch {
	case from.kind == to.kind:
		return v
	case from.isFloat() && to.isFloat():
		if from.kind == kindDouble && to.kind == kindHalf {
			v = l.roundToOdd(v)
		} else if v.Type != target {
			v = l.conversion(ir.OpFConvert, target, v)
		}
	case from.isFloat():
		v = l.conversion(bySign(promoted(to), ir.OpFToS, ir.OpFToU), target, v)
	case to.isFloat():
		v = l.conversion(bySign(promoted(from), ir.OpSToF, ir.OpUToF), target, v)
	case v.Type == ir.I32 && target == ir.I64:
		v = l.conversion(bySign(from, ir.OpSExt, ir.OpZExt), target, v)
	case v.Type == ir.I64 && target == ir.I32:
		v = l.conversion(ir.OpTrunc, target, v)
	case from.kind == kindBool, from.size() < to.size() && (to.isSigned() || !from.isSigned()):
		return v
	}
	return l.normalize(v, to)
}

// roundToOdd narrows a double to a float that rounds to the same half as the double does.
func (l *lowerer) roundToOdd(v *ir.Value) *ir.Value {
	const dropped = 1<<29 - 1 // the bits of a double's fraction that a float lacks
	word, mask := l.toBits(v, typeDouble), l.Int(ir.I64, dropped)
	sticky := l.op(ir.OpAdd, l.op(ir.OpAnd, word, mask), mask)
	word = l.op(ir.OpAnd, l.op(ir.OpOr, word, sticky), l.Int(ir.I64, ^dropped))
	return l.conversion(ir.OpFConvert, ir.F32, l.fromBits(word, typeDouble))
}

func (l *lowerer) negate(operator operator, t *ctype, x *ir.Value) *ir.Value {
	switch {
	case t.isFloat():
		return l.op(ir.OpFNeg, x)
	case operator == opComplement:
		return l.normalize(l.op(ir.OpNot, x), t)
	}
	return l.normalize(l.op(ir.OpSub, l.Const(x.Type, 0), x), t)
}

func (l *lowerer) arithmetic(operator operator, t *ctype, x, y *ir.Value, fusable bool) *ir.Value {
	if t.isFloat() {
		v := l.op([...]ir.Op{opAdd: ir.OpFAdd, opSub: ir.OpFSub, opMul: ir.OpFMul, opDiv: ir.OpFDiv}[operator], x, y)
		if fusable && operator != opDiv && t.kind != kindHalf && !v.IsConst() {
			v.Flags |= ir.Fusable
		}
		return l.normalize(v, t)
	}
	if (operator == opShl || operator == opShr) && t.size() < 4 {
		y = l.op(ir.OpAnd, y, l.Int(ir.I32, 8*t.size()-1))
	}
	switch operator {
	case opAnd:
		return l.op(ir.OpAnd, x, y)
	case opOr:
		return l.op(ir.OpOr, x, y)
	case opXor:
		return l.op(ir.OpXor, x, y)
	case opShr:
		return l.op(bySign(t, ir.OpShrS, ir.OpShrU), x, y)
	case opRem:
		return l.op(bySign(t, ir.OpRemS, ir.OpRemU), x, y)
	case opDiv:
		return l.normalize(l.op(bySign(t, ir.OpDivS, ir.OpDivU), x, y), t)
	}
	return l.normalize(l.op([...]ir.Op{opAdd: ir.OpAdd, opSub: ir.OpSub, opMul: ir.OpMul, opShl: ir.OpShl}[operator], x, y), t)
}

// compare gives the Bool for a comparison, or for a logical operator on components.
func (l *lowerer) compare(operator operator, t *ctype, x, y *ir.Value) *ir.Value {
	switch operator {
	case opNot:
		return l.op(ir.OpNot, l.truth(x))
	case opAndAlso:
		return l.op(ir.OpAnd, l.truth(x), l.truth(y))
	case opOrElse:
		return l.op(ir.OpOr, l.truth(x), l.truth(y))
	case opGt:
		operator, x, y = opLt, y, x
	case opGe:
		operator, x, y = opLe, y, x
	}
	ops := [...]ir.Op{ir.OpEq, ir.OpNe, bySign(t, ir.OpLtS, ir.OpLtU), bySign(t, ir.OpLeS, ir.OpLeU)}
	if t.isFloat() {
		ops = [...]ir.Op{ir.OpFEq, ir.OpFNe, ir.OpFLt, ir.OpFLe}
	}
	return l.op(ops[operator-opEq], x, y)
}

// bitcast regroups the bytes of a number or vector. The unused fourth component of a 3-vector is zero.
func (l *lowerer) bitcast(values []*ir.Value, from, to *ctype) []*ir.Value {
	in, out := from.component(), to.component()
	inWord, outWord := integerOfSize(in.size(), false), integerOfSize(out.size(), false)
	word := func(i int) *ir.Value {
		if i >= len(values) {
			return l.Const(inWord.valueType(), 0)
		}
		return l.toBits(values[i], in)
	}
	results := l.values(to.width())
	for i := range results {
		var v *ir.Value
		if parts := int(in.size() / out.size()); parts > 0 {
			v = l.shifted(ir.OpShrU, word(i/parts), int64(i%parts)*out.size())
			if v.Type != outWord.valueType() {
				v = l.conversion(ir.OpTrunc, ir.I32, v)
			}
		}
		parts := int(out.size() / in.size())
		for j := 0; j < parts && parts > 1; j++ {
			part := word(i*parts + j)
			if in.isSigned() {
				part = l.normalize(part, inWord)
			}
			if part = l.shifted(ir.OpShl, l.convertNumber(part, inWord, outWord), int64(j)*in.size()); j > 0 {
				part = l.op(ir.OpOr, v, part)
			}
			v = part
		}
		results[i] = l.fromBits(v, out)
	}
	return results
}

func (l *lowerer) shifted(op ir.Op, v *ir.Value, bytes int64) *ir.Value {
	if bytes == 0 {
		return v
	}
	return l.op(op, v, l.Int(v.Type, 8*bytes))
}
