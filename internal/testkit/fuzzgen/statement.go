package fuzzgen

// A maker is a row of the table of statements. Its function gives a statement, or nil if its kind cannot stand in this
// scope.
type maker struct {
	make     func(*scope) *node
	weight   int
	inKernel bool // not in a helper, which has no buffers
	nests    bool
	always   bool // no program leaves it out
}

func statementMakers() []maker {
	return []maker{
		{make: assignment, weight: 12, always: true},
		{make: subGroupStatement, weight: 60, always: true},
		{make: observation, weight: 5},
		{make: declareVariable, weight: 5},
		{make: declareArray, weight: 3},
		{make: declareStruct, weight: 2},
		{make: declarePrivatePointer, weight: 2},
		{make: changeWhole, weight: 3},
		{make: call, weight: 2},
		{make: jump, weight: 7},
		{make: branch, weight: 8, nests: true},
		{make: anyLoop, weight: 7, nests: true},
		{make: switchStatement, weight: 2, nests: true},
		{make: gotos, weight: 2, nests: true},
		{make: store, weight: 6, inKernel: true},
		{make: stencil, weight: 3, inKernel: true, nests: true},
		{make: declareBufferPointer, weight: 2, inKernel: true},
		{make: atomic, weight: 2, inKernel: true},
		{make: exchange, weight: 9, inKernel: true},
		{make: barrierLoop, weight: 4, inKernel: true, nests: true},
		{make: guardedStore, weight: 5, inKernel: true},
		{make: view, weight: 2, inKernel: true},
		{make: plainKernel, weight: 3, inKernel: true},
		{make: window, weight: 2, inKernel: true},
		{make: readImage, weight: 4, inKernel: true},
		{make: writeImage, weight: 2, inKernel: true},
		{make: updateImage, weight: 1, inKernel: true},
		{make: declareGenericPointer, weight: 4, inKernel: true},
		{make: collective, weight: 6, inKernel: true},
		{make: halfPrecision, weight: 1, inKernel: true},
		{make: spinLock, weight: 1, inKernel: true},
		{make: orderedAtomic, weight: 4, inKernel: true},
		{make: sharedAtomic, weight: 3, inKernel: true},
		{make: orderedLock, weight: 2, inKernel: true},
		{make: printfCall, weight: 1, inKernel: true},
		{make: fault, weight: 6, inKernel: true},
	}
}

func (s *scope) statement() *node {
	s.budget--
	total := 0
	for _, weight := range s.weights {
		total += weight
	}
	for makers := statementMakers(); ; {
		i := 0
		for roll := s.IntN(total); roll >= s.weights[i]; i++ {
			roll -= s.weights[i]
		}
		if m := makers[i]; (!m.inKernel || s.helper == nil) && (!m.nests || s.depth < 5 && s.budget > 0) {
			if n := m.make(s); n != nil {
				return n
			}
		}
	}
}

// statements gives up to count statements, and then folds what they declared into the checksum.
func (s *scope) statements(count int) *node {
	first := len(s.places)
	if s.depth == 0 {
		first = 0
	}
	var list []*node
	for i := 0; i < count && (i == 0 || s.budget > 0); i++ {
		list = append(list, s.statement())
	}
	for _, p := range s.places[first:] {
		if p.writable && s.chance(85) {
			list = append(list, s.checksum(p.typ, p.text(s, false)))
		}
	}
	return halves(list)
}

// halves lets a shrinker drop many statements at once.
func halves(list []*node) *node {
	if len(list) > 3 {
		list = []*node{halves(list[:len(list)/2]), halves(list[len(list)/2:])}
	}
	return join("", list).or(&node{})
}

func (s *scope) block() *node { return s.statements(s.between(1, 4)) }

func observation(s *scope) *node {
	t := s.anyScalar()
	return s.checksum(t, s.value(t))
}

