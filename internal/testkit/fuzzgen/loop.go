package fuzzgen

// anyLoop gives a loop that ends whatever its body does.
func (s *scope) anyLoop() *node {
	if s.trips > 30 {
		return nil
	}
	uniform := s.chance(55)
	in := s.inner(uniform && s.chance(70))
	in.loop = &target{converged: in.converged}
	in.breakTo, in.trips = in.loop, s.trips*5
	name := s.name("i")
	counter := &place{typ: oneOf(s.dice, intType, intType, intType, uintType, longType, ulongType), text: named(name), uniform: uniform, isID: true}
	var head *node
	switch roll := s.IntN(11); {
	case roll < 2:
		return in.openLoop(counter, name)
	case roll > 7:
		return in.freeLoop(counter, name)
	case roll == 2 && s.helper == nil:
		head = in.pointerLoop(uniform)
	case roll < 5:
		head = in.oddLoop(counter, name)
		in.add(counter)
	default:
		head = in.countedLoop(counter, name)
		in.add(counter)
	}
	pragma := &node{}
	if s.chance(10) {
		pragma = line("#pragma unroll$", oneOf(s.dice, "", " 1", " 2", " 3"))
	}
	return line("$for ($) {\n$}", pragma, head, in.block())
}

// tripCount gives a small count, which may change as the loop runs, and its greatest value.
func (s *scope) tripCount(uniform bool) (*node, extent) {
	switch roll := s.IntN(3); {
	case !uniform && roll == 0 && s.helper == nil:
		return code("(int)(own % 5)"), fixed(4)
	case uniform && s.helper == nil && s.chance(30): // a device that specialises on the launch still does not know it
		m := s.inputs[0]
		return code("($ & 3)", s.convert(intType, m.typ, code("$[$]", m.name, s.index(m, 1, true)))).or(code("1")), fixed(3)
	case !uniform || roll == 0:
		mask := oneOf(s.dice, 1, 3, 3, 7)
		return code("(int)($ & $)", s.expression(s.anyInteger(), 1, uniform), mask).or(code("1")), fixed(mask)
	case roll == 1 && s.helper == nil:
		return code("trips"), func(sh *shape) int { return sh.trips }
	}
	count := oneOf(s.dice, 1, 2, 3, 3, 4, 5, 8, 11)
	return code("$", count).or(code("1")), fixed(count)
}

func (s *scope) countedLoop(counter *place, i string) *node {
	count, most := s.tripCount(counter.uniform)
	counter.most = func(sh *shape) int { return max(0, most(sh)-1) }
	switch roll := s.IntN(8); {
	case roll == 0 && counter.isSigned():
		return code("$ $ = $ - 1; $ >= 0; $--", counter.typ, i, count, i, i)
	case roll == 1:
		counter.most = most
		return code("$ $ = $; $ != 0; $--", counter.typ, i, count, i, i)
	case roll == 2:
		counter.most = most
		return code("$ $ = $; $ <= $; $ += $", counter.typ, i, s.IntN(3), i, count, i, s.between(1, 3))
	}
	return code("$ $ = 0; $ < $; $++", counter.typ, i, i, count, i)
}

// oddLoop counts through negative numbers, round a wrap, by doubling, or over a buffer.
func (s *scope) oddLoop(counter *place, i string) *node {
	count, _ := s.tripCount(counter.uniform)
	switch roll := s.IntN(6); {
	case roll == 0:
		counter.typ = intType
		return code("int $ = -($ / 2); $ <= $; $++", i, count, i, s.IntN(3), i)
	case roll == 1:
		counter.most = fixed(31)
		return code("$ $ = 1; $ < $ * 2 + 3; $ <<= 1", counter.typ, i, i, count, i)
	case roll == 2 || s.helper != nil:
		counter.typ = typ{oneOf(s.dice, uchar, ushort, unsigned32), 1}
		start := oneOf(s.dice, 0, 1<<(8*counter.bytes()-1)) - s.between(1, 3)
		return code("$ $ = $; $ != $; $++", counter.typ, i, counter.small(start), i, counter.small(start+s.between(1, 5)), i)
	case roll == 3:
		counter.typ = uintType
		start := oneOf(s.dice, "a", map[bool]string{true: "a", false: "a + (uint)x"}[counter.uniform])
		return code("uint $ = $; $ $ $ + trips; $++", i, start, i, oneOf(s.dice, "!=", "<"), start, i)
	}
	start, _ := s.bounded(counter.uniform)
	counter.most = func(sh *shape) int { return sh.n - 1 }
	return code("$ $ = $; $ < n; $ += n / $ + 1", counter.typ, i, start, i, i, s.between(2, 6))
}

