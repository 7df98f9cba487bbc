package irgen

// Operations on single numbers. Each folds when its arguments are constants.
// A narrow integer lives extended in an I32. So do a half's bits, since a signalling NaN would not survive in a float.

import (
	"math/bits"

	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
)

func log2(n int64) int64 { return int64(bits.TrailingZeros64(uint64(n))) }

func (b *builder) op(op ir.Op, args ...*ir.Value) *ir.Value {
	return b.conversion(op, ir.ResultType(op, args), args...)
}

// conversion is op with the result's type given.
func (b *builder) conversion(op ir.Op, t ir.Type, args ...*ir.Value) *ir.Value {
	var known [3]uint64
	for i, arg := range args {
		if !arg.IsConst() {
			return b.Emit(op, t, args...)
		}
		known[i] = arg.Imm
	}
	if op >= ir.OpDivS && op <= ir.OpRemU && known[1] == 0 {
		return b.Emit(op, t, args...) // left for the checks to find
	}
	return b.Const(t, ir.Eval(op, t, args[0].Type, known[0], known[1], known[2]))
}

func (b *builder) selectValue(condition, then, otherwise *ir.Value) *ir.Value {
	switch {
	case !condition.IsConst():
		return b.Op(ir.OpSelect, condition, then, otherwise)
	case condition.Imm != 0:
		return then
	}
	return otherwise
}

// fromTruth turns a Bool into 1 or 0, or into -1 or 0 for a component of the vector type t.
func (b *builder) fromTruth(condition *ir.Value, t *types.Type) *ir.Value {
	yes := b.Int(t.ValueType(), 1)
	if t.IsVector() {
		yes = b.normalize(b.Int(t.ValueType(), -1), t.Elem)
	}
	return b.selectValue(condition, yes, b.Int(t.ValueType(), 0))
}

// truthBehind returns the Bool that fromTruth made v from, or nil.
func truthBehind(v *ir.Value) *ir.Value {
	if v.Op == ir.OpSelect && v.Type.IsInt() && v.Args[1].IsConst() && v.Args[1].Imm != 0 && v.Args[2].IsConst() &&
		v.Args[2].Imm == 0 {
		return v.Args[0]
	}
	return nil
}

func (b *builder) truth(v *ir.Value) *ir.Value {
	if condition := truthBehind(v); condition != nil {
		return condition
	}
	if v.Type.IsFloat() {
		return b.op(ir.OpFNe, v, b.Const(v.Type, 0))
	}
	if v.Type == ir.Ptr {
		v = b.pointerBits(v)
	}
	return b.op(ir.OpNe, v, b.Const(v.Type, 0))
}

// topBit tests the highest bit of an integer of type t.
func (b *builder) topBit(v *ir.Value, t *types.Type) *ir.Value {
	if condition := truthBehind(v); condition != nil && v.Args[1].Int() == -1 {
		return condition
	}
	return b.op(ir.OpLtS, b.convertNumber(v, t, types.IntegerOfSize(t.Size(), true)), b.Const(v.Type, 0))
}

func (b *builder) pointerBits(pointer *ir.Value) *ir.Value {
	if b.linker == nil || pointer.IsConst() {
		if base, offset := splitAddress(pointer); base.IsConst() {
			return b.Int(ir.I64, offset)
		}
	}
	return b.Emit(ir.OpPtrToInt, ir.I64, pointer)
}

func (b *builder) pointerFromBits(v *ir.Value) *ir.Value {
	if v.IsConst() && (v.Imm == 0 || b.linker == nil) {
		return b.offset(b.Const(ir.Ptr, 0), v.Int())
	}
	return b.Emit(ir.OpIntToPtr, ir.Ptr, v)
}

// normalize brings a result back within a narrow type.
func (b *builder) normalize(v *ir.Value, t *types.Type) *ir.Value {
	switch t.Kind {
	case types.KindChar:
		return b.op(ir.OpSExt8, v)
	case types.KindShort:
		return b.op(ir.OpSExt16, v)
	case types.KindUchar, types.KindUshort, types.KindHalf:
		return b.op(ir.OpAnd, v, b.Int(ir.I32, 1<<(8*t.Size())-1))
	}
	return v
}

