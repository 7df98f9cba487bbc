package spirv

// Arithmetic, logic and comparisons. An integer may have any width up to 64 bits.

import (
	"math"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/lists"
)

// rule says how an instruction on two numbers is made of one operation.
type rule struct {
	kind    kind
	op      ir.Op
	changes changes
}

type changes uint8

const (
	extends   changes = 1 << iota // narrow operands are extended by their sign
	wraps                         // a narrow result may overflow
	swaps                         // the operands
	negates                       // the result
	eitherWay                     // it holds for the operands in one order or the other
)

var rules = map[opcode]rule{
	opIAdd: {intKind, ir.OpAdd, wraps}, opISub: {intKind, ir.OpSub, wraps}, opIMul: {intKind, ir.OpMul, wraps},
	opUDiv: {intKind, ir.OpDivU, 0}, opSDiv: {intKind, ir.OpDivS, extends | wraps},
	opUMod: {intKind, ir.OpRemU, 0}, opSRem: {intKind, ir.OpRemS, extends | wraps},
	opBitwiseOr: {intKind, ir.OpOr, 0}, opBitwiseXor: {intKind, ir.OpXor, 0}, opBitwiseAnd: {intKind, ir.OpAnd, 0},
	opShiftRightLogical: {intKind, ir.OpShrU, 0}, opShiftRightArithmetic: {intKind, ir.OpShrS, extends | wraps},
	opShiftLeftLogical: {intKind, ir.OpShl, wraps},

	opIEqual: {intKind, ir.OpEq, 0}, opINotEqual: {intKind, ir.OpNe, 0},
	opULessThan: {intKind, ir.OpLtU, 0}, opUGreaterThan: {intKind, ir.OpLtU, swaps},
	opULessThanEqual: {intKind, ir.OpLeU, 0}, opUGreaterThanEqual: {intKind, ir.OpLeU, swaps},
	opSLessThan: {intKind, ir.OpLtS, extends}, opSGreaterThan: {intKind, ir.OpLtS, extends | swaps},
	opSLessThanEqual: {intKind, ir.OpLeS, extends}, opSGreaterThanEqual: {intKind, ir.OpLeS, extends | swaps},

	opLogicalEqual: {boolKind, ir.OpEq, 0}, opLogicalNotEqual: {boolKind, ir.OpNe, 0},
	opLogicalOr: {boolKind, ir.OpOr, 0}, opLogicalAnd: {boolKind, ir.OpAnd, 0},

	opFAdd: {floatKind, ir.OpFAdd, 0}, opFSub: {floatKind, ir.OpFSub, 0}, opFDiv: {floatKind, ir.OpFDiv, 0},
	opFMul: {floatKind, ir.OpFMul, 0}, opVectorTimesScalar: {floatKind, ir.OpFMul, 0},

	opFOrdEqual: {floatKind, ir.OpFEq, 0}, opFUnordNotEqual: {floatKind, ir.OpFNe, 0},
	opFOrdLessThan: {floatKind, ir.OpFLt, 0}, opFUnordGreaterThanEqual: {floatKind, ir.OpFLt, negates},
	opFOrdLessThanEqual: {floatKind, ir.OpFLe, 0}, opFUnordGreaterThan: {floatKind, ir.OpFLe, negates},
	opFOrdGreaterThan: {floatKind, ir.OpFLt, swaps}, opFUnordLessThanEqual: {floatKind, ir.OpFLt, swaps | negates},
	opFOrdGreaterThanEqual: {floatKind, ir.OpFLe, swaps}, opFUnordLessThan: {floatKind, ir.OpFLe, swaps | negates},
	opFOrdNotEqual: {floatKind, ir.OpFLt, eitherWay}, opFUnordEqual: {floatKind, ir.OpFLt, eitherWay | negates},
	opLessOrGreater: {floatKind, ir.OpFLt, eitherWay},
	opOrdered:       {floatKind, ir.OpFLe, eitherWay}, opUnordered: {floatKind, ir.OpFLe, eitherWay | negates},
}

func (f *function) arithmetic(in instruction, t *typ) []*ir.Value {
	if r, found := rules[in.op]; found {
		return f.applyRule(r, in, t)
	}
	switch op := in.op; {
	case op == opLogicalNot:
		return f.each(in, t, func(x ...*ir.Value) *ir.Value { return f.op(ir.OpNot, x[0]) }, f.operandOf(boolKind, in, 0))
	case op >= opIsNan && op <= opSignBitSet:
		name := [...]string{"isnan", "isinf", "isfinite", "isnormal", "signbit"}[op-opIsNan]
		return f.builtin(in, name, true, t, f.operandOf(floatKind, in, 0))
	case op == opFNegate, op == opFRem, op == opFMod, op == opDot:
		return f.floatArithmetic(in, t)
	case op >= opIAddCarry && op <= opSMulExtended:
		return f.extended(in)
	case op == opSNegate, op == opSMod, op >= opNot:
		return f.integerArithmetic(in, t)
	}
	in.refuse()
	return nil
}

