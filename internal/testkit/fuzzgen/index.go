package fuzzgen

import "strconv"

// array is an array that may be read at any index below its limit.
type array struct {
	typ
	name, space string
	limit       string // an int expression
	length      int    // the limit, if it is a constant
	param       *param // if the launch sizes it to fit its uses; it has at least limit elements
	exact       bool   // no fault may be injected into an index, since what lies beyond has no fixed value
}

func (s *scope) indexType() typ {
	return oneOf(s.rng, intType, intType, intType, uintType, longType, ulongType)
}

// bounded gives a sum of ids and counts, and its greatest value. It is never negative.
func (s *scope) bounded(uniform bool) (*node, extent) {
	n, most := s.term(uniform)
	for range s.IntN(3) {
		first, firstMost := n, most
		next, nextMost := s.term(uniform || s.chance(50))
		n = code("($ + $)", first, next).or(first, next)
		most = func(plan *launchPlan) int { return firstMost(plan) + nextMost(plan) }
	}
	return n, most
}

func (s *scope) term(uniform bool) (*node, extent) {
	onlyIDs := s.chance(85)
	p := s.find(func(p *place) bool { return p.most != nil && (p.uniform || !uniform) && (p.isID || !onlyIDs) })
	c := oneOf(s.rng, 1, 2, 2, 3, 4, 5, 8)
	if p == nil || s.chance(12) {
		return code("$", c), fixed(c)
	}
	x := p.text(s, uniform)
	switch roll := s.IntN(24); {
	case roll < 4:
		return code("($ * $)", x, c).or(x), func(plan *launchPlan) int { return p.most(plan) * c }
	case roll == 4:
		return code("($ / $)", x, c), func(plan *launchPlan) int { return p.most(plan) / c }
	case roll == 5:
		return code("($ % $)", x, c), func(plan *launchPlan) int { return min(p.most(plan), c-1) }
	case roll == 11 && s.chance(60):
		period, shift := oneOf(s.rng, 16, 32, 64, 100, 128, 256), s.IntN(300)
		if s.chance(50) {
			return code("(($ + $) / $)", x, shift, period), func(plan *launchPlan) int { return (p.most(plan) + shift) / period }
		}
		return code("(($ + $) % $)", x, shift, period), func(plan *launchPlan) int {
			return min(p.most(plan)+shift, period-1)
		}
	case roll == 6:
		return code("($ ^ 1)", x), func(plan *launchPlan) int { return p.most(plan) | 1 }
	case roll > 12 || s.helper != nil:
	case roll == 7:
		return code("($ * stride)", x), func(plan *launchPlan) int { return p.most(plan) * plan.stride }
	case roll == 8:
		return code("($ / width)", x), func(plan *launchPlan) int { return p.most(plan) / plan.width }
	case roll == 9:
		return code("($ % width)", x), func(plan *launchPlan) int { return min(p.most(plan), plan.width-1) }
	case roll == 10 && !uniform:
		return code("(cells - 1 - own)"), func(plan *launchPlan) int { return plan.cells() - 1 }
	case s.greatest(p.most) < 10:
		return code("($ * pitch)", x).or(x), func(plan *launchPlan) int { return p.most(plan) * plan.pitch() }
	}
	return x, p.most
}

func (g *generator) greatest(e extent) int {
	most := 0
	for i := range g.plans {
		most = max(most, e(&g.plans[i]))
	}
	return most
}

// affine gives a t that is linear in the ids, but may be negative or wrap around.
func (s *scope) affine(t typ, uniform bool) *node {
	base, _ := s.bounded(uniform)
	x := t.cast(base)
	if p := s.find(func(p *place) bool { return p.isID && (p.uniform || !uniform) }); p != nil && s.chance(40) {
		x = t.cast(p.text(s, uniform))
	} else if !uniform && s.chance(15) {
		x = t.cast(code("get_global_id($)", s.IntN(s.dims)))
	}
	for range s.IntN(3) {
		x = code("$", s.affineStep(t, x)).or(x)
	}
	return code("$", x).or(t.small(0))
}

