package golang

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// atomic emits an operation that returns the old value.
func (l *lowerer) atomic(name string, n number, p *value, operands []*ir.Value) *ir.Value {
	if operands[0].Type.IsFloat() {
		known := *l.nonNil(p)
		known.nonNil = true
		return l.addFloat(n, &known, operands[0])
	}
	l.noteWrite(l.nonNil(p))
	if (name == "min" || name == "max") && n.signed {
		name += "s"
	} else if name == "min" || name == "max" {
		name += "u"
	}
	t := operands[0].Type
	v := l.Emit(ir.OpAtomic, t, append([]*ir.Value{p.x}, operands...)...)
	v.Atomic, v.Mem, v.Aux = ir.AtomicKind(slices.Index(ir.AtomicNames[:], name)), ir.MemOf(t), accessOf(ir.MemOf(t))
	l.log.note(v, p)
	return v
}

// ordered gives the order of Go's memory model to the atomic whose result is x, unless that is a float.
func ordered(x *ir.Value) *ir.Value {
	if x.Op == ir.OpAtomic {
		access := *x.Access()
		access.Ordered, x.Aux = true, &access
	}
	return x
}

// addFloat swaps a float's bits until no other work-item has come between.
func (l *lowerer) addFloat(n number, p *value, x *ir.Value) *ir.Value {
	guess, again, done := l.NewVar("", n.typ), l.newBlock(), l.newBlock()
	l.Set(guess, l.Const(n.typ, 0))
	l.Block.JumpTo(again)
	l.Block = again
	expected := l.Get(guess)
	swap := l.swapBits(n, p, expected, l.op(ir.OpFAdd, expected, x))
	l.Set(guess, swap.parts[0].x)
	l.Block.BranchTo(swap.parts[1].x, done, again)
	l.Block = done
	return swap.parts[0].x
}

// swapBits is a compare-and-swap for any number. It gives what it found, and whether that had the expected bits.
func (l *lowerer) swapBits(n number, p *value, expected, x *ir.Value) *value {
	other := func(x *ir.Value) *ir.Value {
		if n.typ.IsFloat() {
			return l.reinterpret(x)
		}
		return x
	}
	expected = other(expected)
	found := l.atomic("cmpxchg", n, p, []*ir.Value{expected, other(x)})
	return pair(other(found), l.op(ir.OpEq, found, expected))
}
