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

// WaitsOn returns the accesses by which a loop with no known bound reads what another work-item may change.
// A loop that has any may be waiting for that work-item.
func (c *Cache) WaitsOn(loop *ir.Loop) (accesses []*ir.Value) {
	if c.MaxTrips(loop) != 0 {
		return nil
	}
	for v := range ir.Values(loop.Blocks) {
		watches := v.Op == ir.OpAtomic || v.Op == ir.OpLoad && v.Flags&ir.Volatile != 0
		if watches && c.Used()[v.ID] && !v.Access().Object.IsShadow {
			accesses = append(accesses, v)
		}
	}
	return accesses
}