// widen gives a number as the IR's operations take it, which for a half is as a float.
func (b *builder) widen(v *ir.Value, t *types.Type) *ir.Value {
	if t.Kind == types.KindHalf {
		return b.conversion(ir.OpHalfToFloat, ir.F32, v)
	}
	return v
}

// narrow is the reverse of widen.
func (b *builder) narrow(v *ir.Value, t *types.Type) *ir.Value {
	if t.Kind == types.KindHalf {
		return b.conversion(ir.OpFloatToHalf, ir.I32, v)
	}
	return v
}

// toBits gives a number as an integer. For a narrow type, only the low bits count.
func (b *builder) toBits(v *ir.Value, t *types.Type) *ir.Value {
	switch t.Kind {
	case types.KindFloat:
		return b.conversion(ir.OpBitcast, ir.I32, v)
	case types.KindDouble:
		return b.conversion(ir.OpBitcast, ir.I64, v)
	}
	return v
}

// fromBits is the reverse of toBits.
func (b *builder) fromBits(v *ir.Value, t *types.Type) *ir.Value {
	if t.Kind == types.KindFloat || t.Kind == types.KindDouble {
		return b.conversion(ir.OpBitcast, t.ValueType(), v)
	}
	return b.normalize(v, t)
}

func bySign(t *types.Type, signed, unsigned ir.Op) ir.Op {
	if t.IsSigned() {
		return signed
	}
	return unsigned
}

func (b *builder) convertNumber(v *ir.Value, from, to *types.Type) *ir.Value {
	target := to.ValueType()
	switch {
	case from.Kind == to.Kind:
		return v
	case from.Kind == types.KindHalf:
		return b.convertNumber(b.widen(v, from), types.Float, to)
	case from.Kind == types.KindDouble && to.Kind == types.KindHalf:
		return b.narrow(b.roundToOdd(v), to)
	case to.Kind == types.KindHalf:
		return b.narrow(b.convertNumber(v, from, types.Float), to)
	case from.IsFloat() && to.IsFloat():
		v = b.conversion(ir.OpFConvert, target, v)
	case from.IsFloat():
		v = b.fitting(bySign(types.Promoted(to), ir.OpFToS, ir.OpFToU), to, v)
	case to.IsFloat():
		v = b.conversion(bySign(types.Promoted(from), ir.OpSToF, ir.OpUToF), target, v)
	case v.Type == ir.I32 && target == ir.I64:
		v = b.conversion(bySign(from, ir.OpSExt, ir.OpZExt), target, v)
	case v.Type == ir.I64 && target == ir.I32:
		v = b.conversion(ir.OpTrunc, target, v)
	case from.Kind == types.KindBool, from.Size() < to.Size() && (to.IsSigned() || !from.IsSigned()):
		return v
	}
	return b.normalize(v, to)
}

// roundToOdd narrows a double to a float that rounds to the same half as the double does.
func (b *builder) roundToOdd(v *ir.Value) *ir.Value {
	const dropped = 1<<29 - 1 // the bits of a double's fraction that a float lacks
	word, mask := b.toBits(v, types.Double), b.Int(ir.I64, dropped)
	sticky := b.op(ir.OpAdd, b.op(ir.OpAnd, word, mask), mask)
	word = b.op(ir.OpAnd, b.op(ir.OpOr, word, sticky), b.Int(ir.I64, ^dropped))
	return b.conversion(ir.OpFConvert, ir.F32, b.fromBits(word, types.Double))
}

func (b *builder) negate(operator ast.Operator, t *types.Type, x *ir.Value) *ir.Value {
	switch {
	case t.Kind == types.KindHalf:
		return b.op(ir.OpXor, x, b.Int(ir.I32, 0x8000))
	case t.IsFloat():
		return b.op(ir.OpFNeg, x)
	case operator == ast.Complement:
		return b.normalize(b.op(ir.OpNot, x), t)
	}
	return b.normalize(b.fitting(ir.OpSub, t, b.Const(x.Type, 0), x), t)
}

