package plan

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// Ciphers and hashes spend their time looking up tables. A gather loads its lanes one by one, and takes far longer to
// answer than a load, so a few work-items in scalar registers can beat a vector of them.

const (
	// firstCacheBytes is the least that a core's first cache holds.
	firstCacheBytes = 32 << 10
	// maxScalarLanes is the most work-items whose values fit in the scalar registers.
	maxScalarLanes = 4
)

func (k *Kernel) canUseScalarLanes() bool {
	return k.Enabled(ScalarLanes) && !ir.Contains(k.Func.Blocks, ir.OpAtomic)
}

// mostlyLooksUp reports whether the work-items loop in step, and their inner loops do little but gather.
func (k *Kernel) mostlyLooksUp() bool {
	lookups, cost := 0, 0
	for _, loop := range k.Loops.All {
		for v := range ir.Values(loop.Blocks) {
			if loop.Inner && !k.IsUniform(v) {
				cost += analysis.Cost(v)
			}
			if loop.Inner && k.isLookup(v) {
				lookups++
			}
		}
	}
	return lookups > 0 && cost <= costPerGather*lookups && !slices.ContainsFunc(k.Loops.All, k.IsUneven)
}

func (k *Kernel) isLookup(v *ir.Value) bool { return v.Op == ir.OpLoad && k.IsVarying(v.Args[0]) }

// scalarLanes gives a strategy of scalar lanes where they are sure to win: the work-items are too few to fill vectors,
// or their private tables would not fit in the cache. Otherwise it gives none.
func (p *Plan) scalarLanes(k *Kernel, items int, heavy bool) (s abi.Strategy) {
	tables, bytes := map[*ir.Object]bool{}, 0
	for v := range ir.Values(k.Func.Blocks) {
		if k.isLookup(v) && !isShared(v) && !tables[v.Access().Object] {
			tables[v.Access().Object], bytes = true, bytes+int(v.Access().Object.Size)
		}
	}
	areFew := heavy && items < k.Target.Lanes*k.Facts.Threads
	if !areFew && bytes*k.Target.Lanes < firstCacheBytes || !k.canUseScalarLanes() || !k.mostlyLooksUp() {
		return s
	}
	if !p.Grouped {
		items /= k.Facts.Threads
	}
	for count := 2; count <= min(maxScalarLanes, items); count *= 2 {
		s.Scalars = count
	}
	return s
}
