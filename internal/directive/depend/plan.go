package depend

// Deciding how a launch runs.

import (
	"cmp"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/internal/frontend/golang"
	"github.com/kiln/kiln/internal/lists"
)

// Launch is what a plan is made for.
type Launch struct {
	Fields unsafe.Pointer // the kernel's struct
	// Read is what the host has read on the loop's behalf, such as its bounds. The loop must not change it.
	Read []Span
	// Reduced is the variables of its reductions, which it must not reach in any other way.
	Reduced []Span
	// Fetch brings a number up to date before it is read.
	Fetch func(number []byte)

	host []Span // Read and Reduced together, kept for its room
}

// Plan is how a launch gives the serial result.
type Plan struct {
	// Serial says why the loop must run in order, if it must.
	Serial string
	// Changes are to be made to the kernel.
	Changes golang.Changes
	// Inspector makes a kernel that stores nothing, but looks for two iterations that reach the same number. If it is
	// not nil, that runs first.
	Inspector golang.Changes
	Inspected int // about how many accesses it inspects in each iteration
	Numbers   int // how many those can reach
	// Doubt says where two iterations may meet.
	Doubt string
	// IsLight says that on a CPU the inspector and the atomics would take longer than the serial loop does.
	IsLight bool
}

// About how many operations a CPU runs in the time of one inspected access, and of one compare-and-swap loop.
const inspectWork, swapWork = 128, 32

func (a *Analysis) position(own *access) string { return a.fset.Position(own.pos).String() }

func (a *Analysis) doubt(pair [2]*access) string {
	if pair[0].pos == pair[1].pos {
		return fmt.Sprintf("two iterations may store the same element at %s", a.position(pair[0]))
	}
	return fmt.Sprintf("what one iteration stores at %s, another may use at %s", a.position(pair[0]), a.position(pair[1]))
}

func (e *evaluator) plan() *Plan {
	p := &Plan{Changes: maps.Clone(e.base.Changes)}
	var meetings, crossings [][2]*access
	for _, pair := range e.pairs {
		switch e.meet(pair[0], pair[1], e.locate(pair[0].address), e.locate(pair[1].address)) {
		case across:
			crossings = append(crossings, pair)
			fallthrough
		case within:
			meetings = append(meetings, pair)
		}
	}
	e.markSteady(p, meetings)
	inspected := e.unsettled(crossings, p)
	for _, pair := range crossings {
		for _, own := range e.shared {
			isUpdated := own.old == pair[0].old || own.old == pair[1].old
			if isUpdated && own.operator != "" && !own.isAtomic && !inspected[pair[0]] && !storeAlike(pair) {
				p.Changes[own.site] = golang.Change(own.operator)
			}
		}
	}
	if len(inspected) > 0 {
		e.inspect(inspected, meetings, p)
	}
	overhead := inspectWork * p.Inspected
	for _, own := range e.shared {
		isSwap := has(own.kind, types.IsFloat) || own.operator == "*"
		if isSwap && own.site.IsStore && p.Changes[own.site] != "" {
			overhead, p.Doubt = overhead+swapWork*own.weight, cmp.Or(p.Doubt, e.doubt([2]*access{own, own}))
		}
	}
	p.IsLight = e.work < overhead
	if own := e.reachesHost(); own != nil {
		p.Serial = fmt.Sprintf("a bound or a variable of the loop may also be reached at %s", e.position(own))
	}
	return p
}

// trust still makes an update atomic if its address is the same in every iteration.
func (a *Analysis) trust() *Plan {
	p := &Plan{Serial: a.base.Serial, Changes: maps.Clone(a.base.Changes)}
	for _, own := range a.shared {
		under := map[*term]bool{}
		reachable(under, own.address)
		switch {
		case own.operator == "" || own.isAtomic || own.value.op == literal:
		case slices.ContainsFunc(a.counters, func(t *term) bool { return under[t] }), isLost(own.address):
		case a.canBeAtomic(own):
			p.Changes[own.site] = golang.Change(own.operator)
		default:
			p.Serial = a.doubt([2]*access{own, own})
		}
	}
	return p
}

// DryRun gives the changes that leave out all of a kernel's stores. It fails if some cannot be left out, or if an inner
// loop might then never end.
func (a *Analysis) DryRun() (changes golang.Changes, ok bool) {
	changes = golang.Changes{}
	for _, own := range a.shared {
		if own.site.IsStore && (own.mayBePrivate || own.isAtomic) {
			return nil, false
		} else if own.site.IsStore {
			changes[own.site] = golang.Drop
		}
	}
	mayHang := func(pair [2]*access) bool { return !pair[1].site.IsStore && a.steering[pair[1].value] }
	return changes, !slices.ContainsFunc(a.pairs, mayHang)
}

