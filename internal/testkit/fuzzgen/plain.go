package fuzzgen

// The statements here are whole kernels of the plain kinds that run fastest: each has buffers of its own, and nothing
// in it that would make a compiler give up on its best code.

func plainKernel(s *scope) *node {
	if s.trips > 5 {
		return nil
	}
	return oneOf(s.rng, filter, componentwise, componentwise, fields,
		histogram, transposition, overlap, sparseRows, window)(s)
}

// ownBuffer adds a buffer with so many elements for each work-item, and some more.
func (s *scope) ownBuffer(kind ArgKind, t scalar, each int, more extent) *param {
	prefix, qualifier := "out", "global"
	if kind == Input {
		prefix, qualifier = "in", "const global"
	}
	q := s.addBuffer(s.name(prefix), kind, qualifier, t)
	q.needs = []extent{func(plan *launchPlan) int { return plan.cells()*each + more(plan) }}
	return q
}

// filter is a weighted sum of neighbours, which may or may not fit in a narrower type.
func filter(s *scope) *node {
	from := oneOf(s.rng, uchar, uchar, uchar, char, ushort, short, unsigned32)
	in := s.ownBuffer(Input, from, 1, func(plan *launchPlan) int { return 2*plan.pitch() + 5 })
	out := s.ownBuffer(Output, oneOf(s.rng, uchar, short, signed32, float), 1, fixed(0))
	weights := []int{1, oneOf(s.rng, 1, 2, -1), oneOf(s.rng, 1, 2, -2, 3, 64, 85, 86, 128, 255, 257)}
	sum := code("0")
	for range s.between(3, 10) {
		tap := code("$[own + $ * pitch + $]", in.name, s.IntN(3), s.IntN(6))
		sum = code("$ + $ * $", sum, oneOf(s.rng, weights...), tap).or(sum)
	}
	finish := oneOf(s.rng, "$", "($) >> 4", "($) / 9", "clamp((int)($), 0, 255)")
	return line("$[own] = $;", out.name, code(finish, sum))
}

// componentwise does the same to each component of vectors that lie end to end.
func componentwise(s *scope) *node {
	t := typ{oneOf(s.rng, float, float, signed32, unsigned32, double, long, uchar), oneOf(s.rng, 2, 2, 3, 4, 4, 8, 16)}
	out, v, w := s.ownBuffer(Output, t.scalar, t.n, fixed(0)), s.name("v"), s.name("v")
	load := func() *node {
		return code("vload$(own, $)", t.n, oneOf(s.rng, out, s.ownBuffer(Input, t.scalar, t.n, fixed(0))).name)
	}
	var value func(depth int) *node
	value = func(depth int) *node {
		operand := func() *node { return value(depth - 1) }
		switch roll := s.IntN(8); {
		case depth == 0 && roll < 6:
			return code(oneOf(s.rng, v, v, w))
		case depth == 0: // either of these, unless it is the same for all, must keep the components apart
			return oneOf(s.rng,
				s.reshape(t, intType, code(oneOf(s.rng, "n", "(int)get_global_id(1)", "(int)own"))), s.leaf(t, true))
		case roll == 0:
			return code("($ $ $ ? $ : $)", operand(), s.comparison(), operand(), operand(), operand())
		case t.isFloat():
			return code("$", s.floatOperation(t, operand)).or(code(v))
		}
		return code("$", s.integerOperation(t, operand)).or(code(v))
	}
	var steps []*node
	for range s.between(1, 3) {
		step := line("$ = $;", oneOf(s.rng, v, v, w), value(s.between(1, 2)))
		count, _ := s.tripCount(s.chance(60))
		steps = append(steps, oneOf(s.rng, step, step,
			line("if ($) $", s.condition(0, s.chance(50)), step).or(step),
			line("for (int k = 0; k < $; k++) $", count, step).or(step)))
	}
	return line("{\n$ $ = $, $ = $;\n$vstore$($, own, $);\n}", t, v, load(), w, load(), join("", steps), t.n, v, out.name)
}

