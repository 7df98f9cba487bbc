package clc

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// NVIDIA's compiler (driver 580) miscounts the iterations of some loops that have several exits on unsigned
// comparisons, as Go's slicing gives, and then deletes their back edges. So those comparisons are hidden from it.

// opaqueZero is zero in every launch, which the driver's compiler cannot know.
const opaqueZero = "get_global_offset(2)"

// unsignedExits finds the unsigned comparisons that decide an exit of a loop with more than one.
func unsignedExits(f *ir.Func) map[*ir.Value]bool {
	loops, found := ir.FindLoops(f), map[*ir.Value]bool{}
	var search func(v *ir.Value)
	search = func(v *ir.Value) {
		if _, seen := found[v]; seen || v.Type != ir.Bool {
			return
		}
		found[v] = v.Op == ir.OpLtU || v.Op == ir.OpLeU
		for _, arg := range v.Args {
			search(arg)
		}
	}
	for _, loop := range loops.All {
		exits := slices.DeleteFunc(slices.Clone(loop.Blocks), func(b *ir.Block) bool { return !loops.Leaves(loop, b) })
		for i := 0; i < len(exits) && len(exits) > 1; i++ {
			search(exits[i].Cond)
		}
	}
	return found
}