func assignment(s *scope) *node {
	p := s.find(func(p *place) bool { return p.writable && (s.converged || !p.uniform) })
	if p == nil {
		return observation(s)
	}
	t, left := p.typ, p.text(s, p.uniform)
	if t.n > 1 && s.chance(40) {
		swizzle := ""
		for _, i := range s.Perm(t.n)[:s.between(1, 2)] {
			swizzle += component(i)
		}
		t, left = typ{t.scalar, len(swizzle)}, code("$.s$", left, swizzle)
	}
	right := s.expression(t, s.between(0, 3), p.uniform || s.chance(15))
	switch roll := s.IntN(10); {
	case roll < 4:
		return line("$ = $;", left, right)
	case t.isFloat():
		return line("$ $= $;", left, oneOf(s.rng, "+", "+", "-", "*"), right)
	case roll < 6:
		return line("$ $= $;", left, oneOf(s.rng, "^", "^", "|", "&", ">>"), right)
	case t.isSigned():
		return line("$ = $;", left, s.wrapping(t, left, "+", oneOf(s.rng, right, t.small(s.between(1, 4)))))
	case roll == 6:
		return line(oneOf(s.rng, "$++;", "--$;"), left)
	}
	return line("$ $= $;", left, oneOf(s.rng, "+", "-"), right)
}

func changeWhole(s *scope) *node {
	if p := s.find(func(p *place) bool { return p.change != nil }); p != nil {
		return p.change(s)
	}
	return nil
}

func branch(s *scope) *node {
	uniform := s.chance(40)
	condition, then := s.condition(s.IntN(3), uniform), s.inner(uniform).block()
	if s.chance(55) {
		return line("if ($) {\n$}", condition, then).or(code("{\n$}\n", then))
	}
	otherwise := s.inner(uniform).block()
	return line("if ($) {\n$} else {\n$}", condition, then, otherwise).
		or(code("{\n$}\n", then), code("{\n$}\n", otherwise), code("if ($) {\n$}\n", condition, then))
}

func switchStatement(s *scope) *node {
	uniform := s.chance(35)
	in := s.inner(uniform)
	in.breakTo = &target{converged: in.converged}
	selector := code("(int)($ & 7) - 2", s.expression(s.anyInteger(), 1, uniform))
	var cases []*node
	for _, value := range s.Perm(9)[:s.between(1, 5)] {
		label := code("case $", value-2)
		if value == 8 {
			label = code("default")
		}
		cases = append(cases, line("$: {\n$$}", label, in.inner(true).statements(s.between(1, 2)),
			oneOf(s.rng, line("break;"), line("break;"), &node{})))
	}
	return line("switch ($) {\n$}", selector, join("", cases))
}

// gotos gives labels with gotos among them, which often makes loops with several ways in. Each goto burns fuel.
func gotos(s *scope) *node {
	if s.trips > 16 || s.subGroups && len(s.helpers) > 0 { // A helper may have sub-group functions.
		return nil
	}
	in, fuel := s.inner(s.chance(30)), s.name("fuel")
	in.trips *= 4
	first := len(in.labels)
	for range s.between(2, 4) {
		in.labels = append(in.labels, &target{converged: in.converged, label: s.name("label"), fuel: fuel})
	}
	own := in.labels[first:]
	leap := func() *node {
		return line("if ($) $", in.condition(1, in.converged || s.chance(25)), oneOf(s.rng, own...).jump())
	}
	parts := []*node{leap()}
	for _, to := range own {
		parts = append(parts, code("$: {\n$$}\n", to.label, in.inner(true).statements(s.between(1, 2)), leap()).or(&node{}))
	}
	return line("{\nint $ = $;\n$}", fuel, s.between(1, 6), join("", parts))
}

func (t *target) jump() *node { return code("if ($-- > 0) goto $;", t.fuel, t.label) }

// jump leaves by a break, continue, goto or return.
func jump(s *scope) *node {
	uniform := s.chance(35)
	in := s.inner(uniform)
	var ways []*node
	if in.mayJump(s.breakTo) {
		ways = append(ways, code("break;"), code("break;"))
	}
	if in.mayJump(s.loop) {
		ways = append(ways, code("continue;"), code("continue;"))
	}
	for _, to := range s.labels {
		if in.mayJump(to) {
			ways = append(ways, to.jump())
		}
	}
	if s.depth > 0 && s.chance(40) {
		if s.helper != nil {
			ways = append(ways, s.helper.leave(s))
		} else if in.converged || !s.barriers || len(s.tiles) == 0 && s.injectsFault() {
			ways = append(ways, code("$return;", line("$[own] = ~h;", resultName)))
		}
	}
	if len(ways) == 0 {
		return nil
	}
	return line("if ($) {\n$$\n}", s.condition(s.IntN(2), uniform), in.statements(s.IntN(2)), oneOf(s.rng, ways...))
}
