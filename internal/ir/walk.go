package ir

import (
	"iter"
	"slices"
)

// Values yields the values of blocks, in order.
func Values(blocks []*Block) iter.Seq[*Value] {
	return func(yield func(*Value) bool) {
		for _, b := range blocks {
			for _, v := range b.Values {
				if !yield(v) {
					return
				}
			}
		}
	}
}

// Contains reports whether blocks hold any of the operations.
func Contains(blocks []*Block, ops ...Op) bool {
	return ContainsFunc(blocks, func(v *Value) bool { return slices.Contains(ops, v.Op) })
}

// ContainsFunc reports whether blocks hold a value that is wanted.
func ContainsFunc(blocks []*Block, wanted func(*Value) bool) bool {
	for v := range Values(blocks) {
		if wanted(v) {
			return true
		}
	}
	return false
}

// Leaves reports whether b has a successor outside loop.
func (l *Loops) Leaves(loop *Loop, b *Block) bool {
	return slices.ContainsFunc(b.Succs, func(s *Block) bool { return !l.Holds(loop, s) })
}

// EachUse calls visit for each use of a value that belongs to a block. A phi's use is in the predecessor.
func (f *Func) EachUse(visit func(v *Value, usedIn *Block)) {
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			for i, arg := range v.Args {
				switch {
				case arg.Block == nil:
				case v.Op == OpPhi:
					visit(arg, b.Preds[i])
				default:
					visit(arg, b)
				}
			}
		}
		if b.Cond != nil && b.Cond.Block != nil {
			visit(b.Cond, b)
		}
	}
}

// Objects lists the objects that a function accesses, in order of first use. It serves from StageCore on.
func (f *Func) Objects() []*Object {
	var objects []*Object
	seen := map[*Object]bool{}
	for v := range Values(f.Blocks) {
		if v.IsAccess() && !seen[v.Access().Object] {
			seen[v.Access().Object] = true
			objects = append(objects, v.Access().Object)
		}
	}
	return objects
}

// Size counts the blocks of f and their values.
func (f *Func) Size() int {
	size := len(f.Blocks)
	for _, b := range f.Blocks {
		size += len(b.Values)
	}
	return size
}