func (b *builder) arithmetic(operator ast.Operator, t *types.Type, x, y *ir.Value, fusable bool) *ir.Value {
	if t.IsFloat() {
		x, y = b.widen(x, t), b.widen(y, t)
		v := b.op([...]ir.Op{ast.Add: ir.OpFAdd, ast.Sub: ir.OpFSub, ast.Mul: ir.OpFMul, ast.Div: ir.OpFDiv}[operator], x, y)
		if fusable && operator != ast.Div && t.Kind != types.KindHalf && !v.IsConst() {
			v.Flags |= ir.Fusable
		}
		return b.narrow(v, t)
	}
	if (operator == ast.Shl || operator == ast.Shr) && t.Size() < 4 {
		y = b.op(ir.OpAnd, y, b.Int(ir.I32, 8*t.Size()-1))
	}
	switch operator {
	case ast.And:
		return b.op(ir.OpAnd, x, y)
	case ast.Or:
		return b.op(ir.OpOr, x, y)
	case ast.Xor:
		return b.op(ir.OpXor, x, y)
	case ast.Shr:
		return b.op(bySign(t, ir.OpShrS, ir.OpShrU), x, y)
	case ast.Rem:
		return b.fitting(bySign(t, ir.OpRemS, ir.OpRemU), t, x, y)
	case ast.Div:
		return b.normalize(b.fitting(bySign(t, ir.OpDivS, ir.OpDivU), t, x, y), t)
	case ast.Shl:
		return b.normalize(b.op(ir.OpShl, x, y), t)
	}
	op := [...]ir.Op{ast.Add: ir.OpAdd, ast.Sub: ir.OpSub, ast.Mul: ir.OpMul}[operator]
	return b.normalize(b.fitting(op, t, x, y), t)
}

// compare gives the Bool for a comparison, or for a logical operator on components.
func (b *builder) compare(operator ast.Operator, t *types.Type, x, y *ir.Value) *ir.Value {
	x, y = b.widen(x, t), b.widen(y, t)
	switch operator {
	case ast.Not:
		return b.op(ir.OpNot, b.truth(x))
	case ast.LogicalAnd:
		return b.op(ir.OpAnd, b.truth(x), b.truth(y))
	case ast.LogicalOr:
		return b.op(ir.OpOr, b.truth(x), b.truth(y))
	case ast.Gt:
		operator, x, y = ast.Lt, y, x
	case ast.Ge:
		operator, x, y = ast.Le, y, x
	}
	ops := [...]ir.Op{ir.OpEq, ir.OpNe, bySign(t, ir.OpLtS, ir.OpLtU), bySign(t, ir.OpLeS, ir.OpLeU)}
	if t.IsFloat() {
		ops = [...]ir.Op{ir.OpFEq, ir.OpFNe, ir.OpFLt, ir.OpFLe}
	}
	return b.op(ops[operator-ast.Eq], x, y)
}

// bitcast regroups the bytes of a number or vector. The unused fourth component of a 3-vector is zero.
func (b *builder) bitcast(values []*ir.Value, from, to *types.Type) []*ir.Value {
	in, out := from.Component(), to.Component()
	inWord, outWord := types.IntegerOfSize(in.Size(), false), types.IntegerOfSize(out.Size(), false)
	word := func(i int) *ir.Value {
		if i >= len(values) {
			return b.Const(inWord.ValueType(), 0)
		}
		return b.toBits(values[i], in)
	}
	results := b.values(to.Width())
	for i := range results {
		var v *ir.Value
		if parts := int(in.Size() / out.Size()); parts > 0 {
			v = b.shifted(ir.OpShrU, word(i/parts), int64(i%parts)*out.Size())
			if v.Type != outWord.ValueType() {
				v = b.conversion(ir.OpTrunc, ir.I32, v)
			}
		}
		parts := int(out.Size() / in.Size())
		for j := 0; j < parts && parts > 1; j++ {
			part := word(i*parts + j)
			if in.IsSigned() {
				part = b.normalize(part, inWord)
			}
			part = b.shifted(ir.OpShl, b.convertNumber(part, inWord, outWord), int64(j)*in.Size())
			if j > 0 {
				part = b.op(ir.OpOr, v, part)
			}
			v = part
		}
		results[i] = b.fromBits(v, out)
	}
	return results
}

func (b *builder) shifted(op ir.Op, v *ir.Value, bytes int64) *ir.Value {
	if bytes == 0 {
		return v
	}
	return b.op(op, v, b.Int(v.Type, 8*bytes))
}
