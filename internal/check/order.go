package check

import (
	"cmp"
	"math"
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

func compareFaults(a, b *Fault) int {
	return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Interval, b.Interval), cmp.Compare(a.Item, b.Item))
}

// order sorts tallies by group, interval, work-item and execution, and then moves causes ahead of their effects.
func order(tallies []*tally) {
	when := func(t *tally) *Fault {
		fault := t.first
		if t.divergence != nil {
			fault.Item = math.MaxUint64 // a barrier ends its interval
		}
		return &fault
	}
	slices.SortFunc(tallies, func(a, b *tally) int {
		return cmp.Or(compareFaults(when(a), when(b)), cmp.Compare(a.arrival, b.arrival))
	})
	for i, cause := range tallies {
		if cause.kind != DataRace && cause.kind != BarrierDivergence {
			continue
		}
		if effect := slices.IndexFunc(tallies[:i], cause.explains); effect >= 0 {
			copy(tallies[effect+1:], tallies[effect:i])
			tallies[effect] = cause
		}
	}
}

// explains reports whether t may be why effect came about, though it could only be seen later. A work-item that
// skips a barrier races, and one that races reads what has not been written yet.
func (t *tally) explains(effect *tally) bool {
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
	return f.Site.Steers || other.Steers
}
