package fuzzgen

import "slices"

func (s *scope) declareVariable() *node {
	p, name := &place{typ: s.anyType(), writable: true, uniform: s.converged && s.helper == nil && s.chance(25)}, s.name("v")
	first := s.expression(p.typ, s.IntN(3), p.uniform || s.chance(25))
	if !p.uniform && s.chance(25) {
		p.typ = s.indexType()
		first, p.isID = s.affine(p.typ, false), true
	}
	qualifier := ""
	if p.text, p.addressable = named(name), !p.uniform; s.chance(3) {
		qualifier, p.addressable = "volatile ", false
	}
	s.add(p)
	return line("$$ $ = $;", qualifier, p.typ, name, first)
}

func (s *scope) addArray(m *memory) *place {
	return s.add(&place{typ: m.typ, writable: true, addressable: true, text: func(s *scope, uniform bool) *node {
		return code("$[$]", m.name, s.index(m, 1, uniform))
	}})
}

func (s *scope) declareArray() *node {
	m := &memory{typ: s.anyType(), name: s.name("array"), length: oneOf(s.dice, 1, 2, 3, 4, 4, 5, 8, 9, 16, 33)}
	m.length = max(1, m.length/m.n)
	var n *node
	switch roll := s.IntN(5); {
	case roll == 0:
		rows := &memory{length: s.between(2, 3)}
		n = line("$ $[$][$] = {{$}, {$}};", m.typ, m.name, rows.length, m.length, s.value(m.typ), s.value(m.typ))
		s.add(&place{typ: m.typ, writable: true, addressable: true, text: func(s *scope, uniform bool) *node {
			return code("$[$][$]", m.name, s.index(rows, 1, uniform), s.index(m, 1, uniform))
		}})
		return n
	case roll < 3 || s.trips > 8:
		n = line("$ $[$] = {$};", m.typ, m.name, m.length, s.list(s.between(1, min(m.length, 5)), func() *node { return s.expression(m.typ, 0, false) }))
	default:
		in := s.inner(true)
		in.add(&place{typ: intType, text: named("k"), uniform: true, isID: true, most: fixed(m.length - 1)})
		n = line("$ $[$];\nfor (int k = 0; k < $; k++) $[k] = $;", m.typ, m.name, m.length, m.length, m.name, in.value(m.typ))
	}
	s.addArray(m).change = func(s *scope) *node {
		if m.n == 1 && !m.isFloat() && s.chance(75) {
			return s.throughView(m, true)
		}
		return line("for (int k = 0; k < $; k++) {\n$}", m.length, s.mix(m.typ, code("$[k]", m.name)))
	}
	if m.n == 1 && !m.isFloat() && s.chance(40) {
		return code("$$", n, s.throughView(m, true)).or(&node{})
	}
	return n
}

// throughView reads or writes several elements of an array of integers at once, perhaps as elements of another size.
func (s *scope) throughView(m *memory, mayWrite bool) *node {
	view := &memory{typ: oneOf(s.dice, m.typ, typ{uchar, 1}), exact: m.exact}
	if !s.traits.Portable && s.chance(30) { // other compilers may assume that types do not mix
		view.typ = typ{scalar(s.IntN(int(m.scalar) + 1)), 1}
	}
	view.length = m.length * m.bytes() / view.bytes()
	t, pointer := typ{view.scalar, oneOf(s.dice, 1, 2, 3, 4, 4, 8)}, code("(($ $ *)$)", m.space, view.typ, m.name)
	if t.n > view.length {
		t.n = 1
	}
	switch i, writes := s.index(view, t.n, false), mayWrite && s.chance(40); {
	case t.n == 1 && writes:
		return line("$[$] = $;", pointer, i, s.value(t))
	case t.n == 1:
		return s.mix(t, code("$[$]", pointer, i))
	case writes:
		return line("vstore$($, 0, $ + $);", t.n, s.value(t), pointer, i)
	default:
		return s.mix(t, code("vload$(0, $ + $)", t.n, pointer, i))
	}
}

// view reads part of a table or a tile as another type.
func (s *scope) view() *node {
	m := *oneOf(s.dice, slices.Concat(s.inputs, s.tiles)...)
	switch {
	case m.isFloat():
		return nil
	case m.param != nil:
		m.length = s.between(4, 100)
		m.param.needs = append(m.param.needs, fixed(m.length))
	case m.limit == "size":
		return s.mix(typ{uchar, 1}, code("(($ uchar *)$)[$ * $ + $]", m.space, m.name, s.index(&m, 1, false), m.bytes(), s.IntN(m.bytes())))
	}
	return s.throughView(&m, false)
}

