// Package depend finds how the iterations of a parallel loop can depend on each other, and so how the loop must run to
// give the serial result.
//
// The loop's kernel is executed symbolically, once (execute.go, compute.go, memory.go), which gives its accesses to
// shared memory and shows which are updates that commute (update.go). For a launch, their addresses become affine forms
// (evaluate.go) in the host's memory (locate.go), and pairs of them are tested (meet.go, solve.go). The outcome is a
// plan (plan.go), which holds for as long as the numbers that were read for it stay the same (cache.go).
package depend

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln/kiln/internal/frontend/golang"
	"github.com/kiln/kiln/internal/lists"
)

// Analysis is what is known of a kernel before any launch. It may be used from many goroutines.
//
// The kernel calls _iteration(level, number, count) for each level of the nest. A field with a copy of some variable
// for each work-item has the tag private:"NAME", and if the copies are combined, also reduction:"OPERATOR".
type Analysis struct {
	*executor
	// Misused has the reductions that the loop is not proved to combine by their operators alone.
	Misused []string
	// RefusesNaN says that the kernel panics at a NaN that would make a reduction depend on the order.
	RefusesNaN bool
	// HasStores says that the loop may change more than its reductions.
	HasStores bool
	// Trusting gives the plan for iterations that are said to be independent.
	Trusting func() *Plan

	shared     []*access
	loads      []*access        // even those that are private or unused
	reductions []*access        // the stores to the work-items' copies
	pairs      [][2]*access     // that their types do not tell apart; the first is a store
	updated    map[*term]string // the operators of the loads that only updates use
	steering   map[*term]bool   // what may decide whether an inner loop ends
	base       *Plan            // what every launch needs
	fset       *token.FileSet
	recent     atomic.Pointer[[]*outcome]
}

// Analyse takes a kernel's entry.
func Analyse(entry *ssa.Function) *Analysis {
	x := execute(entry)
	a := &Analysis{executor: x, fset: entry.Prog.Fset, updated: map[*term]string{}, steering: map[*term]bool{}}
	a.base, a.Trusting = &Plan{Serial: x.failure, Changes: golang.Changes{}}, sync.OnceValue(a.trust)
	if x.failure != "" {
		return a
	}
	all := a.resolve()
	a.loads = lists.Filter(all, func(own *access) bool { return !own.site.IsStore })
	for _, own := range a.findUpdates(all) {
		name := own.owner.Get("private")
		if own.owner.Get("reduction") != "" && own.site.IsStore {
			a.reductions = append(a.reductions, own)
		}
		switch {
		case name == "":
			a.shared, a.HasStores = append(a.shared, own), a.HasStores || own.site.IsStore
		case own.owner.Get("reduction") == "" && own.site.IsStore: // which is not followed any further
			reachable(a.steering, append(own.gate.since(nil), own.value)...)
		case own.owner.Get("reduction") == "" || own.operator != "":
		case !slices.Contains(a.Misused, name):
			a.Misused = append(a.Misused, name)
		}
	}
	reachable(a.steering, x.exits...)
	for _, l := range x.loops {
		reachable(a.steering, l.entry.since(nil)...)
	}
	for i, store := range a.shared {
		for j, other := range a.shared {
			if store.site.IsStore && (j >= i || !other.site.IsStore) && store.mayAlias(other.class) {
				a.pairs = append(a.pairs, [2]*access{store, other})
			}
		}
	}
	a.markSteady(a.base, a.pairs)
	return a
}

// markSteady tells the optimiser of the loads that meet no store. To it, all nested data is one object.
func (a *Analysis) markSteady(p *Plan, meetings [][2]*access) {
	changing, isTested := map[golang.Site]bool{}, map[*access]bool{}
	for _, pair := range meetings {
		changing[pair[1].site] = true
	}
	for _, own := range a.shared {
		isTested[own] = true
	}
	for _, own := range a.loads {
		changing[own.site] = changing[own.site] || !isTested[own] || own.mayBePrivate || own.isAtomic
	}
	for _, own := range a.loads {
		if !changing[own.site] && p.Changes[own.site] == "" {
			p.Changes[own.site] = golang.Steady
		}
	}
}

// MayStore reports whether the loop may store a number of some type in shared memory, within a field of some name. The
// name is "[]" for an element, and "" for either. A type parameter stands for any type.
func (a *Analysis) MayStore(t types.Type, within string) bool {
	return slices.ContainsFunc(a.shared, func(store *access) bool {
		return store.site.IsStore && store.mayAlias(class{kind: cmp.Or(kindOf(t), store.kind), within: within})
	})
}
