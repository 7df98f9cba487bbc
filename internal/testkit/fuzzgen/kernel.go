package fuzzgen

import (
	"fmt"
	"slices"
)

// The buffers that always have their full size.
const (
	resultName = "result" // takes each work-item's checksum
	lockName   = "lock"   // starts as zeros
)

// generator holds what is chosen once for a program.
type generator struct {
	dice
	*Program
	wrong    bool
	grouped  bool // the kernel knows of groups, so every launch gives their size
	barriers bool
	isPlain  bool // the kernel is one plain statement
	dims     int
	budget   int   // statements still to make
	types    []typ // the few that this program favours
	weights  []int // of each of the statement makers
	names    int

	inputs  []*memory
	tiles   []*memory
	outputs []*output
	helpers []*helper
	records []*record
	tops    []*node
}

// New returns the program for a seed.
func New(mode Mode, seed uint64) *Program {
	g := &generator{dice: newDice(seed, uint64(mode[0])), Program: &Program{}, wrong: mode == Wrong}
	g.chooseTraits()
	g.shapes = g.newShapes()
	g.declareTop()
	s := &scope{generator: g, converged: true, trips: 1}
	prelude := slices.Concat(s.declareScalars(), s.declareIDs(), s.declareBuffers())
	for i := 0; !g.isPlain && i < g.between(1, 4); i++ {
		prelude = append(prelude, s.declareVariable())
	}
	for i := 0; g.barriers && i < g.between(0, 2); i++ {
		prelude = append(prelude, s.declareTile())
	}
	if !g.barriers && g.chance(25) {
		prelude = append(prelude, line("if ($) return;", s.edgeTest()))
	}
	body := s.plain
	if !g.isPlain {
		body = func() *node { return s.statements(g.budget) }
	}
	g.body = code("$$$", join("", prelude), body(), line("$[own] = h;", resultName))
	g.top = join("", g.tops)
	return g.Program
}

// chooseTraits leaves much out of each program, so that what remains is dense and other things cannot mask it.
func (g *generator) chooseTraits() {
	g.grouped = g.chance(60)
	g.barriers = g.grouped && g.chance(70)
	g.dims = oneOf(g.dice, 1, 1, 1, 2, 2, 3)
	g.budget = oneOf(g.dice, 3, 3, 5, 5, 8, 8, 12, 12, 20, 36)
	if g.isPlain = g.chance(22); g.isPlain {
		g.barriers, g.budget = false, 1
	}
	g.traits.Portable = !g.wrong && g.chance(75)
	g.traits.Racy = g.wrong && g.chance(12)
	g.types = []typ{oneOf(g.dice, intType, uintType)}
	for range g.between(1, 4) {
		t := typ{scalar(g.IntN(int(double) + 1)), 1}
		if g.chance(20) {
			t.n = oneOf(g.dice, 2, 2, 2, 3, 3, 4, 4, 4, 8, 16)
		}
		g.types = append(g.types, t)
	}
	for i, maker := range statementMakers() {
		g.weights = append(g.weights, maker.weight*oneOf(g.dice, 0, 0, 1, 1, 4))
		if i == 0 {
			g.weights[0] = maker.weight
		}
	}
}

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) anyType() typ { return oneOf(g.dice, g.types...) }

func (g *generator) anyScalar() typ {
	if g.chance(10) {
		return typ{scalar(g.IntN(int(double) + 1)), 1}
	}
	return g.anyType().element()
}

func (g *generator) anyInteger() typ {
	if t := g.anyScalar(); !t.isFloat() {
		return t
	}
	return intType
}

// slips reports whether to make a mistake here.
func (g *generator) slips() bool { return g.wrong && g.chance(25) }

func (g *generator) declareTop() {
	if g.traits.Portable {
		g.tops = append(g.tops, code("#pragma OPENCL FP_CONTRACT OFF\n"))
	}
	for _, t := range []scalar{float, double} {
		g.tops = append(g.tops, line("$ tidy_$($ x) { return x == x ? x : 0; }", t, t, t))
	}
	for range g.IntN(3) {
		g.declareRecord()
	}
	for range g.IntN(3) {
		g.declareHelper()
	}
}

func (s *scope) declareScalars() []*node {
	add := func(name string, t scalar, value func(*shape) uint64) *place {
		s.params = append(s.params, &param{name: name, kind: Value, scalar: t, value: value})
		return s.add(&place{typ: typ{t, 1}, uniform: true, text: named(name)})
	}
	small := func(name string, value extent) *place {
		p := add(name, signed32, func(sh *shape) uint64 { return uint64(value(sh)) })
		p.most = value
		return p
	}
	small("n", func(sh *shape) int { return sh.n })
	small("width", func(sh *shape) int { return sh.width })
	small("stride", func(sh *shape) int { return sh.stride })
	small("trips", func(sh *shape) int { return sh.trips })
	add("a", unsigned32, func(sh *shape) uint64 { return sh.a })
	add("b", long, func(sh *shape) uint64 { return sh.b })
	add("f", float, func(sh *shape) uint64 { return sh.f })
	visible := len(s.places)
	small("pitch", (*shape).pitch)
	small("rows", func(sh *shape) int { return sh.side(1) })
	small("cells", (*shape).cells)
	s.places = s.places[:visible]
	return []*node{line("uint h = 0;")}
}

func (s *scope) declareIDs() (list []*node) {
	t := oneOf(s.dice, intType, intType, intType, uintType, ulongType, longType)
	declare := func(name string, value *node, count extent, uniform bool) {
		list = append(list, line("const $ $ = $;", t, name, value))
		s.add(&place{typ: t, text: named(name), uniform: uniform, isID: true, most: func(sh *shape) int { return count(sh) - 1 }})
	}
	for d, name := range []string{"x", "y", "z"}[:s.dims] {
		declare(name, s.coordinate(d), func(sh *shape) int { return sh.side(d) }, false)
	}
	pitch := oneOf(s.dice, "pitch", "pitch", "(int)get_global_size(0)")
	if s.shapes[0].rawIDs {
		pitch = "pitch"
	}
	declare("own", code([]string{"x", "y * $ + x", "(z * rows + y) * $ + x"}[s.dims-1], pitch), (*shape).cells, false)
	if s.grouped {
		declare("lid", s.linearID("get_local_id", "get_local_size"), (*shape).groupSize, false)
		declare("group", s.linearID("get_group_id", "get_num_groups"), func(sh *shape) int { return int(sh.NumGroups()) }, true)
		list = append(list, line("const int size = $;", []string{
			"get_local_size(0)", "get_local_size(0) * get_local_size(1)", "get_local_size(0) * get_local_size(1) * get_local_size(2)",
		}[s.dims-1]))
	}
	return list
}

func (s *scope) coordinate(d int) *node {
	switch {
	case s.shapes[0].rawIDs:
		return code("get_global_id($)", d)
	case s.grouped && s.chance(40):
		return code("get_group_id($) * get_local_size($) + get_local_id($)", d, d, d)
	}
	return code("get_global_id($) - get_global_offset($)", d, d)
}

func (s *scope) linearID(id, size string) *node {
	n := code("$($)", id, s.dims-1)
	for d := s.dims - 2; d >= 0; d-- {
		n = code("($) * $($) + $($)", n, size, d, id, d)
	}
	return n
}
