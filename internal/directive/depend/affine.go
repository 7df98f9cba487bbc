package depend

// Integer terms as affine forms, for one launch. What the launch fixes is a constant.

import (
	"cmp"
	"go/token"
	"go/types"
	"math/bits"
	"slices"
)

const (
	// infinity stands for any bound that is too far out to matter.
	infinity = 1 << 62
	// maxCount is more than the length of any slice, and the iterations of any loop that ends.
	maxCount = 1 << 44
)

// atom is an unknown integer.
type atom struct {
	id        int
	low, high int64
	facts     []constraint
}

// form is a constant plus multiples of atoms. It equals its term modulo 2^64.
type form struct {
	constant int64
	addends  []addend // in the order of their atoms
}

type addend struct {
	*atom
	factor int64
}

// constraint says that a form is at least zero, or that it is zero.
type constraint struct {
	form
	isEquality bool
}

func constantForm(n int64) form { return form{constant: n} }

func (f form) isConstant() bool { return len(f.addends) == 0 }

func (f form) plus(factor int64, g form) form {
	sum := form{f.constant + factor*g.constant, slices.Clip(f.addends)}
	for _, a := range g.addends {
		i, found := slices.BinarySearchFunc(sum.addends, a.id, func(b addend, id int) int { return cmp.Compare(b.id, id) })
		if a.factor *= factor; found {
			a.factor += sum.addends[i].factor
			sum.addends = slices.Concat(sum.addends[:i], sum.addends[i+1:])
		}
		if a.factor != 0 {
			sum.addends = slices.Insert(slices.Clip(sum.addends), i, a)
		}
	}
	return sum
}

func (f form) offset(n int64) form { return form{f.constant + n, f.addends} }

// atMost is the constraint f <= g.
func (f form) atMost(g form) constraint { return constraint{form: g.plus(-1, f)} }

func abs(n int64) int64 { return max(n, -n) }

func saturatedProduct(a, b int64) int64 {
	if high, low := bits.Mul64(uint64(abs(a)), uint64(abs(b))); high == 0 && low < infinity {
		return a * b
	} else if a < 0 == (b < 0) {
		return infinity
	}
	return -infinity
}

func (f form) bounds() (low, high int64) {
	add := func(sum, n, limit int64) int64 {
		if abs(sum) >= infinity || abs(n) >= infinity || abs(sum+n) >= infinity {
			return limit
		}
		return sum + n
	}
	low, high = add(0, f.constant, -infinity), add(0, f.constant, infinity)
	for _, a := range f.addends {
		x, y := saturatedProduct(a.factor, a.low), saturatedProduct(a.factor, a.high)
		low, high = add(low, min(x, y), -infinity), add(high, max(x, y), infinity)
	}
	return low, high
}

func rangeOf(kind types.BasicKind) (low, high int64) {
	switch size := sizeOf(kind); {
	case kind == types.Bool:
		return 0, 1
	case size == 8 && has(kind, types.IsUnsigned):
		return 0, infinity
	case size == 8:
		return -infinity, infinity
	case has(kind, types.IsUnsigned):
		return 0, 1<<(8*size) - 1
	default:
		return -1 << (8*size - 1), 1<<(8*size-1) - 1
	}
}

// isExact reports whether a form is its term's value, which has not wrapped.
func (f form) isExact(kind types.BasicKind) bool {
	low, high := f.bounds()
	least, most := rangeOf(kind)
	isBare := f.constant == 0 && len(f.addends) == 1 && f.addends[0].factor == 1
	return least <= low && high <= most && (isBare || -infinity < low && high < infinity)
}

func (e *evaluator) newAtom(low, high int64) form {
	if low == high && abs(low) < infinity {
		return constantForm(low)
	}
	e.atoms++
	return form{addends: []addend{{&atom{id: e.atoms, low: low, high: high}, 1}}}
}

// state attaches facts to a form that newAtom has made.
func (f form) state(facts ...constraint) form {
	for _, a := range f.addends {
		a.facts = append(a.facts, facts...)
	}
	return f
}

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
		if f, ok = e.exact(t.args[0]); ok && f.isExact(t.kind) {
			return f, true
		} else if has(t.args[0].kind, types.IsInteger) && sizeOf(t.kind) == 8 {
			low, high := f.bounds()
			return f, -infinity < low && high < infinity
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
		if n, ok := e.fixedLength(t.args[0]); ok {
			return constantForm(n), true
		}
		return e.newAtom(0, maxCount), true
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
			fact := constraint{exact.plus(-1, remainder), true}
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
	low, high := x.plus(-1, y).bounds()
	return y.plus(1, e.newAtom(min(low, 0), max(high, 0))), -infinity < low && high < infinity && t.kind != types.Bool
}

// induction evaluates a variable of an inner loop that moves one way.
func (e *evaluator) induction(t *term) (f form, ok bool) {
	if len(t.args) == 1 { // the loop never goes round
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
	lowest, highest := e.limits(t, t.args[2], true)
	if lowest = max(lowest+least, low+saturatedProduct(least, maxCount)); least < 0 {
		low = min(low, lowest)
	}
	if highest = min(highest+most, high+saturatedProduct(most, maxCount)); most > 0 {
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
		return f.state(constraint{f.plus(-1, slowest), true}), true
	}
	return f.state(slowest.atMost(f), f.atMost(fastest)), true
}

// steps bounds what is added to a loop's variable to make its next value.
func (e *evaluator) steps(variable, next *term) (least, most int64, ok bool) {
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
	}
	return 0, 0, false
}

// limits bounds a loop's variable, where the loop goes round again if a condition has some value.
func (e *evaluator) limits(variable, condition *term, holds bool) (low, high int64) {
	low, high = rangeOf(variable.kind)
	eachComparison(condition, holds, func(t *term, holds bool) {
		side := slices.IndexFunc(t.args, func(arg *term) bool {
			least, most, ok := e.steps(variable, arg)
			return ok && least == most && (least == 0 || least == 1 && holds && arg == t.args[0])
		})
		if side < 0 || !t.isComparison() {
			return
		}
		limit, isExact := e.exact(t.args[1-side])
		least, most := limit.bounds()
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

// assume returns what follows from a guard.
func (e *evaluator) assume(g *guard) (facts []constraint) {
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
			low, high := x.plus(-1, y).bounds()
			switch {
			case !isExact || !isOtherExact:
			case t.tok == token.EQL && holds:
				facts = append(facts, constraint{x.plus(-1, y), true})
			case t.tok == token.LSS && holds, t.tok == token.EQL && high == 0:
				facts = append(facts, x.offset(1).atMost(y))
			case t.tok == token.LEQ && holds:
				facts = append(facts, x.atMost(y))
			case t.tok == token.LSS:
				facts = append(facts, y.atMost(x))
			case t.tok == token.LEQ, low == 0:
				facts = append(facts, y.offset(1).atMost(x))
			}
		})
	}
	return facts
}