func (s *scope) affineStep(t typ, x *node) *node {
	switch roll := s.IntN(16); {
	case roll < 6:
		return s.wrapping(t, x, oneOf(s.rng, "+", "-"), t.small(s.between(1, 9)))
	case roll < 8:
		return s.wrapping(t, x, oneOf(s.rng, "+", "-"), t.literal(s.bits(t.scalar)))
	case roll == 8:
		return s.wrapping(t, x, "*", t.small(oneOf(s.rng, -1, -1, -2, 2, 3, 1<<16, 1<<28, 1<<30, 1<<31-1)))
	case roll == 9:
		narrow := typ{scalar(s.IntN(int(long))), 1}
		return t.cast(narrow.cast(s.wrapping(t, x, "+", t.small(1<<(8*narrow.bytes()-s.IntN(2))-s.IntN(30)))))
	case roll == 10:
		return code("$($, $)", oneOf(s.rng, "min", "max"), x, t.small(s.IntN(40)))
	case roll == 11 || s.helper != nil:
		return code("($ $ $)", x, oneOf(s.rng, ">>", "/", "%", "&"),
			oneOf(s.rng, 1, 2, 3, 4, 7, 8, 15, 16, 31, 64, 255, 1000))
	case roll == 13 && s.chance(50):
		return code("($ $ ($)$ ? $1 : ($3)$)", x, s.comparison(), t, oneOf(s.rng, "n", "0", "3", "width"), s.IntN(3))
	case roll == 12:
		return s.wrapping(t, t.cast(code("n")), "-", x)
	}
	return s.wrapping(t, x, oneOf(s.rng, "+", "+", "-", "*"),
		t.cast(code(oneOf(s.rng, "a", "a", "b", "n", "width", "stride"))))
}

// anyIndex gives a number with no known bounds.
func (s *scope) anyIndex(t typ, uniform bool) *node {
	if s.chance(25) {
		p := s.find(func(p *place) bool { return p.addressable && p.n == 1 && (p.uniform || !uniform) })
		if p != nil && s.chance(70) {
			return s.convert(t, p.typ, p.text(s, uniform))
		}
		return s.expression(t, 0, uniform)
	}
	return s.affine(t, uniform)
}

// limitFor gives a bound below which an index has span elements of m from it on.
func (m *array) limitFor(span int) string {
	if m.param != nil {
		m.param.needs = append(m.param.needs, func(plan *launchPlan) int { return plan.n + span - 1 })
	}
	if m.length > 0 {
		return strconv.Itoa(m.length - span + 1)
	}
	return m.limit
}

// index gives an index that has span elements of m from it on, unless a fault is injected.
func (s *scope) index(m *array, span int, uniform bool) *node {
	uniform = uniform || s.chance(20)
	return code("$", s.chooseIndex(m, span, uniform)).or(code("0"))
}

func (s *scope) chooseIndex(m *array, span int, uniform bool) *node {
	if s.injectsFault() && (!m.exact || s.traits.Racy) {
		return s.anyIndex(s.indexType(), uniform)
	}
	n, most := s.bounded(uniform)
	switch {
	case m.param != nil && s.chance(60):
		m.param.needs = append(m.param.needs, func(plan *launchPlan) int { return most(plan) + span })
		return n
	case m.length > 0 && s.greatest(most)+span <= m.length:
		return n
	case m.length > 0 && s.chance(40):
		return code("$", s.IntN(m.length-span+1))
	case m.limit == "size" && !uniform && s.chance(50):
		return code(oneOf(s.rng, "lid", "(size - 1 - lid)", "((lid + 1) % size)", "(lid / 2)", "(lid > 0 ? lid - 1 : 0)"))
	}
	limit, t := m.limitFor(span), s.indexType()
	switch x := s.anyIndex(t, uniform); s.IntN(3) {
	case 0:
		return code("($ % $)", t.unsigned().cast(x), limit)
	case 1:
		return code("min($, ($)($ - 1))", t.unsigned().cast(x), t.unsigned(), limit)
	default:
		return code("clamp($, ($)0, ($)($ - 1))", x, t, t, limit)
	}
}

// guard gives a condition under which i-reach to i+reach are all below limit, unless a fault is injected.
func (s *scope) guard(i *node, t typ, reach int, limit string, mayLie bool) *node {
	low, high := code("$ >= $", i, reach), code("$ < ($)$ - $", i, t, limit, reach)
	if !t.isSigned() {
		high = code("$ < $ && $1 + $ < $2", i, limit, reach)
	}
	switch {
	case mayLie && s.injectsFault():
		return oneOf(s.rng, low, high, code("$ && $ + $ <= $", low, i, reach, limit), code("$ + 1 >= $ && $", i, reach, high))
	case reach == 0 && s.chance(40):
		return code("$ < ($)$", t.unsigned().cast(i), t.unsigned(), limit)
	case s.chance(30):
		return code("!($ < $ || $1 >= $ || $1 + $2 > $3 - 1)", i, reach, limit)
	}
	return code("$ && $", low, high)
}

// edgeTest is how kernels commonly find work-items that have nothing to do.
func (s *scope) edgeTest() *node {
	return code(oneOf(s.rng, "x >= n", "own >= n", "x < 1 || x >= n - 1", "x % width == 0", "x > n / 2"))
}
