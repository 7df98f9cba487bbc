package fuzzgen

import "github.com/kiln/kiln/internal/lists"

// helper is a function that the kernel or a later helper may call.
type helper struct {
	name    string
	result  typ
	params  []typ
	pointer *typ // if not nil, a last parameter points to one of these, which the helper may change
}

func (g *generator) declareHelper() {
	h := &helper{name: g.name("helper"), result: g.anyType()}
	s := &scope{generator: g, helper: h, trips: 6, depth: 2}
	var params []*node
	for range g.between(1, 3) {
		t, name := g.anyType(), g.name("v")
		h.params, params = append(h.params, t), append(params, code("$ $", t, name))
		s.add(&place{typ: t, text: named(name), writable: true, addressable: true})
	}
	if t := g.anyType(); g.chance(40) {
		h.pointer, params = &t, append(params, code("$ *pointer", t))
		s.add(&place{typ: t, text: named("(*pointer)"), writable: true})
	}
	budget := g.budget
	g.budget = g.between(1, 5)
	body := s.statements(g.budget)
	g.tops = append(g.tops, line("$ $($) {\nuint h = 0;\n$$\n}", h.result, h.name, join(", ", params), body, h.leave(s)))
	g.budget, g.helpers = budget, append(g.helpers, h)
}

func (h *helper) leave(s *scope) *node {
	value := s.value(h.result)
	return code("return $;",
		s.combine(h.result, value, s.reshape(h.result, typ{uchar, 1}, code("(uchar)(h % 127)"))).or(value))
}

func (s *scope) arguments(h *helper, depth int, uniform bool) []*node {
	return lists.Map(h.params, func(t typ) *node { return s.expression(t, depth, uniform) })
}

// pureCall calls a helper that changes nothing. Helpers may look at the ids, so no result is uniform.
func (s *scope) pureCall(t typ, depth int, uniform bool) *node {
	if len(s.helpers) > 0 && !uniform && s.trips <= 25 {
		if h := oneOf(s.rng, s.helpers...); h.pointer == nil {
			return s.reshape(t, h.result, code("$($)", h.name, join(", ", s.arguments(h, depth-1, false))))
		}
	}
	return s.leaf(t, uniform)
}

func call(s *scope) *node {
	if len(s.helpers) == 0 || s.trips > 25 {
		return nil
	}
	h := oneOf(s.rng, s.helpers...)
	args := s.arguments(h, 1, false)
	if h.pointer != nil {
		p := s.find(func(p *place) bool { return p.addressable && p.typ == *h.pointer })
		if p == nil {
			return nil
		}
		args = append(args, code("&$", p.text(s, false)))
	}
	name := s.name("v")
	s.add(&place{typ: h.result, text: named(name), writable: true, addressable: true})
	return line("$ $ = $;", h.result, name, code("$($)", h.name, join(", ", args)).or(h.result.small(1)))
}