// storeAlike reports whether two accesses are stores of a value that is the same in every iteration.
func storeAlike(pair [2]*access) bool {
	var isUniform func(t *term) bool
	isUniform = func(t *term) bool {
		return t.op == literal || t.op == load && t.args[0].root().op == fields ||
			(t.op == binary || t.op == convert) && lists.All(t.args, isUniform)
	}
	return pair[1].site.IsStore && pair[0].value == pair[1].value && isUniform(pair[0].value)
}

// canBeAtomic reports whether an access belongs to an update that a device can make in one step.
func (a *Analysis) canBeAtomic(own *access) bool {
	return own.operator != "" && (own.kind == types.Bool || sizeOf(own.kind) >= 4 && !has(own.kind, types.IsComplex)) &&
		lists.All(a.shared, func(other *access) bool {
			return other.old != own.old || !other.isPart && !other.mayBePrivate && other.operator == own.operator
		})
}

// unsettled returns the accesses of the pairs whose order may matter.
func (a *Analysis) unsettled(crossings [][2]*access, p *Plan) map[*access]bool {
	inspected := map[*access]bool{}
	for size := -1; size != len(inspected); {
		size = len(inspected)
		for _, pair := range crossings {
			commute := pair[0].operator == pair[1].operator && a.canBeAtomic(pair[0]) && a.canBeAtomic(pair[1])
			if (commute || storeAlike(pair)) && !inspected[pair[0]] && !inspected[pair[1]] {
				continue
			}
			inspected[pair[0]], inspected[pair[1]] = true, true
			if p.Doubt == "" {
				p.Doubt = a.doubt(pair)
			}
		}
	}
	return inspected
}

// inspect plans the inspector. That must also keep the stores which the same iteration may load again.
func (e *evaluator) inspect(inspected map[*access]bool, meetings [][2]*access, p *Plan) {
	for _, pair := range meetings {
		store, load := pair[0], pair[1]
		isInLoop := false
		for l := store.loop; l != nil && l != e.schedule; l = l.outer {
			isInLoop = isInLoop || l.holds(load.loop)
		}
		if !load.site.IsStore && (load.number > store.number || isInLoop) && load.operator == "" {
			inspected[store], inspected[load] = true, true
		}
	}
	p.Inspector = maps.Clone(p.Changes)
	for _, own := range e.shared {
		if own.site.IsStore && p.Inspector[own.site] != golang.Inspect {
			p.Inspector[own.site] = golang.Drop
		}
		if slices.ContainsFunc(e.shared, func(other *access) bool { return inspected[other] && other.old == own.old }) {
			p.Inspector[own.site] = golang.Inspect
			p.Inspected += own.weight
			for _, s := range e.locate(own.address).spans {
				p.Numbers += int(s.Size / sizeOf(own.kind))
			}
		}
		mayHang := !own.site.IsStore && e.steering[own.value] // on a value that an earlier iteration has yet to store
		if (own.mayBePrivate || own.isAtomic) && own.site.IsStore || inspected[own] && (own.isAtomic || mayHang) {
			p.Serial = p.Doubt
		}
	}
	for _, pair := range meetings { // in a kernel, the addresses in two fields that overlap are not alike
		own, other := e.locate(pair[0].address), e.locate(pair[1].address)
		if inspected[pair[0]] && inspected[pair[1]] && own.isFixed && other.isFixed &&
			pair[0].address.root() != pair[1].address.root() {
			p.Serial = e.doubt(pair)
		}
	}
}

// reachesHost returns an access to memory that the host has used on the loop's behalf, or nil.
func (e *evaluator) reachesHost() *access {
	for _, own := range e.shared { // so that the plan is known to depend on them, whatever the host has used
		if own.site.IsStore || len(e.launch.Reduced) > 0 {
			e.locate(own.address)
		}
	}
	reaches := func(own *access, s Span) bool {
		other := fixedPlace(s, e.newAtom(0, s.Size-1))
		return s.Size > 0 && e.meet(own, nil, e.locate(own.address), other) != never
	}
	for checked, isFirst := 0, true; isFirst || checked < len(e.numbers); isFirst = false { // each test may read more
		read := slices.Concat(e.launch.Read, e.numbers[checked:])
		checked = len(e.numbers)
		for _, own := range e.shared {
			isReached := func(s Span) bool { return reaches(own, s) }
			if slices.ContainsFunc(e.launch.Reduced, isReached) || own.site.IsStore && slices.ContainsFunc(read, isReached) {
				return own
			}
		}
	}
	return nil
}
