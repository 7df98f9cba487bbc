package analysis

import "github.com/kiln/kiln/internal/ir"

// Used says, by their numbers, which values have a use.
type Used []bool

// FindUsed looks through f as it is now.
func FindUsed(f *ir.Func) Used {
	used := make(Used, f.NumValues())
	f.EachUse(func(v *ir.Value, _ *ir.Block) { used[v.ID] = true })
	return used
}

// Watches returns the accesses by which a loop reads what another work-item may change.
func (used Used) Watches(loop *ir.Loop) (watches []*ir.Value) {
	for _, b := range loop.Blocks {
		for _, v := range b.Values {
			if (v.Op == ir.OpAtomic || v.Op == ir.OpLoad && v.Flags&ir.Volatile != 0) && used[v.ID] && !v.Access().Object.IsShadow {
				watches = append(watches, v)
			}
		}
	}
	return watches
}
