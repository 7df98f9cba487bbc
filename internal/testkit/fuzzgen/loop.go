package fuzzgen

// anyLoop gives a loop that ends whatever its body does.
func anyLoop(s *scope) *node {
	if s.trips > 30 {
		return nil
	}
	uniform := s.chance(55)
	in := s.inner(uniform && s.chance(70))
	in.loop = &target{converged: in.converged}
	in.breakTo, in.trips = in.loop, s.trips*5
	name := s.name("i")
	counter := &place{typ: s.indexType(), text: named(name), uniform: uniform, isID: true}
	var head *node
	switch roll := s.IntN(11); {
	case roll < 2:
		return openLoop(in, counter, name)
	case roll > 7:
		return freeLoop(in, counter, name)
	case roll == 2 && s.helper == nil:
		head = pointerLoop(in, uniform)
	case roll < 5:
		head = oddLoop(in, counter, name)
		in.add(counter)
	default:
		head = countedLoop(in, counter, name)
		in.add(counter)
	}
	pragma := &node{}
	if s.chance(10) {
		pragma = line("#pragma unroll$", oneOf(s.rng, "", " 1", " 2", " 3"))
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
		mask := oneOf(s.rng, 1, 3, 3, 7)
		return code("(int)($ & $)", s.expression(s.anyInteger(), 1, uniform), mask).or(code("1")), fixed(mask)
	case roll == 1 && s.helper == nil:
		return code("trips"), func(plan *launchPlan) int { return plan.trips }
	}
	count := oneOf(s.rng, 1, 2, 3, 3, 4, 5, 8, 11)
	return code("$", count).or(code("1")), fixed(count)
}

func countedLoop(s *scope, counter *place, i string) *node {
	count, most := s.tripCount(counter.uniform)
	counter.most = func(plan *launchPlan) int { return max(0, most(plan)-1) }
	switch roll := s.IntN(8); {
	case roll == 0 && counter.isSigned():
		return code("$ $ = $ - 1; $2 >= 0; $2--", counter.typ, i, count)
	case roll == 1:
		counter.most = most
		return code("$ $ = $; $2 != 0; $2--", counter.typ, i, count)
	case roll == 2:
		counter.most = most
		return code("$ $ = $; $2 <= $; $2 += $", counter.typ, i, s.IntN(3), count, s.between(1, 3))
	}
	return code("$ $ = 0; $2 < $; $2++", counter.typ, i, count)
}

// oddLoop counts through negative numbers, across an overflow, by doubling, or over a buffer.
func oddLoop(s *scope, counter *place, i string) *node {
	count, _ := s.tripCount(counter.uniform)
	switch roll := s.IntN(6); {
	case roll == 0:
		counter.typ = intType
		return code("int $ = -($ / 2); $1 <= $; $1++", i, count, s.IntN(3))
	case roll == 1:
		counter.most = fixed(31)
		return code("$ $ = 1; $2 < $ * 2 + 3; $2 <<= 1", counter.typ, i, count)
	case roll == 2 || s.helper != nil:
		counter.typ = typ{oneOf(s.rng, uchar, ushort, unsigned32), 1}
		start := oneOf(s.rng, 0, 1<<(8*counter.bytes()-1)) - s.between(1, 3)
		return code("$ $ = $; $2 != $; $2++", counter.typ, i, counter.small(start), counter.small(start+s.between(1, 5)))
	case roll == 3:
		counter.typ = uintType
		start := oneOf(s.rng, "a", either(counter.uniform, "a", "a + (uint)x"))
		return code("uint $ = $; $1 $ $2 + trips; $1++", i, start, oneOf(s.rng, "!=", "<"))
	}
	start, _ := s.bounded(counter.uniform)
	counter.most = func(plan *launchPlan) int { return plan.n - 1 }
	return code("$ $ = $; $2 < n; $2 += n / $ + 1", counter.typ, i, start, s.between(2, 6))
}

// openLoop is a while or do loop.
func openLoop(s *scope, counter *place, i string) *node {
	count, most := s.tripCount(counter.uniform)
	condition := s.condition(1, counter.uniform)
	counter.most, counter.uniform = most, counter.uniform && s.converged
	s.add(counter)
	start := code("$ $ = 0;", counter.typ, i)
	switch body := s.block(); s.IntN(3) {
	case 0:
		return line("{\n$\nwhile ($++ < $ && ($ || $ < 2)) {\n$}\n$}", start, i, count, condition, i, body,
			s.checksum(counter.typ, code(i)))
	case 1:
		return line("{\n$\ndo {\n$} while (++$ < $);\n$}", start, body, i, count, s.checksum(counter.typ, code(i)))
	default:
		return line("{\n$\nfor (;;) {\nif ($ >= $) break;\n$++;\n$}\n$}", start, i, count, i, body,
			s.checksum(counter.typ, code(i)))
	}
}

// freeLoop counts from anywhere, by any step, to any bound. It may wrap around, so it burns fuel.
func freeLoop(s *scope, counter *place, i string) *node {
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
			return code("$ $ $", i, oneOf(s.rng, ">>", "/"), s.between(1, 3))
		case 1:
			return s.wrapping(t, code(i), "*", t.small(oneOf(s.rng, 2, 3, -2, 1<<16)))
		case 2:
			return s.wrapping(t, code(i), "+",
				t.cast(code("($ ? $ : $)", s.condition(0, counter.uniform), s.between(-1, 3), s.between(-1, 3))))
		}
		return s.wrapping(t, code(i), oneOf(s.rng, "+", "+", "-"), t.small(oneOf(s.rng, 1, 1, 1, 2, 3, 5, 1<<30)))
	}
	other, otherStart := s.name("i"), near()
	tested := oneOf(s.rng, code(i), code(i), s.wrapping(t, code(i), "+", t.small(s.between(-2, 2))),
		s.indexType().cast(code(i)))
	head := code("$ $ $; $ = $, $ = $", tested, oneOf(s.rng, "<", "<", "<=", ">", ">=", "!="), bound, i,
		step(i), other, step(other))
	s.add(counter)
	s.add(&place{typ: t, text: named(other), uniform: counter.uniform, isID: true})
	probe := line("h = h * 3 + ($ $ $);", oneOf(s.rng, i, other), s.comparison(), near())
	return line("{\nint $ = $;\nfor ($ $ = $, $ = $; $) {\nif ($-- == 0) break;\n$$}\n}",
		fuel, s.between(3, 12), t, i, start, other, otherStart, head, fuel, probe, s.block())
}

// pointerLoop steps a pointer through a buffer.
func pointerLoop(s *scope, uniform bool) *node {
	m, p := s.inputs[s.IntN(2)%len(s.inputs)], s.name("p")
	if m.param == nil {
		m = s.inputs[0]
	}
	count, most := s.tripCount(uniform)
	step := s.between(1, 3)
	start := s.index(m, s.greatest(most)*step+1, uniform)
	s.add(&place{typ: m.typ, text: named("(*" + p + ")"), uniform: uniform})
	test := oneOf(s.rng, "<", "!=")
	if s.faulty {
		test = "!=" // far from its object, a pointer's order means nothing
	}
	return code("const $ $ *$ = $ + $, *end_$3 = $3 + $ * $; $3 $ end_$3; $3 += $7", m.space, m.typ, p, m.name,
		start, count, step, test)
}