// wrap brings a result back within an integer type.
func (f *function) wrap(x *ir.Value, t *typ) *ir.Value {
	return f.op(ir.OpAnd, x, f.Const(x.Type, ones(t.bits)))
}

// extend fills the IR value of an integer with its sign.
func (f *function) extend(x *ir.Value, t *typ) *ir.Value {
	switch unused := x.Type.Bits() - int64(t.bits); t.bits {
	case 8:
		return f.op(ir.OpSExt8, x)
	case 16:
		return f.op(ir.OpSExt16, x)
	default:
		return f.opImm(ir.OpShrS, f.opImm(ir.OpShl, x, unused), unused)
	}
}

// widen gives the number that an operation of the IR takes for a scalar.
func (f *function) widen(x *ir.Value, t *typ, isSigned bool) *ir.Value {
	if t.isHalf() {
		return build.Convert(f.Builder, ir.OpHalfToFloat, ir.F32, x)
	} else if isSigned && t.kind == intKind {
		return f.extend(x, t)
	}
	return x
}

// narrow is the reverse of widen.
func (f *function) narrow(x *ir.Value, t *typ) *ir.Value {
	if t.isHalf() && x.Type == ir.F32 {
		return build.Convert(f.Builder, ir.OpFloatToHalf, ir.I32, x)
	} else if t.kind == intKind && x.Type.IsInt() {
		return f.wrap(x, t)
	}
	return x
}

func (f *function) applyRule(r rule, in instruction, t *typ) []*ir.Value {
	left, right := f.operandOf(r.kind, in, 0), f.operandOf(r.kind, in, 1)
	number, isShift := left.component(), in.op >= opShiftRightLogical && in.op <= opShiftLeftLogical
	in.require(isShift || right.component().bits == number.bits, "operands of one type")
	return f.each(in, t, func(operands ...*ir.Value) *ir.Value {
		x, y := f.widen(operands[0], number, r.changes&extends != 0), operands[1]
		if isShift {
			y = build.Resize(f.Builder, x.Type, y)
		} else if y = f.widen(y, number, r.changes&extends != 0); r.changes&swaps != 0 {
			x, y = y, x
		}
		if r.op == ir.OpXor && y.Is(y.Type.Ones()) { // LLVM has no other way to say it
			return f.op(ir.OpNot, x)
		}
		if r.op == ir.OpAnd && y.IsConst() && number.bits <= 16 { // so that the checks see a bit-field being cleared
			y = f.extend(y, number)
		}
		v := f.op(r.op, x, y)
		if v != x && v != y && number.bits == int(v.Type.Bits()) && f.isSigned(r.op) {
			f.mustFit(v, ir.MemNone)
		}
		if r.changes&eitherWay != 0 {
			v = f.op(ir.OpOr, v, f.op(r.op, y, x))
		}
		switch {
		case r.changes&negates != 0:
			return f.op(ir.OpNot, v)
		case r.changes&wraps != 0 || number.isHalf():
			return f.narrow(v, number)
		case v != x && v.Op >= ir.OpFAdd && v.Op <= ir.OpFMul && f.mayFuse():
			v.Flags |= ir.Fusable
		}
		return v
	}, left, right)
}

// isSigned reports whether the result that is being made is of signed arithmetic, which may overflow.
func (f *function) isSigned(op ir.Op) bool {
	return op == ir.OpDivS || op == ir.OpRemS ||
		op >= ir.OpAdd && op <= ir.OpMul && f.isAsWritten && f.isDecorated(f.result, decorationNoSignedWrap)
}

// mustFit flags an operation for the check for overflow.
func (f *function) mustFit(v *ir.Value, narrow ir.Mem) {
	if f.isAsWritten && !v.IsConst() {
		v.Flags, v.Mem = v.Flags|ir.Fits, narrow
	}
}

// mayFuse reports whether the result that is being made may be part of a fused multiply-add.
func (f *function) mayFuse() bool {
	const fast, allowContract = 0x10, 0x10000
	mode, isGiven := f.decoration(f.result, decorationFastMath)
	return !f.forbidsFusing || isGiven && mode.word(0)&(fast|allowContract) != 0
}

func (f *function) floatArithmetic(in instruction, t *typ) []*ir.Value {
	x := f.operandOf(floatKind, in, 0)
	number := x.component()
	if in.op == opFNegate {
		return f.each(in, t, func(x ...*ir.Value) *ir.Value {
			if number.isHalf() {
				return f.opImm(ir.OpXor, x[0], 0x8000)
			}
			return f.op(ir.OpFNeg, x[0])
		}, x)
	}
	y := f.operandOf(floatKind, in, 1)
	switch {
	case in.op == opDot && x.count <= 4:
		return f.builtin(in, "dot", true, t, x, y)
	case in.op == opDot:
		products := f.applyRule(rules[opFMul], in, x.typ)
		widened := lists.Map(products, func(x *ir.Value) *ir.Value { return f.widen(x, number, true) })
		return one(f.narrow(f.fold(ir.OpFAdd, widened), number))
	}
	rest := value{typ: x.typ, parts: f.builtin(in, "fmod", true, x.typ, x, y)}
	if in.op == opFRem {
		return rest.parts
	}
	return f.each(in, t, func(operands ...*ir.Value) *ir.Value {
		rest, y := f.widen(operands[0], number, true), f.widen(operands[1], number, true)
		return f.narrow(f.withSignOf(y, rest, ir.OpFLt, ir.OpFAdd), number)
	}, rest, y)
}

