package analysis

import "github.com/kiln/kiln/internal/ir"

// boundCounters widens the phis of a loop's header, which hold their starting intervals, to all that they can become,
// and bounds the loop's trips. Values inside the loop have no interval yet, so they count as anything.
func (r *Ranges) boundCounters(loop *ir.Loop) {
	back := loop.Header.PredIndex(loop.Latch())
	tests := r.continuingTests(loop)
	var phis []*ir.Value
	var starts []Interval
	for _, phi := range loop.Header.Phis() {
		if IsBounded(phi.Type) {
			phis, starts = append(phis, phi), append(starts, r.values[phi.ID].known)
			r.values[phi.ID].defined = false
		}
	}
	intervals := make([]Interval, len(phis))
	maxTrips := &r.trips[loop.Index]
	for i, phi := range phis {
		intervals[i] = r.recurrenceInterval(phi, phi.Args[back], starts[i])
		for _, test := range tests {
			if s, trips, ok := r.counterInterval(phi, phi.Args[back], starts[i], test); ok {
				intervals[i] = intervals[i].intersect(s)
				if trips != 0 && (*maxTrips == 0 || trips < *maxTrips) {
					*maxTrips = trips
				}
			}
		}
	}
	for i, phi := range phis {
		if step, ok := r.distance(phi, phi.Args[back], 6); ok && *maxTrips != 0 && *maxTrips < 1<<40 {
			if travel, ok := step.times(Interval{0, int64(*maxTrips - 1)}); ok {
				intervals[i] = intervals[i].intersect(intervalOf(ir.OpAdd, phi.Type, starts[i], travel))
			}
		}
	}
	for i, phi := range phis {
		r.define(phi, intervals[i])
	}
}

// continuingTests returns the comparisons that have held whenever the loop jumps back.
func (r *Ranges) continuingTests(loop *ir.Loop) []comparison {
	var tests []comparison
	for b := loop.Latch(); b != loop.Header; b = r.loops.Parent(b) {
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

// recurrenceInterval bounds a phi by the form of its next value alone.
func (r *Ranges) recurrenceInterval(phi, next *ir.Value, start Interval) Interval {
	shrinks := next.Op == ir.OpShrS || next.Op == ir.OpShrU || next.Op == ir.OpDivU ||
		next.Op == ir.OpDivS && r.At(next.Args[1]).Lo > 0
	if shrinks && next.Args[0] == phi && start.Lo >= 0 {
		return Interval{0, start.Hi}
	}
	if next.Block == nil || r.values[next.ID].defined {
		return start.union(r.At(next))
	}
	return start.union(r.transfer(next, 1))
}

// distance bounds v - phi, before any wrapping.
func (r *Ranges) distance(phi, v *ir.Value, depth int) (Interval, bool) {
	switch {
	case v == phi:
		return Exactly(0), true
	case depth == 0:
	case v.Op == ir.OpAdd:
		for i, arg := range v.Args {
			if d, ok := r.distance(phi, arg, depth-1); ok {
				return d.plus(r.At(v.Args[1-i]))
			}
		}
	case v.Op == ir.OpSub:
		if d, ok := r.distance(phi, v.Args[0], depth-1); ok {
			return d.minus(r.At(v.Args[1]))
		}
	case v.Op == ir.OpSelect, v.Op == ir.OpPhi && len(v.Args) == 2 && r.loops.HeadedBy(v.Block) == nil:
		if a, ok := r.distance(phi, v.Args[len(v.Args)-2], depth-1); ok {
			b, ok := r.distance(phi, v.Args[len(v.Args)-1], depth-1)
			return a.union(b), ok
		}
	}
	return Interval{}, false
}

// counterInterval bounds a phi that moves one way for as long as test holds, and the trip count that this allows (0 if
// any).
func (r *Ranges) counterInterval(
	phi, next *ir.Value, start Interval, test comparison,
) (s Interval, trips uint64, ok bool) {
	if x, factor, scaled := next.WithConst(ir.OpMul); scaled && x == phi && test.a == phi && test.op != ir.OpNe {
		last, _ := given(test.op, anyOf(phi.Type), r.At(test.b))
		s = start.union(intervalOf(ir.OpMul, phi.Type, Interval{start.Lo, max(last.Hi, start.Lo)}, Exactly(factor)))
		return s, 64, factor > 1 && s.Lo > 0
	}
	step, ok := r.distance(phi, next, 6)
	if !ok || step.Lo < 0 && step.Hi > 0 {
		return s, 0, false
	}
	for side, operand := range [...]*ir.Value{test.a, test.b} {
		if operand.Op == ir.OpSExt {
			operand = operand.Args[0]
		}
		if lead, ok := r.distance(phi, operand, 6); ok {
			return r.countedInterval(phi.Type, start, step, lead, test, side)
		}
	}
	return s, 0, false
}

// countedInterval bounds a counter when the loop goes on only if test holds for the counter plus lead, on the given
// side. It supposes that nothing wraps, and then checks that nothing in the resulting interval does.
func (r *Ranges) countedInterval(
	t ir.Type, start, step, lead Interval, test comparison, side int,
) (s Interval, trips uint64, ok bool) {
	sides := [2]Interval{r.At(test.a), r.At(test.b)}
	bound := sides[1-side]
	first, ok := start.plus(lead)
	if !ok {
		return s, 0, false
	}
	every, rising := anyOf(t), step.Hi > 0
	sides[side] = Interval{every.Lo, first.Hi}
	if rising {
		sides[side] = Interval{first.Lo, every.Hi}
	}
	if test.op == ir.OpLtU || test.op == ir.OpLeU {
		every.Lo = 0
		sides[side] = sides[side].intersect(every)
	}
	passing := sides[side]
	// A counter that moves by one cannot jump over a fixed bound that lies ahead of it.
	meetsBound := bound.Lo == bound.Hi && lead.Lo == lead.Hi && step.magnitude() == 1
	switch {
	case test.op != ir.OpNe:
		sides[0], sides[1] = given(test.op, sides[0], sides[1])
		passing = sides[side]
	case meetsBound && rising && first.Hi <= bound.Lo && bound.Lo > every.Lo:
		passing.Hi = bound.Lo - 1
	case meetsBound && !rising && first.Lo >= bound.Lo && bound.Lo < every.Hi:
		passing.Lo = bound.Lo + 1
	}
	before, fits := passing.minus(lead)
	after, alsoFits := before.plus(step)
	s = Interval{min(start.Lo, after.Lo), start.Hi}
	if rising {
		s = Interval{start.Lo, max(start.Hi, after.Hi)}
	}
	tested, ok := s.plus(lead)
	if least := min(Interval{step.Lo, step.Lo}.magnitude(), Interval{step.Hi, step.Hi}.magnitude()); least > 0 {
		trips = uint64(s.Hi-s.Lo)/least + 1
	}
	return s, trips, ok && fits && alsoFits && s.Within(anyOf(t)) && tested.Within(every)
}
