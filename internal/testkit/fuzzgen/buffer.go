package fuzzgen

import "slices"

// output is a buffer in which each work-item has some cells of its own.
type output struct {
	*param
	slots  int
	layout string // gives the index of a slot
	packed bool   // a work-item's slots are adjacent
}

func (s *scope) addBuffer(name string, kind ArgKind, qualifier string, t scalar) *param {
	q := &param{name: name, kind: kind, qualifier: qualifier, scalar: t}
	s.params = append(s.params, q)
	return q
}

func declareBuffers(s *scope) {
	s.addBuffer(resultName, Output, "global", unsigned32).needs = []extent{(*launchPlan).cells}
	for range s.between(1, 3) {
		t, space := s.anyScalar(), oneOf(s.rng, "global", "global", "global", "constant")
		for range s.between(1, 2) { // two alike, for a pointer to choose between
			q := s.addBuffer(s.name("in"), Input, "const "+space, t.scalar)
			s.inputs = append(s.inputs, &array{typ: t, name: q.name, space: space, limit: "n", param: q})
		}
	}
	if s.chance(40) {
		m := &array{typ: s.anyScalar(), name: s.name("table"), space: "constant", length: oneOf(s.rng, 4, 5, 8, 16, 19, 40)}
		values := s.list(m.length, func() *node { return m.literal(s.bits(m.scalar)) })
		s.tops = append(s.tops, line("constant $ $[] = {$};", m.typ, m.name, values))
		s.inputs = append(s.inputs, m)
	}
	for range s.between(1, 3) {
		declareOutput(s)
	}
	s.addBuffer("sums", Output, "global", unsigned32).needs = []extent{fixed(atomicCells * 8)}
	s.addBuffer(lockName, Output, "global", unsigned32).needs = []extent{fixed(lockCells)}
	sink := s.addBuffer("sink", Output, "global", s.anyInteger().scalar)
	sink.needs = []extent{func(plan *launchPlan) int { return plan.n }}
}

func (s *scope) list(count int, item func() *node) *node {
	items := make([]*node, count)
	for i := range items {
		items[i] = item()
	}
	return join(", ", items)
}

func declareOutput(s *scope) {
	o := &output{slots: oneOf(s.rng, 1, 1, 1, 2, 3, 4, 4, 8)}
	layouts := []string{"own", "own", "own", "(own + 1)", "(cells - 1 - own)"}
	if s.dims == 2 {
		layouts = append(layouts, "(x * rows + y)")
	}
	cell := oneOf(s.rng, layouts...)
	if o.packed = s.chance(60); o.packed {
		o.layout = code("$ * $ + ", cell, o.slots).String() + "$"
	} else {
		o.layout = "$ * cells + " + cell
	}
	spare := either(cell == "(own + 1)", 1, 0)
	qualifier := oneOf(s.rng, "global", "global", "global", "global", "volatile global")
	o.param = s.addBuffer(s.name("out"), Output, qualifier, s.anyScalar().scalar)
	o.needs = []extent{func(plan *launchPlan) int { return (plan.cells() + spare) * o.slots }}
	s.addOutput(o)
	if s.chance(25) {
		twin := *o
		twin.param = s.addBuffer(s.name("out"), Output, qualifier, o.scalar)
		twin.needs, twin.twin = o.needs, o.param
		s.addOutput(&twin)
	}
}

func (s *scope) addOutput(o *output) {
	s.outputs = append(s.outputs, o)
	s.add(&place{typ: typ{o.scalar, 1}, writable: true, text: func(s *scope, _ bool) *node { return s.cell(o) }})
}

// cell gives one of the work-item's own elements of o.
func (s *scope) cell(o *output) *node {
	slot := code("0")
	if o.slots > 1 || s.traits.Racy {
		slot = s.index(&array{length: o.slots, exact: true}, 1, false)
	}
	return code("$[$]", o.name, code(o.layout, slot))
}

