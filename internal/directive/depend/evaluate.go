package depend

// Integer terms as affine forms, for one launch. What the launch fixes is a constant.

import (
	"go/token"
	"go/types"
	"slices"
)

// form evaluates an integer or a bool.
func (e *evaluator) form(t *term) form {
	f, isKnown := e.forms[t]
	if isKnown {
		return f
	}
	if f, isKnown = e.evaluate(t); !isKnown || sizeOf(t.kind) < 8 && !f.isExact(t.kind) {
		f = e.newAtom(rangeOf(t.kind))
	}
	e.forms[t] = f
	return f
}

// exact is form for a term that is compared or divided.
func (e *evaluator) exact(t *term) (f form, ok bool) {
	if !has(t.kind, types.IsInteger|types.IsBoolean) {
		return f, false
	}
	f = e.form(t)
	return f, f.isExact(t.kind)
}

func (e *evaluator) evaluate(t *term) (f form, ok bool) {
	switch t.op {
	case literal:
		return constantForm(t.n), t.name == ""
	case counter:
		count, isExact := e.exact(t.args[0])
		if _, most := count.bounds(); isExact {
			f = e.newAtom(0, min(max(most-1, 0), maxCount))
			return f.state(f.offset(1).atMost(count)), true
		}
		return e.newAtom(0, maxCount), true
	case not:
		return constantForm(1).plus(-1, e.form(t.args[0])), true
	case convert:
		if has(t.args[0].kind, types.IsInteger) { // an unbounded value may change its sign
			f = e.form(t.args[0])
			return f, f.isBounded() || preserves(t.kind, t.args[0].kind)
		}
	case binary:
		return e.binary(t)
	case least, greatest:
		return e.extreme(t)
	case choice:
		return e.choice(t)
	case phi:
		return e.induction(t)
	case length:
		return e.newAtom(e.lengths(t.args[0])), true
	case load:
		n, ok := e.fixedNumber(t)
		return constantForm(n), ok
	}
	return f, false
}

func (e *evaluator) binary(t *term) (f form, ok bool) {
	if !has(t.args[0].kind, types.IsInteger) {
		return f, false
	}
	x, isExact := e.exact(t.args[0])
	y, isOtherExact := e.exact(t.args[1])
	low, high := x.plus(-1, y).bounds()
	truth := map[bool]form{true: constantForm(1)}
	switch isExact = isExact && isOtherExact; {
	case t.tok == token.ADD:
		return x.plus(1, y), true
	case t.tok == token.SUB:
		return x.plus(-1, y), true
	case t.tok == token.MUL && x.isConstant():
		return f.plus(x.constant, y), true
	case t.tok == token.MUL && y.isConstant():
		return f.plus(y.constant, x), true
	case t.tok == token.SHL && y.isConstant() && uint64(y.constant) < 62:
		return f.plus(1<<y.constant, x), true
	case t.tok == token.OR && (liesBelow(x, y) || liesBelow(y, x)):
		return x.plus(1, y), true
	case t.tok == token.LSS:
		return truth[high < 0], isExact && (high < 0 || low >= 0)
	case t.tok == token.LEQ:
		return truth[high <= 0], isExact && (high <= 0 || low > 0)
	case t.tok == token.EQL:
		return truth[low == 0], isExact && (low > 0 || high < 0 || low == high)
	case !y.isConstant() || !isOtherExact || y.constant < 0:
		return f, false
	case t.tok == token.QUO || t.tok == token.REM:
		return e.divide(t.args[0], y.constant, t.tok == token.REM)
	case t.tok == token.SHR && y.constant < 62:
		return e.divide(t.args[0], 1<<y.constant, false)
	case t.tok == token.AND && y.constant&(y.constant+1) == 0 && isExact && isNatural(x):
		return e.divide(t.args[0], y.constant+1, true)
	case x.isConstant() && isExact:
		n, ok := map[token.Token]int64{
			token.AND: x.constant & y.constant, token.OR: x.constant | y.constant,
			token.XOR: x.constant ^ y.constant, token.AND_NOT: x.constant &^ y.constant,
		}[t.tok]
		return constantForm(n), ok
	}
	return e.newAtom(0, y.constant), t.tok == token.AND
}

// liesBelow reports whether x has only bits that are lower than any of y's, as in y<<8 | x.
func liesBelow(x, y form) bool {
	set := y.constant
	for _, a := range y.addends {
		set |= a.factor
	}
	low, high := x.bounds()
	return low >= 0 && high < min(set&-set, infinity)
}

func isNatural(f form) bool {
	low, _ := f.bounds()
	return low >= 0
}

