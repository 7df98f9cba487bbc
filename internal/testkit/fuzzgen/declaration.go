package fuzzgen

import "slices"

func declareVariable(s *scope) *node {
	p := &place{typ: s.anyType(), writable: true, uniform: s.converged && s.helper == nil && s.chance(25)}
	name, first := s.name("v"), s.expression(p.typ, s.IntN(3), p.uniform || s.chance(25))
	if !p.uniform && s.chance(25) {
		p.typ = s.indexType()
		first, p.isID = s.affine(p.typ, false), true
	}
	qualifier := ""
	p.text, p.addressable = named(name), !p.uniform
	if s.chance(3) {
		qualifier, p.addressable = "volatile ", false
	}
	s.add(p)
	return line("$$ $ = $;", qualifier, p.typ, name, first)
}

func (s *scope) addArray(m *array) *place {
	return s.add(&place{typ: m.typ, writable: true, addressable: true, text: func(s *scope, uniform bool) *node {
		return code("$[$]", m.name, s.index(m, 1, uniform))
	}})
}

func declareArray(s *scope) *node {
	m := &array{typ: s.anyType(), name: s.name("array"), length: oneOf(s.rng, 1, 2, 3, 4, 4, 5, 8, 9, 16, 33)}
	m.length = max(1, m.length/m.n)
	var n *node
	switch roll := s.IntN(5); {
	case roll == 0:
		rows := &array{length: s.between(2, 3)}
		n = line("$ $[$][$] = {{$}, {$}};", m.typ, m.name, rows.length, m.length, s.value(m.typ), s.value(m.typ))
		s.add(&place{typ: m.typ, writable: true, addressable: true, text: func(s *scope, uniform bool) *node {
			return code("$[$][$]", m.name, s.index(rows, 1, uniform), s.index(m, 1, uniform))
		}})
		return n
	case roll < 3 || s.trips > 8:
		values := s.list(s.between(1, min(m.length, 5)), func() *node { return s.expression(m.typ, 0, false) })
		n = line("$ $[$] = {$};", m.typ, m.name, m.length, values)
	default:
		in := s.inner(true)
		in.add(&place{typ: intType, text: named("k"), uniform: true, isID: true, most: fixed(m.length - 1)})
		n = line("$ $[$];\nfor (int k = 0; k < $3; k++) $2[k] = $;", m.typ, m.name, m.length, in.value(m.typ))
	}
	s.addArray(m).change = func(s *scope) *node {
		if m.n == 1 && !m.isFloat() && s.chance(75) {
			return throughView(s, m, true)
		}
		return line("for (int k = 0; k < $; k++) {\n$}", m.length, s.checksum(m.typ, code("$[k]", m.name)))
	}
	if m.n == 1 && !m.isFloat() && s.chance(40) {
		return code("$$", n, throughView(s, m, true)).or(&node{})
	}
	return n
}

// throughView reads or writes several elements of an array of integers at once, perhaps as elements of another size.
func throughView(s *scope, m *array, mayWrite bool) *node {
	view := &array{typ: oneOf(s.rng, m.typ, typ{uchar, 1}), exact: m.exact}
	if !s.traits.Portable && s.chance(30) { // other compilers may assume that types do not mix
		view.typ = typ{scalar(s.IntN(int(m.scalar) + 1)), 1}
	}
	view.length = m.length * m.bytes() / view.bytes()
	t, pointer := typ{view.scalar, oneOf(s.rng, 1, 2, 3, 4, 4, 8)}, code("(($ $ *)$)", m.space, view.typ, m.name)
	if t.n > view.length {
		t.n = 1
	}
	switch i, writes := s.index(view, t.n, false), mayWrite && s.chance(40); {
	case t.n == 1 && writes:
		return line("$[$] = $;", pointer, i, s.value(t))
	case t.n == 1:
		return s.checksum(t, code("$[$]", pointer, i))
	case writes:
		return line("vstore$($, 0, $ + $);", t.n, s.value(t), pointer, i)
	default:
		return s.checksum(t, code("vload$(0, $ + $)", t.n, pointer, i))
	}
}

// view reads part of a table or a tile as another type.
func view(s *scope) *node {
	m := *oneOf(s.rng, slices.Concat(s.inputs, s.tiles)...)
	switch {
	case m.isFloat():
		return nil
	case m.param != nil:
		m.length = s.between(4, 100)
		m.param.needs = append(m.param.needs, fixed(m.length))
	case m.limit == "size":
		return s.checksum(typ{uchar, 1},
			code("(($ uchar *)$)[$ * $ + $]", m.space, m.name, s.index(&m, 1, false), m.bytes(), s.IntN(m.bytes())))
	}
	return throughView(s, &m, false)
}

// aggregate is a struct or union type.
type aggregate struct {
	name    string
	fields  []array // one whose length is 0 is not an array
	isUnion bool
}

