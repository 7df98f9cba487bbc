package simd

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// maxExitSteps bounds how far back from a loop's result its working is repeated.
const maxExitSteps = 8

// recomputeAfterLoops gives the code after a loop its own copy of what it derives from one of the loop's counters.
// Lanes that leave at different times must blend each value that they take along, in every round. This way they
// take only the counter, and not also its offsets and tests.
func recomputeAfterLoops(f *ir.Func, loops *ir.Loops) {
	copies := map[*ir.Value]*ir.Value{}
	for _, b := range f.Blocks {
		var repeated func(v *ir.Value, loop *ir.Loop) *ir.Value
		repeated = func(v *ir.Value, loop *ir.Loop) *ir.Value {
			if v.Effect() != ir.Pure || !loops.Holds(loop, v.Block) {
				return v
			}
			if copies[v] == nil || copies[v].Block != b {
				clone := f.CopyValue(v)
				for i, arg := range clone.Args {
					clone.Args[i] = repeated(arg, loop)
				}
				copies[v] = b.Append(clone)
			}
			return copies[v]
		}
		own := func(v *ir.Value) *ir.Value {
			if loop := loops.Left(v.Block, b); loop != nil && followsOneCounter(v, loop, loops) {
				return repeated(v, loop)
			}
			return v
		}
		values := b.Values
		b.Values = make([]*ir.Value, 0, len(values))
		for _, v := range values {
			for i := 0; i < len(v.Args) && v.Op != ir.OpPhi; i++ {
				v.Args[i] = own(v.Args[i])
			}
			b.Append(v)
		}
		if b.Cond != nil {
			b.Cond = own(b.Cond)
		}
	}
}

// followsOneCounter reports whether v is a few steps from one integer phi of a loop's header and nothing else in it.
func followsOneCounter(v *ir.Value, loop *ir.Loop, loops *ir.Loops) bool {
	var counter *ir.Value
	steps := 0
	var strays func(v *ir.Value) bool
	strays = func(v *ir.Value) bool {
		switch {
		case !loops.Holds(loop, v.Block), v == counter:
			return false
		case v.Op == ir.OpPhi && v.Block == loop.Header && v.Type.IsInt() && counter == nil:
			counter = v
			return false
		}
		steps++
		return steps > maxExitSteps || v.Effect() != ir.Pure || v.Op == ir.OpAny || v.Op == ir.OpFirst || slices.ContainsFunc(v.Args, strays)
	}
	return !strays(v)
}
