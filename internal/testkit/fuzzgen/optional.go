package fuzzgen

// The optional parts of OpenCL C 3.0, which other runtimes need not have. None is used in a portable program.

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
)

// declareGlobals adds a table and an array with a cell for each work-item, both in the program's global memory.
func declareGlobals(s *scope) {
	if s.traits.Portable || !s.chance(25) {
		return
	}
	table := &array{typ: s.anyScalar(), name: s.name("table"), space: "global", length: oneOf(s.rng, 4, 5, 16, 19)}
	values := s.list(table.length, func() *node { return table.literal(s.bits(table.scalar)) })
	t, cells := s.anyScalar(), s.name("cells")
	s.inputs, s.tops = append(s.inputs, table), append(s.tops, line("$ $[] = {$};", table.typ, table.name, values),
		line("$ $[$], *to_$2 = $2;", t, cells, s.greatest((*launchPlan).cells)))
	s.add(&place{typ: t, writable: true, text: func(s *scope, _ bool) *node {
		return code("$$[own]", oneOf(s.rng, "", "", "to_"), cells)
	}})
}

// declareGenericPointer declares a pointer that ranges over address spaces, and observes which it is in.
func declareGenericPointer(s *scope) *node {
	if s.traits.Portable {
		return nil
	}
	o, outer, writes := oneOf(s.rng, s.outputs...), s.inner(false), s.chance(50)
	t := typ{o.scalar, 1}
	if !writes && len(s.tiles) > 0 {
		t = oneOf(s.rng, s.tiles...).typ
	}
	shared := lists.Filter(slices.Concat(s.inputs, s.tiles), func(m *array) bool {
		return !writes && m.typ == t && m.space != "constant"
	})
	pointee, own := code("$volatile $", either(writes, "", "const "), t).String(), s.name("v")
	declaration := line("$ $ = $;", t, own, s.value(t))
	outer.add(&place{typ: t, text: named(own), addressable: true})
	address := func(s *scope) *node {
		target := code("&$", outer.find(func(p *place) bool { return p.addressable && p.typ == t }).text(s, false))
		if len(shared) > 0 && s.chance(60) {
			m := oneOf(s.rng, shared...)
			target = code("($ + $)", m.name, s.index(m, 1, false))
		} else if t.scalar == o.scalar && s.chance(50) {
			target = code("&$", s.cell(o))
		}
		return code("($ *)$", pointee, target)
	}
	p := &place{typ: t, writable: writes}
	pointer := declarePointer(s, p, pointee, address)
	query := code(oneOf(s.rng, "get_fence(&$)", "!to_global(&$)", "!to_local(&$)", "!to_private(&$)"), p.text(s, false))
	return join("", []*node{declaration, pointer, s.checksum(uintType, query)})
}

// collective calls a work-group function. A faulty program with no tiles may let work-items return early, and the
// result would then be whatever local memory held.
func collective(s *scope) *node {
	if s.traits.Portable || !s.barriers || !s.converged || s.trips > 8 || s.faulty && len(s.tiles) == 0 {
		return nil
	}
	t := typ{max(s.anyScalar().scalar, signed32), 1}
	switch s.IntN(5) {
	case 0:
		return s.checksum(intType, code("work_group_$(($) ? 1 : 0)", oneOf(s.rng, "all", "any"), s.condition(0, false)))
	case 1:
		return s.checksum(t, code("work_group_broadcast(($)($), a % get_local_size(0), 0, 0)", t, s.value(t)))
	}
	return s.combined(t, "work_group_"+s.scanKind()+"_"+oneOf(s.rng, "add", "min", "max"), "")
}

// updateImage reads the work-item's own pixel of a new image, before and after writing it.
func updateImage(s *scope) *node {
	if s.traits.Portable {
		return nil
	}
	p := &imageParam{kind: ir.Image2D, sides: sidesOfCells}
	q := s.addImage(Output, p)
	q.qualifier = "read_write"
	t, ending := s.texel(p)
	at := code("$, (int2)(own % pitch, own / pitch)", q.name).String()
	read := func() *node { return s.checksum(t, code("read_image$($)", ending, at)) }
	return join("", []*node{read(), line("write_image$($, $);", ending, at, s.value(t)), read()})
}