// load reads memory that no work-item is writing.
func (s *scope) load(t typ, uniform bool) *node {
	m := oneOf(s.rng, slices.Concat(s.inputs, s.tiles, s.tiles)...)
	switch width := oneOf(s.rng, 2, 3, 4, max(t.n, 2)); {
	case m.param != nil && (t.n > 1 || s.chance(8)):
		from := typ{m.scalar, width}
		return s.reshape(t, from, s.vectorLoad(m, from, uniform))
	case m.param != nil && m.scalar == ushort && s.chance(30):
		return s.reshape(t, typ{float, 1}, code("vload_half($, (const $ half *)$)", s.index(m, 1, uniform), m.space, m.name))
	case s.chance(15):
		it := s.indexType()
		i := s.anyIndex(it, uniform)
		return s.reshape(t, m.typ, code("(($)($ ? $[$] : 0))", m.typ, s.guard(i, it, 0, m.limitFor(1), !m.exact), m.name, i))
	}
	return s.reshape(t, m.typ, code("$[$]", m.name, s.index(m, 1, uniform)))
}

func (s *scope) vectorLoad(m *array, t typ, uniform bool) *node {
	if s.chance(40) {
		return code("vload$(0, $ + $)", t.n, m.name, s.index(m, t.n, uniform))
	}
	i, most := s.bounded(uniform)
	m.param.needs = append(m.param.needs, func(plan *launchPlan) int { return (most(plan) + 1) * t.n })
	if t.n != 3 && s.chance(50) {
		return code("((const $ $ *)$)[$]", m.space, t, m.name, i)
	}
	return code("vload$($, $)", t.n, i, m.name)
}

func store(s *scope) *node {
	o := oneOf(s.rng, s.outputs...)
	if width := oneOf(s.rng, 2, 3, 4, 8); o.packed && width <= o.slots && o.qualifier == "global" {
		return line("vstore$($, 0, $ + $);", width, s.value(typ{o.scalar, width}), o.name,
			code(o.layout, s.IntN(o.slots-width+1)))
	}
	return line("$ = $;", s.cell(o), s.value(typ{o.scalar, 1}))
}

// stencil reads an element's neighbours under a guard.
func stencil(s *scope) *node {
	m, t, i, reach := oneOf(s.rng, slices.Concat(s.inputs, s.tiles)...), s.indexType(), code(s.name("i")), s.IntN(3)
	value := s.anyIndex(t, false)
	var reads []*node
	for offset := -reach; offset <= reach; offset++ {
		if s.chance(70) {
			reads = append(reads, s.checksum(m.typ, code("$[$ + $]", m.name, i, offset)))
		}
	}
	guard := s.guard(i, t, reach, m.limitFor(1), !m.exact)
	return line("{\nconst $ $ = $;\nif ($) {\n$$}\n}", t, i, value, guard, join("", reads),
		s.inner(false).statements(s.IntN(2)))
}

// atomicCells is how many elements of the buffer "sums" each kind of atomic operation has to itself.
const atomicCells = 5

// atomic leaves the same values in whatever order the work-items come.
func atomic(s *scope) *node {
	o := oneOf(s.rng, s.outputs...)
	if t := (typ{o.scalar, 1}); t.bytes() == 4 && !t.isFloat() && s.chance(50) {
		if s.chance(25) {
			cell := s.cell(o)
			return s.checksum(t, code("atomic_cmpxchg(&$, $, $)", cell, oneOf(s.rng, cell, s.value(t)), s.value(t)))
		}
		kind := oneOf(s.rng, "add", "sub", "xchg", "min", "max", "and", "or", "xor")
		return s.checksum(t, code("atomic_$(&$, $)", kind, s.cell(o), s.value(t)))
	}
	kinds := []string{"add", "xor", "min", "max", "and", "or"}
	kind := s.IntN(len(kinds) + 1)
	if kind == len(kinds) { // the tickets are handed out in any order, but their sum is fixed
		return line("atomic_add(&sums[$], atomic_inc(&sums[$]));", kind*atomicCells, kind*atomicCells+1)
	}
	cell := s.index(&array{length: atomicCells, exact: true}, 1, false)
	return line("atomic_$(&sums[$ + $], $);", kinds[kind], kind*atomicCells, cell, s.value(uintType))
}

