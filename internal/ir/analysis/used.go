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
