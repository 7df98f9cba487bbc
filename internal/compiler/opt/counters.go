package opt

import "github.com/kiln/kiln/internal/ir"

// boundCounters widens the phis of a loop's header, which hold their starting spans, to all that they can become,
// and bounds the loop's trips. Values inside the loop have no span yet, so they count as anything.
func (r *ranges) boundCounters(loop *ir.Loop) {
	back := loop.Header.PredIndex(loop.Latches[0])
	tests := r.continuingTests(loop)
	var phis []*ir.Value
	var starts []span
	for _, phi := range loop.Header.Phis() {
		if isBounded(phi.Type) {
			phis, starts = append(phis, phi), append(starts, r.values[phi.ID].known)
			r.values[phi.ID].defined = false
		}
	}
	spans := make([]span, len(phis))
	trips := &r.trips[loop.Index]
	for i, phi := range phis {
		spans[i] = r.unsteadySpan(phi, phi.Args[back], starts[i])
		for _, test := range tests {
			if s, rounds, ok := r.counterSpan(phi, phi.Args[back], starts[i], test); ok {
				if spans[i] = spans[i].intersect(s); rounds != 0 && (*trips == 0 || rounds < *trips) {
					*trips = rounds
				}
			}
		}
	}
	for i, phi := range phis {
		if step, ok := r.distance(phi, phi.Args[back], 6); ok && *trips != 0 && *trips < 1<<40 {
			if travel, ok := step.times(span{0, int64(*trips - 1)}); ok {
				spans[i] = spans[i].intersect(spanOf(ir.OpAdd, phi.Type, starts[i], travel))
			}
		}
	}
	for i, phi := range phis {
		r.define(phi, spans[i])
	}
}

// continuingTests returns the comparisons that have held whenever the loop goes round.
func (r *ranges) continuingTests(loop *ir.Loop) []comparison {
	var tests []comparison
	for b := loop.Latches[0]; b != loop.Header; b = r.loops.Parent(b) {
		if from := b.Preds[0]; len(b.Preds) == 1 && from.Kind == ir.Branch && r.loops.Of(from) == loop {
			EachPart(from.Cond, from.Succs[0] == b, func(cond *ir.Value, holds bool) {
				if c, ok := comparisonOf(cond, holds); ok {
					tests = append(tests, c)
				}
			})
		}
	}
	return tests
}

// unsteadySpan bounds a phi by the form of its next value alone.
func (r *ranges) unsteadySpan(phi, next *ir.Value, start span) span {
	if (next.Op == ir.OpShrS || next.Op == ir.OpShrU || next.Op == ir.OpDivU || next.Op == ir.OpDivS && r.at(next.Args[1]).lo > 0) &&
		next.Args[0] == phi && start.lo >= 0 {
		return span{0, start.hi}
	}
	if next.Block == nil || r.values[next.ID].defined {
		return start.union(r.at(next))
	}
	return start.union(r.transfer(next, 1))
}

// distance bounds v - phi, before any wrapping.
func (r *ranges) distance(phi, v *ir.Value, depth int) (span, bool) {
	switch {
	case v == phi:
		return exactly(0), true
	case depth == 0:
	case v.Op == ir.OpAdd:
		for i, arg := range v.Args {
			if d, ok := r.distance(phi, arg, depth-1); ok {
				return d.plus(r.at(v.Args[1-i]))
			}
		}
	case v.Op == ir.OpSub:
		if d, ok := r.distance(phi, v.Args[0], depth-1); ok {
			return d.minus(r.at(v.Args[1]))
		}
	case v.Op == ir.OpSelect, v.Op == ir.OpPhi && len(v.Args) == 2 && r.loops.HeadedBy(v.Block) == nil:
		if a, ok := r.distance(phi, v.Args[len(v.Args)-2], depth-1); ok {
			b, ok := r.distance(phi, v.Args[len(v.Args)-1], depth-1)
			return a.union(b), ok
		}
	}
	return span{}, false
}

// counterSpan bounds a phi that moves one way for as long as test holds, and the rounds that this allows (0 if any).
func (r *ranges) counterSpan(phi, next *ir.Value, start span, test comparison) (s span, rounds uint64, ok bool) {
	if x, factor, scaled := withConst(next, ir.OpMul); scaled && x == phi && test.a == phi && test.op != ir.OpNe {
		last, _ := given(test.op, anyOf(phi.Type), r.at(test.b))
		s = start.union(spanOf(ir.OpMul, phi.Type, span{start.lo, max(last.hi, start.lo)}, exactly(factor)))
		return s, 64, factor > 1 && s.lo > 0
	}
	step, ok := r.distance(phi, next, 6)
	if !ok || step.lo < 0 && step.hi > 0 {
		return s, 0, false
	}
	for side, operand := range [...]*ir.Value{test.a, test.b} {
		if operand.Op == ir.OpSExt {
			operand = operand.Args[0]
		}
		if lead, ok := r.distance(phi, operand, 6); ok {
			return r.countedSpan(phi.Type, start, step, lead, test, side)
		}
	}
	return s, 0, false
}

// countedSpan bounds a counter when the loop goes on only if test holds for the counter plus lead, on the given side.
// It supposes that nothing wraps, and then checks that nothing in the resulting span does.
func (r *ranges) countedSpan(t ir.Type, start, step, lead span, test comparison, side int) (s span, rounds uint64, ok bool) {
	sides := [2]span{r.at(test.a), r.at(test.b)}
	bound := sides[1-side]
	first, ok := start.plus(lead)
	if !ok {
		return s, 0, false
	}
	every, rising := anyOf(t), step.hi > 0
	if sides[side] = (span{every.lo, first.hi}); rising {
		sides[side] = span{first.lo, every.hi}
	}
	if test.op == ir.OpLtU || test.op == ir.OpLeU {
		every.lo = 0
		sides[side] = sides[side].intersect(every)
	}
	passing := sides[side]
	// A counter that moves by one cannot jump over a fixed bound that lies ahead of it.
	steady := bound.lo == bound.hi && lead.lo == lead.hi && step.magnitude() == 1
	switch {
	case test.op != ir.OpNe:
		sides[0], sides[1] = given(test.op, sides[0], sides[1])
		passing = sides[side]
	case steady && rising && first.hi <= bound.lo && bound.lo > every.lo:
		passing.hi = bound.lo - 1
	case steady && !rising && first.lo >= bound.lo && bound.lo < every.hi:
		passing.lo = bound.lo + 1
	}
	before, fits := passing.minus(lead)
	after, alsoFits := before.plus(step)
	if s = (span{min(start.lo, after.lo), start.hi}); rising {
		s = span{start.lo, max(start.hi, after.hi)}
	}
	tested, ok := s.plus(lead)
	if least := min(span{step.lo, step.lo}.magnitude(), span{step.hi, step.hi}.magnitude()); least > 0 {
		rounds = uint64(s.hi-s.lo)/least + 1
	}
	return s, rounds, ok && fits && alsoFits && s.within(anyOf(t)) && tested.within(every)
}
