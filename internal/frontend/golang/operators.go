package golang

// Binary operators on values of any type. Those on strings and complex numbers may call the library.

import (
	"go/token"
	"go/types"

	"github.com/kiln/kiln/internal/ir"
)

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

func (l *lowerer) equal(t types.Type, a, b *value) *ir.Value {
	l.demandUsable(t)
	isNil := func(p *value) bool { return p.target == nil && p.x.IsConst() }
	l.comparesPictures = l.comparesPictures || isPicture(t) && !isNil(a) && !isNil(b)
	switch n := numberOf(t); {
	case n.typ != ir.Void:
		return l.op(n.pick(ir.OpEq, ir.OpEq, ir.OpFEq), a.x, b.x)
	case isString(t):
		return l.callHelper(equalStrings, a, b).x
	case types.IsInterface(t):
		return l.equalInterfaces(a, b)
	case isFunction(t):
		return l.op(ir.OpAnd, l.isNilFunction(a), l.isNilFunction(b)) // one is nil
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
	return l.convert(t, wide,
		pair(l.op(ir.OpFSub, product(0, 0), product(1, 1)), l.op(ir.OpFAdd, product(0, 1), product(1, 0))))
}
