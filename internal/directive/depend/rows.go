package depend

// Whether lanes had better take the iterations of a loop's inner loops than its own.

import (
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/kiln/kiln/internal/lists"
)

// maxRowStep is the most elements by which an iteration may move along a row, as it does through a picture's channels.
const maxRowStep = 4

// WalksRows reports whether the busiest inner loops go along rows, and carry nothing but counters and reductions of
// integers. Lanes that took a row each would have to transpose or gather them.
func (a *Analysis) WalksRows() bool {
	busiest, byLoop := 0, map[*loop][]*access{}
	for _, own := range a.shared {
		busiest = max(busiest, own.weight)
	}
	for _, own := range a.shared {
		if own.weight == busiest {
			byLoop[own.loop] = append(byLoop[own.loop], own)
		}
	}
	return busiest > 1 && lists.All(slices.Collect(maps.Keys(byLoop)), func(l *loop) bool {
		return a.walksRow(l, byLoop[l])
	})
}

func (a *Analysis) walksRow(l *loop, accesses []*access) bool {
	s := steps{l, map[*term]int64{}}
	for _, p := range l.phis {
		switch {
		case p.op != phi || len(p.args) < 2 || p.args[1] == p:
		case !has(p.kind, types.IsInteger):
			return false
		case p.args[1].op == binary && p.args[1].args[0] == p && p.args[1].args[1].op == literal:
			s.known[p] = min(abs(p.args[1].args[1].n), far)
		case !a.isReduced(p):
			return false
		}
	}
	stores := lists.Filter(accesses, func(own *access) bool { return own.site.IsStore })
	return len(s.known) > 0 && lists.All(accesses, func(own *access) bool {
		step := s.of(own.address)
		isCarried := !own.site.IsStore &&
			slices.ContainsFunc(stores, func(store *access) bool { return rowOf(store) == rowOf(own) }) &&
			!slices.ContainsFunc(stores, func(store *access) bool { return store.address == own.address })
		return abs(step) <= maxRowStep && (step != 0 || !own.site.IsStore) && !isCarried && !own.isAtomic
	})
}

// rowOf is the slice or array of which an access takes an element.
func rowOf(own *access) *term {
	t := own.address
	for t.op == field {
		t = t.args[0]
	}
	if t.op == element {
		return t.args[0]
	}
	return t
}

func (a *Analysis) isReduced(p *term) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(Operators)), func(operator string) bool {
		m := matcher{a.terms, operator, p, dependents(p, p.args[1]), map[*term]bool{}, nil}
		return m.combines(p.args[1])
	})
}

// steps has how far terms move, in elements if they are addresses, in each iteration of a loop.
type steps struct {
	loop  *loop
	known map[*term]int64
}

// far stands for a step that is not known.
const far = 1 << 20

func (s steps) of(t *term) int64 {
	step, isKnown := s.known[t]
	if isKnown || t.op == phi && !s.loop.holds(t.loop) {
		return step
	}
	s.known[t] = far // for a cycle
	switch {
	case t.op == phi:
		step = far
	case t.op == convert && has(t.args[0].kind, types.IsInteger), t.op == field:
		step = s.of(t.args[0])
	case t.op == element, t.op == window, t.op == binary && t.tok == token.ADD:
		step = s.of(t.args[0]) + s.of(t.args[1])
	case t.op == binary && t.tok == token.SUB && s.of(t.args[1]) != far:
		step = s.of(t.args[0]) - s.of(t.args[1])
	case t.op == binary && t.tok == token.MUL && t.args[0].op == literal:
		step = min(abs(t.args[0].n), far) * s.of(t.args[1])
	case t.op == binary && t.tok == token.MUL && t.args[1].op == literal:
		step = min(abs(t.args[1].n), far) * s.of(t.args[0])
	case slices.ContainsFunc(t.args, func(arg *term) bool { return s.of(arg) != 0 }):
		step = far
	}
	if abs(step) > maxRowStep {
		step = far
	}
	s.known[t] = step
	return step
}