type division struct {
	dividend *term
	divisor  int64
}

func (e *evaluator) divide(dividend *term, divisor int64, wantsRemainder bool) (form, bool) {
	x, isExact := e.exact(dividend)
	if divisor == 0 || !isExact || !isNatural(x) {
		low, _ := rangeOf(dividend.kind)
		return e.newAtom(max(1-divisor, low), divisor-1), wantsRemainder && divisor > 0
	}
	results, isKnown := e.divisions[division{dividend, divisor}]
	if !isKnown {
		low, high := x.bounds()
		quotient := e.newAtom(low/divisor, high/divisor)
		remainder := x.plus(-divisor, quotient)
		if high >= infinity {
			quotient, remainder = e.newAtom(0, infinity), e.newAtom(0, divisor-1)
		} else if !quotient.isConstant() {
			exact := remainder
			remainder = e.newAtom(0, divisor-1)
			fact := constraint{exact.plus(-1, remainder), zero}
			quotient.state(fact)
			remainder.state(fact)
		}
		results = [2]form{quotient, remainder}
		e.divisions[division{dividend, divisor}] = results
	}
	if wantsRemainder {
		return results[1], true
	}
	return results[0], true
}

func (e *evaluator) extreme(t *term) (form, bool) {
	x, isExact := e.exact(t.args[0])
	y, isOtherExact := e.exact(t.args[1])
	if !isExact || !isOtherExact {
		return x, false
	}
	if low, high := x.plus(-1, y).bounds(); low >= 0 || high <= 0 {
		return map[bool]form{true: x, false: y}[high <= 0 == (t.op == least)], true
	}
	xLow, xHigh := x.bounds()
	yLow, yHigh := y.bounds()
	if t.op == least {
		f := e.newAtom(min(xLow, yLow), min(xHigh, yHigh))
		return f.state(f.atMost(x), f.atMost(y)), true
	}
	f := e.newAtom(max(xLow, yLow), max(xHigh, yHigh))
	return f.state(x.atMost(f), y.atMost(f)), true
}

func (e *evaluator) choice(t *term) (form, bool) {
	if condition := e.form(t.args[0]); condition.isConstant() {
		return e.form(t.args[2-condition.constant]), true
	}
	x, y := e.form(t.args[1]), e.form(t.args[2])
	gap := x.plus(-1, y)
	low, high := gap.bounds()
	return y.plus(1, e.newAtom(min(low, 0), max(high, 0))), gap.isBounded() && t.kind != types.Bool
}

// induction evaluates a variable of an inner loop that moves one way.
func (e *evaluator) induction(t *term) (f form, ok bool) {
	if len(t.args) == 1 { // the loop has no back edge
		return e.form(t.args[0]), true
	}
	e.forms[t] = e.newAtom(rangeOf(t.kind)) // for the steps and limits that are computed from it
	first, isExact := e.exact(t.args[0])
	least, most, isKnown := e.steps(t, t.args[1])
	if !isExact || !isKnown || least < 0 && most > 0 {
		return e.forms[t], true
	}
	low, high := first.bounds()
	floor, ceiling := rangeOf(t.kind)
	lowest, highest := e.limits(t, least == 1 && most == 1 && high < ceiling)
	lowest = max(lowest+least, low+saturatedProduct(least, maxCount))
	if least < 0 {
		low = min(low, lowest)
	}
	highest = min(highest+most, high+saturatedProduct(most, maxCount))
	if most > 0 {
		high = max(high, highest)
	}
	if low < floor || high > ceiling || low <= -infinity || high >= infinity {
		return e.forms[t], true // it may wrap
	}
	if _, isKnown := e.trips[t.loop]; !isKnown {
		e.trips[t.loop] = e.newAtom(0, maxCount)
	}
	f = e.newAtom(low, high)
	slowest, fastest := first.plus(least, e.trips[t.loop]), first.plus(most, e.trips[t.loop])
	if least == most {
		return f.state(constraint{f.plus(-1, slowest), zero}), true
	}
	return f.state(slowest.atMost(f), f.atMost(fastest)), true
}

type step struct {
	least, most int64
	isKnown     bool
}

// steps bounds what is added to a loop's variable to make its next value.
func (e *evaluator) steps(variable, next *term) (least, most int64, ok bool) {
	s, isFound := e.stepsOf[[2]*term{variable, next}]
	if !isFound { // each conditional step would otherwise double the work
		s.least, s.most, s.isKnown = e.findSteps(variable, next)
		e.stepsOf[[2]*term{variable, next}] = s
	}
	return s.least, s.most, s.isKnown
}

