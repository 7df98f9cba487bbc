package golang

// make and append, as far as they need no heap: a slice that a kernel makes has a constant capacity, and never grows
// past it.

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
)

const (
	allocationAdvice = "give the slice a constant capacity, as in make([]T, n, 64), or pass the memory in as a field"

	maxLooseAppend = 4 // the most elements that are appended without a loop
)

// makeSlice is for a capacity that may have become constant by inlining. Package ssa turns the others into arrays.
func (f *frame) makeSlice(in *ssa.MakeSlice) *value {
	length, capacity := f.integer(in.Len), f.integer(in.Cap)
	if !capacity.IsConst() || int64(capacity.Imm) < 0 || f.outlined != nil {
		f.refuse(allocationAdvice, "a kernel cannot allocate, so it cannot call make with a size that varies")
	}
	f.require(f.op(ir.OpLeU, length, capacity), check.Panic, "the length that make is given exceeds the capacity")
	return f.newSlice(in.Type(), length, capacity)
}

// newSlice takes a constant capacity.
func (l *lowerer) newSlice(t types.Type, length, capacity *ir.Value) *value {
	array := types.NewArray(elementOf(t), int64(capacity.Imm))
	l.demandUsable(array)
	l.share(array)
	at := l.variable("", array)
	l.store(at, array, l.zero(array))
	return sliceAt(at, length, capacity)
}

func (f *frame) append(slice, added ssa.Value) *value {
	if f.outlined != nil {
		f.refuse(allocationAdvice, "a kernel cannot allocate, so it cannot call append")
	}
	f.demandRoom(slice, map[ssa.Value]bool{})
	s, more, t := f.operand(slice), f.operand(added), elementOf(slice.Type())
	f.kernel.Capacity = f.kernel.Capacity || s.space != privateSpace
	count, end := more.length(), f.element(s, t, s.length())
	length := f.op(ir.OpAdd, s.length(), count)
	f.require(f.op(ir.OpLeU, length, s.capacity()), check.Panic,
		"append needs more than the slice's capacity, and a kernel cannot allocate")
	if !count.IsConst() || count.Imm > maxLooseAppend {
		f.move(end, more, t, count)
		return sliceAt(s, length, s.capacity())
	}
	elements := make([]*value, count.Imm)
	for i := range elements {
		elements[i] = f.load(f.element(more, t, f.int(int64(i))), t)
	}
	for i, v := range elements {
		f.store(f.element(end, t, f.int(int64(i))), t, v)
	}
	return sliceAt(s, length, s.capacity())
}

// demandRoom refuses to append to a slice that is plainly full, or whose spare room all work-items would share.
func (f *frame) demandRoom(slice ssa.Value, seen map[ssa.Value]bool) {
	if seen[slice] {
		return
	}
	seen[slice] = true
	isFull := false
	switch s := slice.(type) {
	case *ssa.Phi:
		for _, edge := range s.Edges {
			f.demandRoom(edge, seen)
		}
	case *ssa.Call:
		if is[*ssa.Builtin](s.Call.Value) {
			f.demandRoom(s.Call.Args[0], seen)
		}
	case *ssa.Const:
		isFull = true
	case *ssa.Slice:
		high, isConstant := s.High.(*ssa.Const)
		isFull = is[*ssa.Alloc](s.X) && isArray(elementOf(s.X.Type())) &&
			(s.High == nil || isConstant && high.Int64() == elementOf(s.X.Type()).Underlying().(*types.Array).Len())
	case *ssa.UnOp:
		if field, ok := s.X.(*ssa.FieldAddr); ok && elementOf(field.X.Type()).Underlying() == f.fields {
			f.refuse("take a place with work.AtomicAdd on a counter, and index the field with that",
				"a kernel cannot call append on one of its fields: each work-item would write the same place")
		}
	}
	if isFull {
		f.refuse("start from a slice with a constant capacity, as in make([]T, 0, 64)",
			"a kernel cannot allocate, so it cannot call append on a slice with no spare capacity")
	}
}

// move copies elements that may overlap.
func (l *lowerer) move(to, from *value, t types.Type, count *ir.Value) {
	var backwards *ir.Value
	if spaces := []space{to.space, from.space}; to.space == from.space || !slices.Contains(spaces, privateSpace) ||
		slices.Contains(spaces, anySpace) {
		backwards = l.op(ir.OpLtU, l.addressBits(from), l.addressBits(to))
	}
	l.copyElements(to, from, t, count, backwards)
}
