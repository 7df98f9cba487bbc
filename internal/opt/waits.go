package opt

import "github.com/kiln/kiln/internal/ir"

// Waits is the values whose results a function uses, from which follows where it may wait for another work-item.
type Waits []bool

// FindWaits looks through f as it is now.
func FindWaits(f *ir.Func) Waits {
	used := make(Waits, f.NumValues())
	EachUse(f, func(v *ir.Value, _ *ir.Block) { used[v.ID] = true })
	return used
}

// In returns the accesses by which a loop reads what another work-item may change.
func (used Waits) In(loop *ir.Loop) (watches []*ir.Value) {
	for _, b := range loop.Blocks {
		for _, v := range b.Values {
			if (v.Op == ir.OpAtomic || v.Op == ir.OpLoad && v.Flags&ir.Volatile != 0) && used[v.ID] && !v.Access().Object.IsShadow {
				watches = append(watches, v)
			}
		}
	}
	return watches
}