func (e *evaluator) findSteps(variable, next *term) (least, most int64, ok bool) {
	switch {
	case next == variable:
		return 0, 0, true
	case next.op == choice:
		least, most, ok = e.steps(variable, next.args[1])
		if ok {
			low, high, isKnown := e.steps(variable, next.args[2])
			return min(least, low), max(most, high), isKnown
		}
	case next.op == binary && (next.tok == token.ADD || next.tok == token.SUB):
		if least, most, ok = e.steps(variable, next.args[0]); ok {
			step := form{}.plus(map[token.Token]int64{token.ADD: 1, token.SUB: -1}[next.tok], e.form(next.args[1]))
			low, high := step.bounds()
			return least + low, most + high, max(-low, high) < maxCount
		}
	case next.op == phi && len(next.args) == 3 && next.loop != variable.loop && variable.loop.holds(next.loop):
		if least, most, ok = e.steps(variable, next.args[0]); ok {
			low, high, isKnown := e.steps(next, next.args[1])
			trips := e.mostTrips(next)
			low, high = saturatedProduct(min(low, 0), trips), saturatedProduct(max(high, 0), trips)
			return least + low, most + high, isKnown && max(-low, high) < maxCount
		}
	}
	return 0, 0, false
}

// mostTrips bounds how often a variable's loop goes back to its start, by a counter that begins at a constant.
func (e *evaluator) mostTrips(variable *term) int64 {
	trips := int64(maxCount)
	for _, own := range variable.loop.phis {
		if own.op != phi || !has(own.kind, types.IsInteger) || own.args[0].op != literal {
			continue
		}
		f, isExact := e.exact(own)
		if step, _, ok := e.steps(own, own.args[1]); ok && step > 0 && isExact && f.isBounded() {
			low, high := f.bounds()
			trips = min(trips, (high-low)/step)
		}
	}
	return trips
}

// limits bounds a loop's variable, given the condition for another iteration.
func (e *evaluator) limits(variable *term, countsByOne bool) (low, high int64) {
	low, high = rangeOf(variable.kind)
	eachComparison(variable.args[2], true, func(t *term, holds bool) {
		if !t.isComparison() {
			return
		}
		side, ahead := slices.Index(t.args, variable), int64(0)
		if countsByOne && holds && t.args[0] == variable.args[1] {
			side, ahead = 0, 1 // a range loop tests the next value
		} else if side < 0 {
			return
		}
		limit, isExact := e.exact(t.args[1-side])
		least, most := limit.offset(-ahead).bounds()
		gap := map[bool]int64{true: 1}[(t.tok == token.LSS) == holds]
		if isExact && (side == 0) == holds {
			high = min(high, most-gap)
		} else if isExact {
			low = max(low, least+gap)
		}
	})
	return low, high
}

// eachComparison visits the parts of a condition that have a known value when it has.
func eachComparison(t *term, holds bool, visit func(t *term, holds bool)) {
	if t.op == not {
		eachComparison(t.args[0], !holds, visit)
		return
	} else if t.op != choice {
		visit(t, holds)
		return
	}
	for i, arm := range t.args[1:] {
		if arm.isConstant(map[bool]int64{false: 1}[holds]) { // so it is the other arm
			eachComparison(t.args[0], i == 1, visit)
			eachComparison(t.args[2-i], holds, visit)
		}
	}
}

// assume returns what follows from a gate.
func (e *evaluator) assume(g *gate) (facts []constraint) {
	for _, condition := range g.since(nil) {
		eachComparison(condition, true, func(t *term, holds bool) {
			if value := e.form(t); value.isConstant() && value.constant == 1 != holds {
				facts = append(facts, constraint{form: constantForm(-1)})
			}
			if t.op != binary {
				return
			}
			x, isExact := e.exact(t.args[0])
			y, isOtherExact := e.exact(t.args[1])
			switch {
			case !isExact || !isOtherExact:
			case t.tok == token.EQL && holds:
				facts = append(facts, constraint{x.plus(-1, y), zero})
			case t.tok == token.EQL && x.plus(-1, y).isBounded():
				facts = append(facts, constraint{x.plus(-1, y), nonzero})
			case t.tok == token.LSS && holds:
				facts = append(facts, x.offset(1).atMost(y))
			case t.tok == token.LEQ && holds:
				facts = append(facts, x.atMost(y))
			case t.tok == token.LSS:
				facts = append(facts, y.atMost(x))
			case t.tok == token.LEQ:
				facts = append(facts, y.offset(1).atMost(x))
			}
		})
	}
	return facts
}