// fields reads and writes the fields of records in any order, through buffers that may be one.
func fields(s *scope) *node {
	t, count := s.anyScalar(), s.between(2, 7)
	in, out := s.ownBuffer(Input, t.scalar, count, fixed(0)), s.ownBuffer(Output, t.scalar, count, fixed(0))
	twin := s.ownBuffer(Output, t.scalar, count, fixed(0))
	twin.twin = out
	field := func(q *param, i int) *node { return code("$[own * $ + $]", q.name, count, i) }
	var list []*node
	for _, i := range append(s.Perm(count), s.Perm(count)...)[:s.between(2, 2*count)] {
		value := field(oneOf(s.rng, in, in, in, out, twin), oneOf(s.rng, i, s.IntN(count)))
		if s.chance(50) {
			value = s.combine(t, value, field(in, s.IntN(count))).or(value)
		}
		list = append(list, line("$ = $;", field(oneOf(s.rng, out, out, out, twin), i), value))
	}
	return halves(list)
}

// transposition reads or writes down columns that are far apart.
func transposition(s *scope) *node {
	t := s.anyScalar().scalar
	height := s.greatest(func(plan *launchPlan) int { return plan.side(1) }) + oneOf(s.rng, 16, 17, 64)
	if s.dims != 2 || s.greatest((*launchPlan).pitch)*height > 1<<15 {
		return fields(s)
	}
	columns := func(plan *launchPlan) int { return plan.pitch() * height }
	in, out := s.ownBuffer(Input, t, 1, columns), s.ownBuffer(Output, t, 1, columns)
	across, down := code("own"), code("x * $ + y", height)
	if s.chance(50) {
		across, down = down, across
	}
	return line("$[$] = $[$];", out.name, across, in.name, down)
}

// overlap has work-items write the same cells, which is harmless since each cell has one value.
func overlap(s *scope) *node {
	out := s.ownBuffer(Output, oneOf(s.rng, signed32, float, long, uchar), 0, func(plan *launchPlan) int {
		return plan.side(0) + 8*plan.side(1)
	})
	y := oneOf(s.rng, "0", "y")
	if s.dims == 1 {
		y = "0"
	}
	at := code("(x + $ * $)", y, s.IntN(9))
	return line("$[$] = $ % 100;", out.name, at, at)
}

// histogram only adds to its bins.
func histogram(s *scope) *node {
	count := oneOf(s.rng, 1, 4, 16, 50)
	bins := s.ownBuffer(Output, oneOf(s.rng, unsigned32, signed32), 0, fixed(count))
	bin := s.index(&array{length: count}, 1, false)
	return line(oneOf(s.rng, "atomic_inc(&$[$]);", "atomic_add(&$[$], $);", "atomic_sub(&$[$], $);"), bins.name, bin,
		s.value(typ{bins.scalar, 1}))
}

// sparseRows walks a range of a different place and length in each work-item, as in a sparse matrix.
func sparseRows(s *scope) *node {
	t := oneOf(s.rng, uintType, typ{float, 1})
	rows, values := s.ownBuffer(Input, uchar, 1, fixed(1)), s.ownBuffer(Input, t.scalar, 0, fixed(255+7))
	out, term := s.ownBuffer(Output, t.scalar, 1, fixed(0)), code("$[k]", values.name)
	if s.chance(50) {
		term = code("$ * $[$[k % n]]", term, values.name, rows.name)
		rows.needs = append(rows.needs, func(plan *launchPlan) int { return plan.n })
	}
	return line("{\n$ sum = 0;\nfor (int k = $[own], end = k + ($[own + 1] & 7); k < end; k++) sum += $;\n"+
		"$[own] = sum;\n}",
		t, rows.name, rows.name, term, out.name)
}
