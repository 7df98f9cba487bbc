package opt

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// maxSunk bounds the stores that are moved to one join.
const maxSunk = 16

// sinkStores moves the stores that several arms of a branch end with, if they are to one place, to where the arms
// join. One whole store then does for several masked ones, and the arms may be left cheap enough to if-convert.
//
//	if (c) *p = 1; else *p = 2;
//	=>
//	if (c) x = 1; else x = 2; *p = x;
func sinkStores(u *pass.Unit) bool {
	f := u.Func
	loops, changed := ir.FindLoops(f), false
	for _, join := range loops.Order {
		for sunk := 0; sunk < maxSunk && loops.HeadedBy(join) == nil; sunk++ {
			arms, stores := storingArms(join)
			if len(arms) < 2 {
				break
			}
			if len(arms) < len(join.Preds) {
				build.JoinEdges(join, arms)
				join = arms[0].Succs[0]
			}
			sinkInto(join, stores)
			changed = true
		}
	}
	return changed
}

// storingArms returns the predecessors of join that end with a store like the first such, and their stores.
func storingArms(join *ir.Block) (arms []*ir.Block, stores []*ir.Value) {
	for _, arm := range join.Preds {
		last := len(arm.Values) - 1
		for last >= 0 && arm.Values[last].Effect() == ir.Pure {
			last--
		}
		if last < 0 || arm.Kind != ir.Jump {
			continue
		}
		if v := arm.Values[last]; v.Op == ir.OpStore && v.Flags == 0 && (stores == nil || placeOf(v) == placeOf(stores[0])) {
			arms, stores = append(arms, arm), append(stores, v)
		}
	}
	return arms, stores
}

// sinkInto takes a store from each of join's predecessors, in their order.
func sinkInto(join *ir.Block, stores []*ir.Value) {
	f := join.Func
	merged, phis := f.CopyValue(stores[0]), len(join.Phis())
	var added []*ir.Value
	for i := 1; i < len(merged.Args); i++ {
		phi := like(f, merged, ir.OpPhi, merged.Args[i].Type)
		for _, store := range stores {
			phi.Args = append(phi.Args, store.Args[i])
		}
		phi.Block, merged.Args[i], added = join, phi, append(added, phi)
	}
	merged.Block, join.Values = join, slices.Insert(join.Values, phis, append(added, merged)...)
	for _, store := range stores {
		store.Block.Values = slices.DeleteFunc(store.Block.Values, func(v *ir.Value) bool { return v == store })
	}
}