func (g *generator) declareAggregate() {
	r := &aggregate{name: g.name("Record"), isUnion: g.chance(25)}
	uniformType, padded := g.anyScalar(), g.chance(60)
	var fields []*node
	for i := range g.between(2, 4) {
		f := array{typ: uniformType, name: g.name("field"), length: oneOf(g.rng, 0, 0, 2, 3), exact: padded}
		if r.isUnion { // each member covers the same 8 bytes
			f.typ = typ{scalar(g.IntN(int(ulong) + 1)), 1}
			f.length, f.exact = 8/f.bytes(), false
		} else if padded && i > 0 {
			f.typ = g.anyType()
		}
		r.fields = append(r.fields, f)
		fields = append(fields, code(either(f.length == 0, "$ $;\n", "$ $[$];\n"), f.typ, f.name, f.length))
	}
	g.aggregates = append(g.aggregates, r)
	g.tops = append(g.tops, line("typedef $ {\n$} $;", either(r.isUnion, "union", "struct"), join("", fields), r.name))
}

func initializer(s *scope, r *aggregate) *node {
	var values []*node
	for _, f := range r.fields {
		value := s.expression(f.typ, s.IntN(2), false)
		if f.length > 0 {
			value = code("{$}", value)
		}
		values = append(values, value)
		if r.isUnion {
			break
		}
	}
	return code("{$}", join(", ", values))
}

// declareStruct declares two aggregates, either as variables or as an array, which may be copied to each other.
func declareStruct(s *scope) *node {
	if len(s.aggregates) == 0 {
		return nil
	}
	r, name, asArray := oneOf(s.rng, s.aggregates...), s.name("r"), s.chance(40)
	n := line("$ $a = $, $b = $;", r.name, name, initializer(s, r), name, initializer(s, r))
	whole := func(s *scope, _ bool) *node { return code("$$", name, oneOf(s.rng, "a", "b")) }
	if asArray {
		n = line("$ $[2] = {$, $};", r.name, name, initializer(s, r), initializer(s, r))
		whole = func(s *scope, uniform bool) *node { return code("$[$]", name, s.index(&array{length: 2}, 1, uniform)) }
	}
	for _, f := range r.fields {
		s.add(&place{
			typ: f.typ, writable: true, addressable: !r.isUnion,
			text: func(s *scope, uniform bool) *node {
				if f.length == 0 {
					return code("$.$", whole(s, uniform), f.name)
				}
				return code("$.$[$]", whole(s, uniform), f.name, s.index(&f, 1, uniform))
			},
			change: func(s *scope) *node {
				return line("$ = $ ? $ : $;", whole(s, false), s.condition(0, false), whole(s, false), whole(s, false))
			},
		})
	}
	return n
}

// declarePointer declares a pointer, or an array of two, that may later be pointed elsewhere.
func declarePointer(s *scope, p *place, pointee string, address func(*scope) *node) *node {
	name := s.name("p")
	choice := func(s *scope) *node {
		first, second := address(s), address(s)
		if s.injectsFault() && s.chance(30) {
			second = code("0")
		}
		return code("$ ? $ : $", s.condition(0, s.chance(30)), first, second).or(first)
	}
	n, pointer := line("$ *$ = $;", pointee, name, choice(s)), named(name)
	if s.chance(30) && (!s.faulty || !s.shared) { // A stray pointer that is stored may lead to anything in the heap.
		n = line("$ *$[2] = {$, $};", pointee, name, address(s), choice(s))
		pointer = func(s *scope, _ bool) *node { return code("$[$]", name, s.index(&array{length: 2}, 1, false)) }
	}
	p.text = func(s *scope, _ bool) *node { return code("(*$)", pointer(s, false)) }
	p.change = func(s *scope) *node { return line("$ = $;", pointer(s, false), choice(s)) }
	s.add(p)
	return n
}

func declarePrivatePointer(s *scope) *node {
	first := s.find(func(p *place) bool { return p.addressable })
	if first == nil {
		return nil
	}
	outer := s.inner(false) // only what is declared by now outlives the pointer
	return declarePointer(s, &place{typ: first.typ, writable: true}, first.String(), func(s *scope) *node {
		return code("&$", outer.find(func(p *place) bool { return p.addressable && p.typ == first.typ }).text(s, false))
	})
}

func declareBufferPointer(s *scope) *node {
	if o := oneOf(s.rng, s.outputs...); s.chance(35) {
		pointee := o.qualifier + " " + o.scalar.String()
		return declarePointer(s, &place{typ: typ{o.scalar, 1}, writable: true}, pointee, func(s *scope) *node {
			if other := oneOf(s.rng, s.outputs...); other.scalar == o.scalar && other.qualifier == o.qualifier {
				return code("&$", s.cell(other))
			}
			return code("&$", s.cell(o))
		})
	}
	m := oneOf(s.rng, s.inputs...)
	return declarePointer(s, &place{typ: m.typ}, "const "+m.space+" "+m.String(), func(s *scope) *node {
		other := oneOf(s.rng, s.inputs...)
		for other.typ != m.typ || other.space != m.space {
			other = oneOf(s.rng, s.inputs...)
		}
		return code("$ + $", other.name, s.index(other, 1, false))
	})
}
