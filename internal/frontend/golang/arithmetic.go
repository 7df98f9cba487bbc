package golang

// Operators and conversions on numbers. Results are those of the Go compiler for amd64, also where the language leaves
// them open. Nothing is ir.Fusable.

import (
	"go/token"
	"go/types"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// pick chooses among the forms of an operation.
func (n number) pick(signed, unsigned, float ir.Op) ir.Op {
	switch {
	case n.typ.IsFloat():
		return float
	case n.signed:
		return signed
	}
	return unsigned
}

// wrap brings an integer of fewer than 32 bits back into its range.
func (e *emitter) wrap(n number, x *ir.Value) *ir.Value {
	switch n.mem {
	case ir.MemS8:
		return e.op(ir.OpSExt8, x)
	case ir.MemS16:
		return e.op(ir.OpSExt16, x)
	case ir.MemU8, ir.MemU16:
		return e.imm(ir.OpAnd, x, 1<<n.bits()-1)
	}
	return x
}

func (e *emitter) unary(op token.Token, t types.Type, v *value) *value {
	switch n := numberOf(t); {
	case isComplex(t):
		return pair(e.op(ir.OpFNeg, v.parts[0].x), e.op(ir.OpFNeg, v.parts[1].x))
	case op == token.NOT:
		return scalar(e.op(ir.OpNot, v.x))
	case op == token.XOR:
		return scalar(e.wrap(n, e.op(ir.OpNot, v.x)))
	case n.typ.IsFloat():
		return scalar(e.op(ir.OpFNeg, v.x))
	default:
		return scalar(e.wrap(n, e.op(ir.OpSub, e.Int(n.typ, 0), v.x)))
	}
}

func (e *emitter) numberBinary(op token.Token, n number, a, b *ir.Value) *ir.Value {
	if (op == token.QUO || op == token.REM) && n.typ.IsInt() {
		e.require(e.imm(ir.OpNe, b, 0), check.ZeroDivisor, "")
	}
	switch op {
	case token.ADD:
		return e.wrap(n, e.op(n.pick(ir.OpAdd, ir.OpAdd, ir.OpFAdd), a, b))
	case token.SUB:
		return e.wrap(n, e.op(n.pick(ir.OpSub, ir.OpSub, ir.OpFSub), a, b))
	case token.MUL:
		return e.wrap(n, e.op(n.pick(ir.OpMul, ir.OpMul, ir.OpFMul), a, b))
	case token.QUO:
		return e.wrap(n, e.op(n.pick(ir.OpDivS, ir.OpDivU, ir.OpFDiv), a, b))
	case token.REM:
		return e.op(n.pick(ir.OpRemS, ir.OpRemU, ir.OpInvalid), a, b)
	case token.AND:
		return e.op(ir.OpAnd, a, b)
	case token.OR:
		return e.op(ir.OpOr, a, b)
	case token.XOR:
		return e.op(ir.OpXor, a, b)
	case token.AND_NOT:
		return e.op(ir.OpAnd, a, e.op(ir.OpNot, b))
	case token.GTR, token.GEQ:
		a, b = b, a
	}
	if op == token.LSS || op == token.GTR {
		return e.op(n.pick(ir.OpLtS, ir.OpLtU, ir.OpFLt), a, b)
	}
	return e.op(n.pick(ir.OpLeS, ir.OpLeU, ir.OpFLe), a, b)
}

// shift moves every bit out if the count is large enough, where the IR would take the count modulo the width.
func (e *emitter) shift(op token.Token, n, countType number, x, count *ir.Value) *ir.Value {
	if countType.signed {
		e.require(e.op(ir.OpLeS, e.Int(count.Type, 0), count), check.Panic, "the shift count is negative")
	}
	width := int64(8 * n.typ.Bytes())
	if op == token.SHR && n.signed {
		return e.op(ir.OpShrS, x, build.Resize(e.Builder, n.typ, e.imm(ir.OpMinU, count, width-1)))
	}
	shift := ir.OpShrU
	if op == token.SHL {
		shift = ir.OpShl
	}
	shifted := e.op(shift, x, build.Resize(e.Builder, n.typ, count))
	return e.wrap(n, e.op(ir.OpSelect, e.imm(ir.OpLtU, count, width), shifted, e.Int(n.typ, 0)))
}

// extreme is the built-in min or max: a NaN wins, and minus zero is below zero.
func (e *emitter) extreme(greatest bool, n number, a, b *ir.Value) *ir.Value {
	switch {
	case n.typ.IsInt() && greatest:
		return e.op(n.pick(ir.OpMaxS, ir.OpMaxU, ir.OpInvalid), a, b)
	case n.typ.IsInt():
		return e.op(n.pick(ir.OpMinS, ir.OpMinU, ir.OpInvalid), a, b)
	case greatest:
		return e.op(ir.OpFNeg, e.extreme(false, n, e.op(ir.OpFNeg, a), e.op(ir.OpFNeg, b)))
	}
	// The two orders differ only for zeros and NaNs, and then the union of their bits is right.
	return e.reinterpret(e.op(ir.OpOr, e.reinterpret(e.op(ir.OpFMin, a, b)), e.reinterpret(e.op(ir.OpFMin, b, a))))
}

// reinterpret turns a float into its bits, or back.
func (e *emitter) reinterpret(x *ir.Value) *ir.Value {
	return e.cast(ir.OpBitcast, [...]ir.Type{ir.I32: ir.F32, ir.I64: ir.F64, ir.F32: ir.I32, ir.F64: ir.I64}[x.Type], x)
}

// bitsOf leaves an integer as it is.
func (e *emitter) bitsOf(x *ir.Value) *ir.Value {
	if x.Type.IsFloat() {
		return e.reinterpret(x)
	}
	return x
}

func (e *emitter) convert(to, from types.Type, v *value) *value {
	e.demandUsable(from)
	if !isComplex(to) {
		return scalar(e.convertNumber(numberOf(to), numberOf(from), v.x))
	}
	n, m := numberOf(members(to)[0].typ), numberOf(members(from)[0].typ)
	return pair(e.convertNumber(n, m, v.parts[0].x), e.convertNumber(n, m, v.parts[1].x))
}

func (e *emitter) convertNumber(to, from number, x *ir.Value) *ir.Value {
	switch {
	case to == from:
		return x
	case to.typ.IsFloat():
		return e.cast(from.pick(ir.OpSToF, unsignedToFloat(from), ir.OpFConvert), to.typ, x)
	case from.typ.IsFloat():
		return e.floatToInteger(to, x)
	case to.typ == from.typ:
		return e.wrap(to, x)
	case to.typ == ir.I64:
		return e.cast(from.pick(ir.OpSExt, ir.OpZExt, ir.OpInvalid), ir.I64, x)
	}
	return e.wrap(to, e.cast(ir.OpTrunc, ir.I32, x))
}

// unsignedToFloat prefers the signed conversion, which is cheaper, for a byte or a uint16.
func unsignedToFloat(from number) ir.Op {
	if from.bits() < 32 {
		return ir.OpSToF
	}
	return ir.OpUToF
}

func (e *emitter) floatToInteger(to number, x *ir.Value) *ir.Value {
	switch {
	case to.signed || to.bits() < 32:
		return e.wrap(to, e.cast(ir.OpFToS, to.typ, x))
	case to.typ == ir.I32:
		return e.cast(ir.OpTrunc, ir.I32, e.cast(ir.OpFToS, ir.I64, x))
	}
	half := e.Float(x.Type, 1<<63)
	upper := e.op(ir.OpOr, e.cast(ir.OpFToS, ir.I64, e.op(ir.OpFSub, x, half)), e.Const(ir.I64, 1<<63))
	return e.op(ir.OpSelect, e.op(ir.OpFLt, x, half), e.cast(ir.OpFToS, ir.I64, x), upper)
}
