package depend

// What the choice between a launch and the serial loop needs to know, before the kernel has even been parsed.

import (
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// Traits describes one iteration of a loop.
type Traits struct {
	Work     int  // about how many operations it has
	HasLoops bool // so Work is only a guess
	// IsIrregular says that its data decides where it reads or how long it takes, so that lanes may gain nothing.
	IsIrregular bool
	// Scatters says that it does little but update the elements of a reduction.
	Scatters bool
	// ReadsStrings says that it compares or indexes them, which lanes would do byte by byte, with a gather for each.
	ReadsStrings bool

	// IsInexact says that the kernel may give other values than Go's code, even in the same order.
	IsInexact bool
	// Multiplies says that it multiplies floats, which Go's compiler may fuse with an addition.
	Multiplies bool
	// ReducesFloats says that a reduction's result depends on the order. With Regroups it also depends on whether the
	// iteration starts from the running value or from the identity.
	ReducesFloats, Regroups bool
}

// Join gives the traits of a loop that may be either of two.
func (t Traits) Join(u Traits) Traits {
	return Traits{
		max(t.Work, u.Work), t.HasLoops || u.HasLoops, t.IsIrregular || u.IsIrregular, t.Scatters || u.Scatters,
		t.ReadsStrings || u.ReadsStrings, t.IsInexact || u.IsInexact, t.Multiplies || u.Multiplies,
		t.ReducesFloats || u.ReducesFloats, t.Regroups || u.Regroups,
	}
}

// ShunsLanes reports whether one iteration at a time is likely to be the faster.
func (t Traits) ShunsLanes() bool { return t.Scatters || t.ReadsStrings && !t.HasLoops }

// scatterWork is the most operations for each update of an element at which lanes would lose more than they gain.
const scatterWork = 64

// Traits sums up the analysis.
func (a *Analysis) Traits() Traits {
	t := a.traits
	t.Work = max(a.work, 1)
	if a.failure != "" {
		return t
	}
	updates, steering := 0, map[*term]bool{}
	reachable(steering, a.exits...)
	for _, store := range a.reductions {
		isInMemory := a.schedule.holds(store.loop)
		if isInMemory {
			updates += store.weight
		}
		switch {
		case !has(store.kind, types.IsFloat|types.IsComplex):
		case store.operator == "+" || store.operator == "*":
			t.ReducesFloats = true
			t.Regroups = t.Regroups || isInMemory || a.roundings(store.value, dependents(store.old, store.value)) > 1
		case a.HasStores: // after which the serial loop cannot settle a NaN or the sign of a zero
			t.IsInexact = true
		}
	}
	for _, own := range slices.Concat(a.shared, a.reductions) {
		reachable(steering, own.address)
	}
	t.Scatters = t.Work <= updates*scatterWork
	t.IsIrregular = t.ReadsStrings || slices.ContainsFunc(a.shared, func(own *access) bool {
		return own.isAtomic || !own.site.IsStore && steering[own.value]
	})
	return t
}

// roundings is how often an iteration may round a reduction's running value on the way to t, or else 2. It takes the
// terms that depend on that value.
func (a *Analysis) roundings(t *term, running map[*term]bool) int {
	known := map[*term]int{}
	var count func(t *term) int
	count = func(t *term) (n int) {
		if n, isKnown := known[t]; isKnown || !running[t] || t.op == load {
			return n
		}
		known[t] = 0 // for a loop's back edge
		for _, arg := range t.args {
			n = max(n, count(arg))
		}
		switch {
		case t.op == binary && t.tok != token.QUO:
			n++
		case t.op != choice && (t.op != phi || !t.loop.holds(a.schedule)):
			n = 2
		}
		known[t] = n
		return n
	}
	return count(t)
}

// exactFunctions are those of package math whose every bit is defined.
const exactFunctions = "Abs Ceil Copysign Dim Float32bits Float32frombits Float64bits Float64frombits Floor Frexp " +
	"Ilogb Inf IsInf IsNaN Ldexp Logb Mod Modf NaN Nextafter Nextafter32 Remainder Round RoundToEven Signbit Sqrt Trunc"

// About how many operations a function of the kernel's library takes.
const libraryWork, inexactWork = 20, 100

// noteCall takes the name of such a function, with its package's.
func (f *frame) noteCall(name string) {
	work := libraryWork
	if own, isMath := strings.CutPrefix(name, "math."); isMath && !slices.Contains(strings.Fields(exactFunctions), own) {
		work, f.traits.IsInexact = inexactWork, true
	}
	f.work += work * f.weight
}
