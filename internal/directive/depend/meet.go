package depend

// The dependence test: whether two accesses can reach the same number in one launch.

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/lists"
)

// evaluator is the state of that test.
type evaluator struct {
	*Analysis
	launch     *Launch
	fieldsSize int64

	atoms     int
	forms     map[*term]form
	divisions map[division][2]form
	trips     map[*loop]form
	places    map[*term]*place
	memories  map[memoryKey]*memory
	overlaps  map[[2]extent]overlap
	stepsOf   map[[2]*term]step
	effort    int

	// The outcome depends on nothing but what has been read.
	arguments, readings []reading
	numbers             []Span // the readings that are no pointers or lengths
}

type meeting uint8

const (
	never  meeting = iota
	within         // in one iteration, if at all
	across         // perhaps in two
)

// extent is the offsets from low up to high, in each span of some memory.
type extent struct {
	*memory
	low, high int64
}

func (p *place) extent() extent {
	low, high := p.offset.bounds()
	return extent{p.memory, max(low, 0), min(high+1, p.end)}
}

func (x extent) of(s Span) (from, to uintptr) {
	return s.Start + uintptr(x.low), s.Start + uintptr(max(min(x.high, s.Size), 0))
}

// overlap is how the spans of two extents do.
type overlap struct {
	count int  // up to 2
	last  Span // of the second extent
	// isForeign says that two of them come from different pointers or slices.
	isForeign bool
}

// overlapOf sweeps over the two lists of spans.
func (e *evaluator) overlapOf(a, b extent) overlap {
	o, isKnown := e.overlaps[[2]extent{a, b}]
	if isKnown {
		return o
	}
	rest := b.spans
	for _, s := range a.spans {
		from, to := a.of(s)
		for i := 0; from < to && i < len(rest) && (!o.isForeign || o.count < 2); i++ {
			otherFrom, otherTo := b.of(rest[i])
			if otherFrom >= to {
				break
			} else if otherTo > from && otherFrom < otherTo {
				o = overlap{min(o.count+1, 2), rest[i], o.isForeign || s.holder != rest[i].holder}
			} else if i == 0 {
				rest, i = rest[1:], -1
			}
		}
	}
	e.overlaps[[2]extent{a, b}] = o
	return o
}

// coordinates returns pairs of forms that are all equal where two places are. isApart says that they never are.
func (e *evaluator) coordinates(a, b *place) (pairs [][2]form, isApart bool) {
	if b.isFixed && !a.isFixed {
		pairs, isApart = e.coordinates(b, a)
		for i := range pairs {
			slices.Reverse(pairs[i][:])
		}
		return pairs, isApart
	}
	o := e.overlapOf(a.extent(), b.extent())
	switch {
	case o.count == 0:
		return nil, true
	case a.isFixed && o.count == 1:
		pairs = [][2]form{{a.offset.offset(int64(a.spans[0].Start - o.last.Start)), b.offset}}
		if b.isFixed || b.holder == nil {
			return pairs, false
		}
		a = &place{memory: &memory{holder: fixedPlace(Span{Start: o.last.holder, Size: 8}, constantForm(0))}}
	case o.isForeign || a.holder == nil || b.holder == nil || a.isFixed:
		return nil, false
	default:
		pairs = [][2]form{{a.offset, b.offset}}
	}
	outer, isApart := e.coordinates(a.holder, b.holder)
	return append(pairs, outer...), isApart
}

func fixedPlace(s Span, offset form) *place {
	return &place{memory: &memory{spans: []Span{s}, isFixed: true}, offset: offset, end: infinity}
}

// meet tests two accesses. If b is nil, its place is one that the host uses.
func (e *evaluator) meet(a, b *access, own, other *place) meeting {
	pairs, isApart := e.coordinates(own, other)
	if isApart || slices.ContainsFunc(pairs, differInRemainder) {
		return never
	} else if b != nil && e.identifyIteration(pairs) {
		return within
	} else if e.effort > maxEffort {
		return across
	}
	relations := onSide(0, nil, e.factsOf(a, own)...)
	for _, pair := range pairs {
		relations = append(relations, difference(pair[0], pair[1], 0, zero))
	}
	if b == nil && e.isPossible(relations) {
		return across
	} else if b == nil {
		return never
	}
	relations = onSide(1, relations, e.factsOf(b, other)...)
	for _, t := range e.counters { // the first in which the two iterations differ
		c, negated := e.form(t), form{}.plus(-1, e.form(t))
		if e.isPossible(append(relations, difference(c, c, 1, natural))) ||
			a != b && e.isPossible(append(relations, difference(negated, negated, 1, natural))) {
			return across
		}
		relations = append(relations, difference(c, c, 0, zero))
	}
	return within
}

// difference relates f in one iteration to g in another: f-g-gap has a sign.
func difference(f, g form, gap int64, sign sign) relation {
	return relation{[2]form{f.offset(-gap), form{}.plus(-1, g)}, sign}
}

// factsOf returns what holds where an access is made: its conditions, and that its indices are in range.
func (e *evaluator) factsOf(a *access, p *place) []constraint {
	facts := e.assume(a.gate)
	for ; p != nil; p = p.holder {
		for _, t := range p.steps {
			if t.op != element && t.op != window {
				continue
			}
			index := e.form(t.args[1])
			facts = append(facts, constraint{form: index})
			if t.op == element {
				facts = append(facts, index.offset(1).atMost(e.form(t.args[2])))
			}
		}
	}
	return facts
}

// differInRemainder is the GCD test, which tells a[2*i] from a[2*i+1].
func differInRemainder(pair [2]form) bool {
	var d int64
	for _, a := range slices.Concat(pair[0].addends, pair[1].addends) {
		d = gcd(d, a.factor)
	}
	gap := pair[0].constant - pair[1].constant
	return gap != 0 && (d == 0 || gap%d != 0)
}

// identifyIteration reports whether equal coordinates plainly mean equal counters, as the digits of a number do.
func (e *evaluator) identifyIteration(pairs [][2]form) bool {
	var identified []addend
	for _, pair := range pairs {
		digits := slices.Clone(pair[0].addends)
		slices.SortFunc(digits, func(a, b addend) int { return cmp.Compare(abs(b.factor), abs(a.factor)) })
		for i := 0; i < len(digits) && pair[0].constant == pair[1].constant &&
			slices.Equal(pair[0].addends, pair[1].addends); i++ {
			low, high := form{addends: digits[i+1:]}.bounds()
			if low <= -infinity || high >= infinity || high-low >= abs(digits[i].factor) {
				break
			}
			identified = append(identified, digits[i])
		}
	}
	return lists.All(e.counters, func(t *term) bool {
		c := e.form(t)
		return c.isConstant() || slices.ContainsFunc(identified, func(a addend) bool { return a.atom == c.addends[0].atom })
	})
}
