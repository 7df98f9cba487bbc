package golang

// Operators and conversions. Results are those of the Go compiler for amd64, also where the language leaves them
// open. Nothing is ir.Fusable.

import (
	"go/token"
	"go/types"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

func (l *lowerer) op(op ir.Op, args ...*ir.Value) *ir.Value {
	return build.Arith(l.Builder, op, args...)
}

func (l *lowerer) imm(op ir.Op, x *ir.Value, n int64) *ir.Value {
	return build.ArithImm(l.Builder, op, x, n)
}

func (l *lowerer) cast(op ir.Op, t ir.Type, x *ir.Value) *ir.Value {
	return build.Convert(l.Builder, op, t, x)
}

func (l *lowerer) int(n int64) *ir.Value { return l.Int(ir.I64, n) }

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
func (l *lowerer) wrap(n number, x *ir.Value) *ir.Value {
	switch n.mem {
	case ir.MemS8:
		return l.op(ir.OpSExt8, x)
	case ir.MemS16:
		return l.op(ir.OpSExt16, x)
	case ir.MemU8, ir.MemU16:
		return l.imm(ir.OpAnd, x, 1<<n.bits()-1)
	}
	return x
}

func (l *lowerer) unary(op token.Token, t types.Type, v *value) *value {
	switch n := numberOf(t); {
	case isComplex(t):
		return pair(l.op(ir.OpFNeg, v.parts[0].x), l.op(ir.OpFNeg, v.parts[1].x))
	case op == token.NOT:
		return scalar(l.op(ir.OpNot, v.x))
	case op == token.XOR:
		return scalar(l.wrap(n, l.op(ir.OpNot, v.x)))
	case n.typ.IsFloat():
		return scalar(l.op(ir.OpFNeg, v.x))
	default:
		return scalar(l.wrap(n, l.op(ir.OpSub, l.Int(n.typ, 0), v.x)))
	}
}

func (l *lowerer) binary(op token.Token, left, right types.Type, a, b *value) *value {
	switch n := numberOf(left); {
	case op == token.EQL:
		return scalar(l.equal(left, a, b))
	case op == token.NEQ && n.typ.IsInt():
		return scalar(l.op(ir.OpNe, a.x, b.x))
	case op == token.NEQ:
		return scalar(l.op(ir.OpNot, l.equal(left, a, b)))
	case isString(left):
		return l.stringBinary(op, a, b)
	case isComplex(left):
		return l.complexBinary(op, left, a, b)
	case op == token.SHL || op == token.SHR:
		return scalar(l.shift(op, n, numberOf(right), a.x, b.x))
	default:
		return scalar(l.numberBinary(op, n, a.x, b.x))
	}
}

func (l *lowerer) numberBinary(op token.Token, n number, a, b *ir.Value) *ir.Value {
	if (op == token.QUO || op == token.REM) && n.typ.IsInt() {
		l.require(l.imm(ir.OpNe, b, 0), check.ZeroDivisor, "")
	}
	switch op {
	case token.ADD:
		return l.wrap(n, l.op(n.pick(ir.OpAdd, ir.OpAdd, ir.OpFAdd), a, b))
	case token.SUB:
		return l.wrap(n, l.op(n.pick(ir.OpSub, ir.OpSub, ir.OpFSub), a, b))
	case token.MUL:
		return l.wrap(n, l.op(n.pick(ir.OpMul, ir.OpMul, ir.OpFMul), a, b))
	case token.QUO:
		return l.wrap(n, l.op(n.pick(ir.OpDivS, ir.OpDivU, ir.OpFDiv), a, b))
	case token.REM:
		return l.op(n.pick(ir.OpRemS, ir.OpRemU, ir.OpInvalid), a, b)
	case token.AND:
		return l.op(ir.OpAnd, a, b)
	case token.OR:
		return l.op(ir.OpOr, a, b)
	case token.XOR:
		return l.op(ir.OpXor, a, b)
	case token.AND_NOT:
		return l.op(ir.OpAnd, a, l.op(ir.OpNot, b))
	case token.GTR, token.GEQ:
		a, b = b, a
	}
	if op == token.LSS || op == token.GTR {
		return l.op(n.pick(ir.OpLtS, ir.OpLtU, ir.OpFLt), a, b)
	}
	return l.op(n.pick(ir.OpLeS, ir.OpLeU, ir.OpFLe), a, b)
}

// shift moves every bit out if the count is large enough, where the IR would take the count modulo the width.
func (l *lowerer) shift(op token.Token, n, countType number, x, count *ir.Value) *ir.Value {
	if countType.signed {
		l.require(l.op(ir.OpLeS, l.Int(count.Type, 0), count), check.Panic, "the shift count is negative")
	}
	width := int64(8 * n.typ.Bytes())
	if op == token.SHR && n.signed {
		return l.op(ir.OpShrS, x, build.Resize(l.Builder, n.typ, l.imm(ir.OpMinU, count, width-1)))
	}
	shift := ir.OpShrU
	if op == token.SHL {
		shift = ir.OpShl
	}
	shifted := l.op(shift, x, build.Resize(l.Builder, n.typ, count))
	return l.wrap(n, l.op(ir.OpSelect, l.imm(ir.OpLtU, count, width), shifted, l.Int(n.typ, 0)))
}

func (l *lowerer) equal(t types.Type, a, b *value) *ir.Value {
	l.demandUsable(t)
	switch n := numberOf(t); {
	case n.typ != ir.Void:
		return l.op(n.pick(ir.OpEq, ir.OpEq, ir.OpFEq), a.x, b.x)
	case isString(t):
		return l.callHelper(equalStrings, a, b).x
	case isFunction(t):
		return l.Bool(a.closure == b.closure) // one is nil
	case isAddress(t) && (a.target != nil || b.target != nil):
		return l.Bool(a.target == b.target)
	case isAddress(t):
		if !a.x.IsConst() && !b.x.IsConst() {
			a.path.Use(l.At)
			b.path.Use(l.At)
		} else if a.x.IsConst() {
			a, b = b, a
		}
		return l.op(ir.OpEq, l.addressBits(a), l.addressBits(b))
	case largeArray(t) != nil:
		return l.equalArrays(largeArray(t), l.inMemory(t, a), l.inMemory(t, b))
	}
	all, left, right := l.Bool(true), l.partsOf(t, a), l.partsOf(t, b)
	fields, _ := t.Underlying().(*types.Struct)
	for i, m := range members(t) {
		if fields == nil || fields.Field(i).Name() != "_" {
			all = l.op(ir.OpAnd, all, l.equal(m.typ, left[i], right[i]))
		}
	}
	return all
}

func (l *lowerer) equalArrays(t *types.Array, a, b *value) *ir.Value {
	all, e := l.NewVar("", ir.Bool), t.Elem()
	l.Set(all, l.Bool(true))
	l.repeat(l.int(t.Len()), func(i *ir.Value) {
		same := l.equal(e, l.view(l.element(a, e, i), e), l.view(l.element(b, e, i), e))
		l.Set(all, l.op(ir.OpAnd, l.Get(all), same))
	})
	return l.Get(all)
}

// complexBinary multiplies and divides in double precision, as Go does.
func (l *lowerer) complexBinary(op token.Token, t types.Type, a, b *value) *value {
	if op == token.ADD || op == token.SUB {
		n := numberOf(members(t)[0].typ)
		return pair(l.numberBinary(op, n, a.parts[0].x, b.parts[0].x), l.numberBinary(op, n, a.parts[1].x, b.parts[1].x))
	}
	wide := types.Typ[types.Complex128]
	a, b = l.convert(wide, t, a), l.convert(wide, t, b)
	if op == token.QUO {
		return l.convert(t, wide, l.callHelper(divideComplex, a, b))
	}
	product := func(i, j int) *ir.Value { return l.op(ir.OpFMul, a.parts[i].x, b.parts[j].x) }
	return l.convert(t, wide, pair(l.op(ir.OpFSub, product(0, 0), product(1, 1)), l.op(ir.OpFAdd, product(0, 1), product(1, 0))))
}

// extreme is the built-in min or max: a NaN wins, and minus zero is below zero.
func (l *lowerer) extreme(greatest bool, n number, a, b *ir.Value) *ir.Value {
	switch {
	case n.typ.IsInt() && greatest:
		return l.op(n.pick(ir.OpMaxS, ir.OpMaxU, ir.OpInvalid), a, b)
	case n.typ.IsInt():
		return l.op(n.pick(ir.OpMinS, ir.OpMinU, ir.OpInvalid), a, b)
	case greatest:
		return l.op(ir.OpFNeg, l.extreme(false, n, l.op(ir.OpFNeg, a), l.op(ir.OpFNeg, b)))
	}
	// The two orders differ only for zeros and NaNs, and then the union of their bits is right.
	return l.reinterpret(l.op(ir.OpOr, l.reinterpret(l.op(ir.OpFMin, a, b)), l.reinterpret(l.op(ir.OpFMin, b, a))))
}

// reinterpret turns a float into its bits, or back.
func (l *lowerer) reinterpret(x *ir.Value) *ir.Value {
	return l.cast(ir.OpBitcast, [...]ir.Type{ir.I32: ir.F32, ir.I64: ir.F64, ir.F32: ir.I32, ir.F64: ir.I64}[x.Type], x)
}

func (l *lowerer) convert(to, from types.Type, v *value) *value {
	l.demandUsable(from)
	if !isComplex(to) {
		return scalar(l.convertNumber(numberOf(to), numberOf(from), v.x))
	}
	n, m := numberOf(members(to)[0].typ), numberOf(members(from)[0].typ)
	return pair(l.convertNumber(n, m, v.parts[0].x), l.convertNumber(n, m, v.parts[1].x))
}

func (l *lowerer) convertNumber(to, from number, x *ir.Value) *ir.Value {
	switch {
	case to == from:
		return x
	case to.typ.IsFloat():
		return l.cast(from.pick(ir.OpSToF, unsignedToFloat(from), ir.OpFConvert), to.typ, x)
	case from.typ.IsFloat():
		return l.floatToInteger(to, x)
	case to.typ == from.typ:
		return l.wrap(to, x)
	case to.typ == ir.I64:
		return l.cast(from.pick(ir.OpSExt, ir.OpZExt, ir.OpInvalid), ir.I64, x)
	}
	return l.wrap(to, l.cast(ir.OpTrunc, ir.I32, x))
}

// unsignedToFloat prefers the signed conversion, which is cheaper, for a byte or a uint16.
func unsignedToFloat(from number) ir.Op {
	if from.bits() < 32 {
		return ir.OpSToF
	}
	return ir.OpUToF
}

func (l *lowerer) floatToInteger(to number, x *ir.Value) *ir.Value {
	switch {
	case to.signed || to.bits() < 32:
		return l.wrap(to, l.cast(ir.OpFToS, to.typ, x))
	case to.typ == ir.I32:
		return l.cast(ir.OpTrunc, ir.I32, l.cast(ir.OpFToS, ir.I64, x))
	}
	half := l.Float(x.Type, 1<<63)
	upper := l.op(ir.OpOr, l.cast(ir.OpFToS, ir.I64, l.op(ir.OpFSub, x, half)), l.Const(ir.I64, 1<<63))
	return l.op(ir.OpSelect, l.op(ir.OpFLt, x, half), l.cast(ir.OpFToS, ir.I64, x), upper)
}