// declareTile gives the group an array, all of it set, that work-items may read anywhere between barriers.
func declareTile(s *scope) *node {
	m := &array{typ: s.anyScalar(), name: s.name("tile"), space: "local", limit: "size"}
	first := s.value(m.typ)
	s.tiles = append(s.tiles, m)
	switch s.IntN(4) {
	case 0:
		s.addBuffer(m.name, Local, "local", m.scalar).needs = []extent{(*launchPlan).groupSize}
		fill := code("$[lid] = $;", m.name, first)
		if s.uneven { // a stray index must not find what another group left
			fill = code("for (int i = lid; i < $; i += size) $[i] = $;", s.fullGroup(), m.name, first)
		}
		return line("$\n$", fill, m.barrier()).keep()
	case 1:
		m.space, m.exact = "global", true
		q := s.addBuffer(s.name("shared"), Output, "global", m.scalar)
		q.needs = []extent{func(plan *launchPlan) int { return plan.groupSize() * plan.groups() }}
		return line("global $ *$ = $ + group * $;\n$2[lid] = $;\n$", m.typ, m.name, q.name, s.fullGroup(), first,
			m.barrier())
	}
	length := s.greatest((*launchPlan).groupSize)
	if s.injectsFault() {
		length = max(1, length-s.IntN(5))
	}
	return line("local $ $[$];\nfor (int i = lid; i < $3; i += size) $2[i] = $;\n$", m.typ, m.name,
		length, first, m.barrier())
}

func (m *array) barrier() string {
	if m.space == "global" {
		return "barrier(CLK_GLOBAL_MEM_FENCE);"
	}
	return "barrier(CLK_LOCAL_MEM_FENCE);"
}

// exchange changes a tile between barriers.
func exchange(s *scope) *node {
	switch {
	case !s.barriers || !s.converged && (len(s.tiles) > 0 && !s.traits.Racy || !s.injectsFault()):
		return nil
	case s.converged && !s.traits.Portable && s.chance(8):
		// kiln asks only that all arrive, not that they do so in the same iteration.
		return line("for (int k = 0; k < 2; k++) if (k == $) barrier(CLK_LOCAL_MEM_FENCE);",
			oneOf(s.rng, "(lid & 1)", "(lid < 8)", "(x > n / 2)"))
	case len(s.tiles) == 0 || s.chance(15):
		return line("barrier(CLK_LOCAL_MEM_FENCE);")
	}
	m, v := oneOf(s.rng, s.tiles...), s.name("t")
	sum := s.combine(m.typ, code("$[lid]", m.name), code("$[lid + step]", m.name))
	var write *node
	switch roll := s.IntN(6); {
	case roll == 0 && s.trips < 8:
		write = code("for (int step = 1; step < size; step *= 2) {\n"+
			"if (lid % (2 * step) == 0 && lid + step < size) $[lid] = $;\n$\n}", m.name, sum, m.barrier())
	case roll == 2 && s.trips < 8:
		write = code("for (int step = $ / 2; step > 0; step >>= 1) {\nif (lid < step && lid + step < size) $[lid] = $;\n$\n}",
			oneOf(s.rng, "size", "32", "64"), m.name, sum, m.barrier())
	case roll == 1 && m.bytes() == 4 && !m.isFloat():
		write = code("atomic_$(&$[($)$ % size], $);", oneOf(s.rng, "add", "xor", "max", "min"), m.name, uintType, v, v)
	default:
		write = code("$$[$] = $;", oneOf(s.rng, "", "", "if (h & 1) ", code("if $ ", s.localIDTest()).String()), m.name,
			oneOf(s.rng, "lid", "size - 1 - lid"), v)
	}
	return line("{\nconst $ $ = $;\n$\n$\n$\n}", m.typ, v, s.value(m.typ), m.barrier(), write, m.barrier())
}

func (s *scope) combine(t typ, x, y *node) *node {
	if t.isFloat() {
		return code("$ + $", x, y)
	}
	return s.wrapping(t, x, "+", y)
}
