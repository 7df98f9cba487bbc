package plan

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// The cost model sees no data and no caches, so it also names the strategies that might beat its own. The device times
// them if the kernel runs for long enough.

const (
	maxAlternatives = 5
	// maxAlternativeCost bounds the code of all the parts together.
	maxAlternativeCost = 4 * maxInterleavedCost
	// minRefilledRow is how many work-items a row needs for each lane, or the lanes soon run dry.
	minRefilledRow = 4
)

// alternativesTo lists the likeliest first.
func (p *Plan) alternativesTo(favoured abi.Strategy, k *Kernel, o orientation) (list []abi.Strategy) {
	// The order of printed lines should not change from one launch to the next.
	if ir.ContainsFunc(k.Func.Blocks, printsText) {
		return nil
	}
	extent, lanes, cost := p.extent(k.Facts), k.Target.Lanes, analysis.BlocksCost(k.Func.Blocks)
	seen := []ir.Gang{shapeOf(favoured, extent, lanes, o)}
	add := func(s abi.Strategy) {
		gang := shapeOf(s, extent, lanes, o)
		if s.Parts > abi.MaxParts || s.Parts > 1 && !k.Enabled(Interleave) ||
			s.Copies() > 1 && s.Copies()*cost > maxAlternativeCost ||
			s.Scalars*k.Facts.Threads > extent[0]*extent[1]*extent[2] && !p.Grouped ||
			!p.Grouped && gang.Lanes() > lanes && gang.Lanes()*k.Facts.Threads > extent[0]*extent[1]*extent[2] {
			return
		}
		if s.Refills && extent[0] >= minRefilledRow*gang.Lanes() || !s.Refills && !slices.Contains(seen, gang) {
			list = append(list, s)
		}
		if !s.Refills {
			seen = append(seen, gang)
		}
	}
	isUneven := slices.ContainsFunc(k.Loops.All, k.IsUneven)
	if isUneven && p.canRefill(k) {
		add(abi.Strategy{Parts: 2, Refills: true})
		add(abi.Strategy{Parts: 1, Refills: true})
	}
	withParts := func(parts int) abi.Strategy { return abi.Strategy{Parts: max(parts, 1), Dimension: favoured.Dimension} }
	if favoured.Half {
		add(withParts(1))
	} else if k.spillsWideValues() {
		add(abi.Strategy{Parts: 1, Half: true})
	}
	add(withParts(2 * favoured.Parts))
	if k.canUseScalarLanes() && k.mostlyLooksUp() {
		add(abi.Strategy{Scalars: 4})
		add(abi.Strategy{Scalars: 2})
	}
	gathers := ir.ContainsFunc(k.Func.Blocks, k.goesByLane)
	if k.Enabled(ScalarFallback) && (gathers || isUneven || lanes > extent[0]*extent[1]*extent[2]) {
		add(abi.Strategy{})
	}
	add(withParts(favoured.Parts / 2))
	add(withParts(4 * favoured.Parts))
	if gathers && k.Enabled(Interchange) && extent[1-min(favoured.Dimension, 1)] >= lanes {
		add(abi.Strategy{Parts: max(favoured.Parts, 1), Dimension: 1 - min(favoured.Dimension, 1)})
	}
	add(withParts(favoured.Parts / 4))
	return list[:min(len(list), maxAlternatives)]
}

// goesByLane reports whether v is an access that lanes along x would make one at a time.
func (k *Kernel) goesByLane(v *ir.Value) bool {
	if !v.IsAccess() {
		return false
	}
	return v.Op == ir.OpAtomic || k.IsVarying(v.Args[0]) || abs(k.Of(v.Args[0]).Stride[0]) >= CacheLine
}

// canRefill reports whether lanes may take new work-items at different times.
func (p *Plan) canRefill(k *Kernel) bool {
	return k.Enabled(Refill) && !p.Barriers && !p.LocalMemory && k.Facts.Narrow
}

// printsText leaves out the value of a panic.
func printsText(v *ir.Value) bool {
	format, ok := v.Aux.(*ir.Format)
	return ok && (format.Go == nil || format.Go.Use == ir.PrintsOutput || format.Go.Use == ir.PrintsError)
}
