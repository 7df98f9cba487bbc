package golang

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// atomic emits an operation that returns the old value.
func (l *lowerer) atomic(name string, n number, p *value, operands []*ir.Value) *ir.Value {
	if operands[0].Type.IsFloat() {
		known := *l.nonNil(p)
		known.nonNil = true
		return l.update(n, &known, func(old *ir.Value) *ir.Value { return l.op(ir.OpFAdd, old, operands[0]) })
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
		access.Order, access.Failure, x.Aux = ir.Sequential, ir.Sequential, &access
	}
	return x
}

// update swaps in what next makes of a number, until no other work-item has come between. It returns the old value.
func (l *lowerer) update(n number, p *value, next func(old *ir.Value) *ir.Value) *ir.Value {
	guess, again, done := l.NewVar("", n.typ), l.newBlock(), l.newBlock()
	l.Set(guess, l.Const(n.typ, 0))
	l.Block.JumpTo(again)
	l.Block = again
	expected := l.Get(guess)
	swap := l.swapBits(n, p, expected, next(expected))
	l.Set(guess, swap.parts[0].x)
	l.Block.BranchTo(swap.parts[1].x, done, again)
	l.Block = done
	return swap.parts[0].x
}

// swapBits is a compare-and-swap for any number. It gives what it found, and whether that had the expected bits.
func (l *lowerer) swapBits(n number, p *value, expected, x *ir.Value) *value {
	expected = l.bitsOf(expected)
	found := l.atomic("cmpxchg", n, p, []*ir.Value{expected, l.bitsOf(x)})
	return pair(build.Bitcast(l.Builder, n.typ, found), l.op(ir.OpEq, found, expected))
}
