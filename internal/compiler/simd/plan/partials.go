package plan

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/simd/match"
	"github.com/kiln/kiln/internal/ir"
)

// maxPartialRegisters bounds the registers that one array of partial results takes.
const maxPartialRegisters = 4

// Partials is a private array whose elements a loop updates in turn, as in p[k&15] += x. An iteration then depends only
// on one that lies a whole number of registers back, so even floats can be summed in lanes, and in the source's order.
type Partials struct {
	Load, Store *ir.Value
	Counter     *ir.Value // which each iteration steps by one
	Length      int64
}

// findPartials takes one of a loop's stores, and all its accesses.
func findPartials(store *ir.Value, accesses []*ir.Value, in Independence) (p Partials, ok bool) {
	own := slices.DeleteFunc(slices.Clone(accesses), func(v *ir.Value) bool {
		return v.Access().Object != store.Access().Object
	})
	isPlain := func(v *ir.Value) bool {
		return v.Args[0] == store.Args[0] && v.Mem == store.Mem && v.Count == 1 && !v.IsChecked() &&
			in.Nest.Dominates(v.Block, in.Loop.Latch())
	}
	if store.Access().Object.Space != ir.Private || len(own) != 2 || own[0].Op != ir.OpLoad || !isPlain(own[0]) ||
		!isPlain(store) || store.Mem.Bytes() < 4 {
		return p, false
	}
	index, unit := store.Args[0], int64(1)
	for ; index.IsExtension() || index.Op == ir.OpMul && index.Args[1].IsConst(); index = index.Args[0] {
		if index.Op == ir.OpMul {
			unit *= index.Args[1].Int()
		}
	}
	if index.Op != ir.OpAnd || unit != store.AccessBytes() {
		return p, false
	}
	length, isRemainder := match.Divisor(ir.OpAnd, index.Args[1])
	step, _ := in.StepOf(index.Args[0])
	// All the elements are loaded and stored, however few the loop comes to.
	lanes := int64(in.Lanes)
	most := min(maxPartialRegisters*lanes, store.Access().Object.Size/unit)
	return Partials{own[0], store, index.Args[0], length}, isRemainder && step == 1 && lanes <= length && length <= most
}