// record is a struct or union type.
type record struct {
	name    string
	fields  []memory // one whose length is 0 is not an array
	isUnion bool
}

func (g *generator) declareRecord() {
	r := &record{name: g.name("Record"), isUnion: g.chance(25)}
	uniformType, padded := g.anyScalar(), g.chance(60)
	var fields []*node
	for i := range g.between(2, 4) {
		f := memory{typ: uniformType, name: g.name("field"), length: oneOf(g.dice, 0, 0, 2, 3), exact: padded}
		if r.isUnion { // each member covers the same 8 bytes
			f.typ = typ{scalar(g.IntN(int(ulong) + 1)), 1}
			f.length, f.exact = 8/f.bytes(), false
		} else if padded && i > 0 {
			f.typ = g.anyType()
		}
		r.fields = append(r.fields, f)
		fields = append(fields, code(map[bool]string{true: "$ $;\n", false: "$ $[$];\n"}[f.length == 0], f.typ, f.name, f.length))
	}
	g.records = append(g.records, r)
	g.tops = append(g.tops, line("typedef $ {\n$} $;", map[bool]string{true: "union", false: "struct"}[r.isUnion], join("", fields), r.name))
}

func (s *scope) initialiser(r *record) *node {
	var values []*node
	for _, f := range r.fields {
		value := s.expression(f.typ, s.IntN(2), false)
		if f.length > 0 {
			value = code("{$}", value)
		}
		if values = append(values, value); r.isUnion {
			break
		}
	}
	return code("{$}", join(", ", values))
}

// declareStruct declares two records, either as variables or as an array, which may be copied to each other.
func (s *scope) declareStruct() *node {
	if len(s.records) == 0 {
		return nil
	}
	r, name, asArray := oneOf(s.dice, s.records...), s.name("r"), s.chance(40)
	n := line("$ $a = $, $b = $;", r.name, name, s.initialiser(r), name, s.initialiser(r))
	whole := func(s *scope, _ bool) *node { return code("$$", name, oneOf(s.dice, "a", "b")) }
	if asArray {
		n = line("$ $[2] = {$, $};", r.name, name, s.initialiser(r), s.initialiser(r))
		whole = func(s *scope, uniform bool) *node { return code("$[$]", name, s.index(&memory{length: 2}, 1, uniform)) }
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
func (s *scope) declarePointer(p *place, pointee string, address func(*scope) *node) *node {
	name := s.name("p")
	either := func(s *scope) *node {
		first, second := address(s), address(s)
		if s.slips() && s.chance(30) {
			second = code("0")
		}
		return code("$ ? $ : $", s.condition(0, s.chance(30)), first, second).or(first)
	}
	n, pointer := line("$ *$ = $;", pointee, name, either(s)), named(name)
	if s.chance(30) {
		n = line("$ *$[2] = {$, $};", pointee, name, address(s), either(s))
		pointer = func(s *scope, _ bool) *node { return code("$[$]", name, s.index(&memory{length: 2}, 1, false)) }
	}
	p.text = func(s *scope, _ bool) *node { return code("(*$)", pointer(s, false)) }
	p.change = func(s *scope) *node { return line("$ = $;", pointer(s, false), either(s)) }
	s.add(p)
	return n
}

func (s *scope) declarePrivatePointer() *node {
	first := s.find(func(p *place) bool { return p.addressable })
	if first == nil {
		return nil
	}
	outer := s.inner(false) // only what is declared by now outlives the pointer
	return s.declarePointer(&place{typ: first.typ, writable: true}, first.String(), func(s *scope) *node {
		return code("&$", outer.find(func(p *place) bool { return p.addressable && p.typ == first.typ }).text(s, false))
	})
}

func (s *scope) declareBufferPointer() *node {
	if o := oneOf(s.dice, s.outputs...); s.chance(35) {
		return s.declarePointer(&place{typ: typ{o.scalar, 1}, writable: true}, o.qualifier+" "+o.scalar.String(), func(s *scope) *node {
			if other := oneOf(s.dice, s.outputs...); other.scalar == o.scalar && other.qualifier == o.qualifier {
				return code("&$", s.cell(other))
			}
			return code("&$", s.cell(o))
		})
	}
	m := oneOf(s.dice, s.inputs...)
	return s.declarePointer(&place{typ: m.typ}, "const "+m.space+" "+m.String(), func(s *scope) *node {
		other := oneOf(s.dice, s.inputs...)
		for other.typ != m.typ || other.space != m.space {
			other = oneOf(s.dice, s.inputs...)
		}
		return code("$ + $", other.name, s.index(other, 1, false))
	})
}