// openLoop is a while or do loop.
func (s *scope) openLoop(counter *place, i string) *node {
	count, most := s.tripCount(counter.uniform)
	condition := s.condition(1, counter.uniform)
	counter.most, counter.uniform = most, counter.uniform && s.converged
	s.add(counter)
	start := code("$ $ = 0;", counter.typ, i)
	switch body := s.block(); s.IntN(3) {
	case 0:
		return line("{\n$\nwhile ($++ < $ && ($ || $ < 2)) {\n$}\n$}", start, i, count, condition, i, body, s.mix(counter.typ, code(i)))
	case 1:
		return line("{\n$\ndo {\n$} while (++$ < $);\n$}", start, body, i, count, s.mix(counter.typ, code(i)))
	default:
		return line("{\n$\nfor (;;) {\nif ($ >= $) break;\n$++;\n$}\n$}", start, i, count, i, body, s.mix(counter.typ, code(i)))
	}
}

// freeLoop counts from anywhere, by any step, to any bound. It may wrap around, so it burns fuel.
func (s *scope) freeLoop(counter *place, i string) *node {
	t, fuel := counter.typ, s.name("fuel")
	origin := s.bits(t.scalar)
	near := func() *node {
		if s.chance(30) {
			return s.affine(t, counter.uniform)
		}
		return t.literal(origin + uint64(s.between(-8, 8))).or(t.small(0))
	}
	start, bound := near(), near()
	step := func(i string) *node {
		switch s.IntN(10) {
		case 0:
			return code("$ $ $", i, oneOf(s.dice, ">>", "/"), s.between(1, 3))
		case 1:
			return s.wrapping(t, code(i), "*", t.small(oneOf(s.dice, 2, 3, -2, 1<<16)))
		case 2:
			return s.wrapping(t, code(i), "+", t.cast(code("($ ? $ : $)", s.condition(0, counter.uniform), s.between(-1, 3), s.between(-1, 3))))
		}
		return s.wrapping(t, code(i), oneOf(s.dice, "+", "+", "-"), t.small(oneOf(s.dice, 1, 1, 1, 2, 3, 5, 1<<30)))
	}
	other, otherStart := s.name("i"), near()
	tested := oneOf(s.dice, code(i), code(i), s.wrapping(t, code(i), "+", t.small(s.between(-2, 2))), s.indexType().cast(code(i)))
	head := code("$ $ $; $ = $, $ = $", tested, oneOf(s.dice, "<", "<", "<=", ">", ">=", "!="), bound, i, step(i), other, step(other))
	s.add(counter)
	s.add(&place{typ: t, text: named(other), uniform: counter.uniform, isID: true})
	probe := line("h = h * 3 + ($ $ $);", oneOf(s.dice, i, other), s.comparison(), near())
	return line("{\nint $ = $;\nfor ($ $ = $, $ = $; $) {\nif ($-- == 0) break;\n$$}\n}",
		fuel, s.between(3, 12), t, i, start, other, otherStart, head, fuel, probe, s.block())
}

// pointerLoop steps a pointer through a buffer.
func (s *scope) pointerLoop(uniform bool) *node {
	m, p := s.inputs[s.IntN(2)%len(s.inputs)], s.name("p")
	if m.param == nil {
		m = s.inputs[0]
	}
	count, most := s.tripCount(uniform)
	step := s.between(1, 3)
	start := s.index(m, s.greatest(most)*step+1, uniform)
	s.add(&place{typ: m.typ, text: named("(*" + p + ")"), uniform: uniform})
	test := oneOf(s.dice, "<", "!=")
	if s.wrong {
		test = "!=" // far from its object, a pointer's order means nothing
	}
	return code("const $ $ *$ = $ + $, *end_$ = $ + $ * $; $ $ end_$; $ += $", m.space, m.typ, p, m.name, start, p, p, count, step, p, test, p, p, step)
}