// withSignOf turns a remainder into a modulus, which has the sign of the divisor y.
func (f *function) withSignOf(y, rest *ir.Value, less, add ir.Op) *ir.Value {
	zero := f.Const(y.Type, 0)
	isOpposite := f.op(ir.OpSelect, f.op(less, y, zero), f.op(less, zero, rest), f.op(less, rest, zero))
	return f.op(ir.OpSelect, isOpposite, f.op(add, rest, y), rest)
}

func (f *function) integerArithmetic(in instruction, t *typ) []*ir.Value {
	first := f.operandOf(intKind, in, 0)
	number, operands := first.component(), []value{first}
	for i := 1; i < len(in.words) && i < 4; i++ {
		operands = append(operands, f.operandOf(intKind, in, i))
	}
	wanted := map[opcode]int{opSMod: 1, opBitFieldInsert: 3, opBitFieldSExtract: 2, opBitFieldUExtract: 2}[in.op]
	in.require(len(operands) == 1+wanted && t.component().kind == intKind, "other operands, or an integer result")
	return f.each(in, t, func(x ...*ir.Value) *ir.Value {
		carrier := x[0].Type
		for i := range x {
			x[i] = build.Resize(f.Builder, carrier, x[i])
		}
		return f.wrap(build.Resize(f.Builder, t.component().carrier(), f.integerResult(in.op, number, x)), t.component())
	}, operands...)
}

func (f *function) integerResult(op opcode, t *typ, x []*ir.Value) *ir.Value {
	zero := f.Const(x[0].Type, 0)
	switch op {
	case opSNegate:
		return f.op(ir.OpSub, zero, x[0])
	case opSMod:
		y := f.extend(x[1], t)
		return f.withSignOf(y, f.op(ir.OpRemS, f.extend(x[0], t), y), ir.OpLtS, ir.OpAdd)
	case opNot:
		return f.op(ir.OpNot, x[0])
	case opBitCount:
		return f.op(ir.OpPopcount, x[0])
	case opBitReverse:
		v := x[0]
		for bits := int64(1); bits < v.Type.Bits(); bits *= 2 { // ever larger neighbours change places
			low := f.Const(v.Type, math.MaxUint64/(1<<bits+1))
			v = f.op(ir.OpOr, f.opImm(ir.OpShl, f.op(ir.OpAnd, v, low), bits), f.op(ir.OpAnd, f.opImm(ir.OpShrU, v, bits), low))
		}
		return f.opImm(ir.OpShrU, v, v.Type.Bits()-int64(t.bits))
	}
	offset, count := x[len(x)-2], x[len(x)-1]
	unused := f.op(ir.OpSub, zero, count) // A shift takes it modulo the width.
	mask := f.op(ir.OpShrU, f.Int(zero.Type, -1), unused)
	isEmpty := f.op(ir.OpEq, count, zero)
	if op == opBitFieldInsert {
		changed := f.op(ir.OpAnd, f.op(ir.OpXor, x[0], f.op(ir.OpShl, x[1], offset)), f.op(ir.OpShl, mask, offset))
		return f.op(ir.OpXor, x[0], f.op(ir.OpSelect, isEmpty, zero, changed))
	}
	bits := f.op(ir.OpAnd, f.op(ir.OpShrU, x[0], offset), mask)
	if op == opBitFieldSExtract {
		bits = f.op(ir.OpShrS, f.op(ir.OpShl, bits, unused), unused)
	}
	return f.op(ir.OpSelect, isEmpty, zero, bits)
}

// extended translates the instructions that give a struct of a result and what did not fit in it.
func (f *function) extended(in instruction) []*ir.Value {
	x, y := f.operandOf(intKind, in, 0), f.operandOf(intKind, in, 1)
	low := f.applyRule(rules[[...]opcode{opIAdd, opISub, opIMul, opIMul}[in.op-opIAddCarry]], in, x.typ)
	if in.op >= opUMulExtended {
		return append(low, f.builtin(in, "mul_hi", in.op == opSMulExtended, x.typ, x, y)...)
	} else if in.op == opIAddCarry {
		x, y = value{typ: x.typ, parts: low}, x
	}
	return append(low, f.each(in, x.typ, func(x ...*ir.Value) *ir.Value {
		return build.Resize(f.Builder, x[0].Type, f.fromBool(f.op(ir.OpLtU, x...)))
	}, x, y)...)
}

func (f *function) fromBool(x *ir.Value) *ir.Value {
	return f.op(ir.OpSelect, x, f.Int(ir.I32, 1), f.Int(ir.I32, 0))
}
