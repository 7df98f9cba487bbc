package loops

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// maxExitOperations bounds the operations that are repeated after a loop for one of its results.
const maxExitOperations = 8

// RewriteExitValues makes the code after a loop compute for itself whatever it needs that derives from one of the
// loop's counters. When lanes leave a loop at different times, each value that they take along must be blended in every
// iteration. This way they take only the counter.
//
//	before:  do { k++;  p = 4*k + 16 } while (...);  use p, k
//	after:   do { k++ } while (...)
//	         use 4*k + 16, k
//
// Nothing that merges values may come between it and widening.
func RewriteExitValues(f *ir.Func) bool {
	nest, values := build.Normalize(f), f.NumValues()
	if len(nest.All) == 0 {
		return false
	}
	for _, b := range f.Blocks {
		var left *ir.Loop
		build.Rematerialise(b, func(v *ir.Value, depth int) bool {
			if depth > 0 {
				return nest.Holds(left, v.Block)
			}
			left = nest.Left(v.Block, b)
			return left != nil && derivesFromOneCounter(v, left, nest)
		})
	}
	return f.NumValues() > values
}

// derivesFromOneCounter reports whether v is a few operations away from one integer phi of a loop's header, and needs
// nothing else that the loop computes.
func derivesFromOneCounter(v *ir.Value, loop *ir.Loop, nest *ir.Loops) bool {
	var counter *ir.Value
	operations := 0
	var needsMore func(v *ir.Value) bool
	needsMore = func(v *ir.Value) bool {
		switch {
		case !nest.Holds(loop, v.Block), v == counter:
			return false
		case v.Op == ir.OpPhi && v.Block == loop.Header && v.Type.IsInt() && counter == nil:
			counter = v
			return false
		}
		operations++
		return operations > maxExitOperations || v.Effect() != ir.Pure || v.Op == ir.OpAny || v.Op == ir.OpFirst ||
			slices.ContainsFunc(v.Args, needsMore)
	}
	return !needsMore(v)
}
