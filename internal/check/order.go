package check

import (
	"cmp"
	"math"
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// Compare orders faults by group, barrier interval and work-item.
func (f *Fault) Compare(to *Fault) int {
	return cmp.Or(cmp.Compare(f.Group, to.Group), cmp.Compare(f.Interval, to.Interval), cmp.Compare(f.Item, to.Item))
}

// order sorts summaries by group, interval, work-item and execution, and then moves causes ahead of their effects.
func order(summaries []*summary) {
	when := func(t *summary) *Fault {
		fault := t.first
		if t.divergence != nil {
			fault.Item = math.MaxUint64 // a barrier ends its interval
		}
		return &fault
	}
	slices.SortFunc(summaries, func(a, b *summary) int {
		return cmp.Or(when(a).Compare(when(b)), cmp.Compare(a.arrival, b.arrival))
	})
	for i, cause := range summaries {
		if cause.kind != DataRace && cause.kind != BarrierDivergence {
			continue
		}
		if effect := slices.IndexFunc(summaries[:i], cause.explains); effect >= 0 {
			copy(summaries[effect+1:], summaries[effect:i])
			summaries[effect] = cause
		}
	}
}

// explains reports whether t may be why effect came about, though it could only be seen later. A work-item that
// skips a barrier races, and one that races reads what has not been written yet.
func (t *summary) explains(effect *summary) bool {
	var unset *ir.Object
	if effect.kind == Uninitialized && effect.first.origin() != nil {
		unset = effect.first.origin().Object
	}
	if t.kind == DataRace {
		return unset == t.first.Site.Object
	}
	return effect.first.Group == t.first.Group && effect.first.Interval == t.first.Interval &&
		(effect.kind == DataRace && !effect.first.steers() || unset != nil && unset.Space == ir.Local)
}

// steers reports whether a race is on a value that chooses between barriers.
func (f *Fault) steers() bool {
	if f.Site.Kind != DataRace {
		return false
	}
	other, _, _ := f.rival()
	return f.Site.ControlsBarrier || other.ControlsBarrier
}
