package fuzzgen

import (
	"fmt"
	"slices"
	"strings"
)

// The buffers that always have their full size.
const (
	resultName = "result" // takes each work-item's checksum
	lockName   = "lock"   // starts as zeros
)

// generator holds what is chosen once for a program.
type generator struct {
	rng
	*Program
	faulty    bool
	grouped   bool // the kernel knows of groups, so every launch gives their size
	barriers  bool
	subGroups bool
	shared    bool // it has arguments in shared virtual memory
	uneven    bool // its group sizes need not divide its ranges
	isPlain   bool // the kernel is one plain statement
	dims      int
	budget    int   // statements still to make
	types     []typ // the few that this program favours
	weights   []int // of each of the statement makers
	names     int

	inputs     []*array
	tiles      []*array
	outputs    []*output
	helpers    []*helper
	aggregates []*aggregate
	tops       []*node
}

// New returns the program for a seed.
func New(mode Mode, seed uint64) *Program {
	stream := map[Mode]uint64{WellDefined: 115, Faulty: 119}[mode] // so that the modes' programs are unrelated
	g := &generator{rng: newRNG(seed, stream), Program: &Program{}, faulty: mode == Faulty}
	g.chooseTraits()
	g.plans = g.newPlans()
	g.declareTop()
	s := &scope{generator: g, converged: true, trips: 1}
	prelude := slices.Concat(declareScalars(s), declareIDs(s))
	declareBuffers(s)
	declareGlobals(s)
	prelude = append(prelude, declareShared(s)...)
	for i := 0; !g.isPlain && i < g.between(1, 4); i++ {
		prelude = append(prelude, declareVariable(s))
	}
	for i := 0; g.barriers && i < g.between(0, 2); i++ {
		prelude = append(prelude, declareTile(s))
	}
	if !g.barriers && g.chance(25) {
		prelude = append(prelude, line("if ($) return;", s.edgeTest()))
	}
	body := func(s *scope) *node { return s.statements(g.budget) }
	if g.isPlain {
		body = plainKernel
	}
	g.body = code("$$$", join("", prelude), body(s), line("$[own] = h;", resultName))
	g.top = join("", g.tops)
	return g.Program
}

// chooseTraits leaves much out of each program, so that what remains is dense and other things cannot mask it.
func (g *generator) chooseTraits() {
	g.grouped = g.chance(60)
	g.barriers = g.grouped && g.chance(70)
	g.dims = oneOf(g.rng, 1, 1, 1, 2, 2, 3)
	g.budget = oneOf(g.rng, 3, 3, 5, 5, 8, 8, 12, 12, 20, 36)
	if g.isPlain = g.chance(22); g.isPlain {
		g.barriers, g.budget = false, 1
	}
	if g.subGroups = g.grouped && !g.isPlain && g.chance(35); g.subGroups && g.chance(75) {
		g.attribute = fmt.Sprintf("__attribute__((intel_reqd_sub_group_size(%d))) ", 8<<g.IntN(3))
	}
	g.traits.Portable = !g.faulty && !g.subGroups && g.chance(65)
	g.traits.Racy = g.faulty && g.chance(12)
	g.uneven = !g.traits.Portable && g.chance(30)
	g.shared = !g.traits.Portable && !g.isPlain && g.chance(25)
	g.types = []typ{oneOf(g.rng, intType, uintType)}
	for range g.between(1, 4) {
		t := typ{scalar(g.IntN(int(double) + 1)), 1}
		if g.chance(20) {
			t.n = oneOf(g.rng, 2, 2, 2, 3, 3, 4, 4, 4, 8, 16)
		}
		g.types = append(g.types, t)
	}
	for i, maker := range statementMakers() {
		g.weights = append(g.weights, maker.weight*oneOf(g.rng, 0, 0, 1, 1, 4))
		if maker.always {
			g.weights[i] = maker.weight
		}
	}
}

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) anyType() typ { return oneOf(g.rng, g.types...) }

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

// injectsFault reports whether to put a fault here.
func (g *generator) injectsFault() bool { return g.faulty && g.chance(25) }

func (g *generator) declareTop() {
	if g.traits.Portable {
		g.tops = append(g.tops, code("#pragma OPENCL FP_CONTRACT OFF\n"))
	}
	for _, t := range []scalar{float, double} {
		g.tops = append(g.tops, line("$ tidy_$1($1 x) { return x == x ? x : 0; }", t))
	}
	for range g.IntN(3) {
		g.declareAggregate()
	}
	for range g.IntN(3) {
		g.declareHelper()
	}
}

func declareScalars(s *scope) []*node {
	add := func(name string, t scalar, value func(*launchPlan) uint64) *place {
		s.params = append(s.params, &param{name: name, kind: Value, scalar: t, value: value})
		return s.add(&place{typ: typ{t, 1}, uniform: true, text: named(name)})
	}
	small := func(name string, value extent) *place {
		p := add(name, signed32, func(plan *launchPlan) uint64 { return uint64(value(plan)) })
		p.most = value
		return p
	}
	small("n", func(plan *launchPlan) int { return plan.n })
	small("width", func(plan *launchPlan) int { return plan.width })
	small("stride", func(plan *launchPlan) int { return plan.stride })
	small("trips", func(plan *launchPlan) int { return plan.trips })
	add("a", unsigned32, func(plan *launchPlan) uint64 { return plan.a })
	add("b", long, func(plan *launchPlan) uint64 { return plan.b })
	add("f", float, func(plan *launchPlan) uint64 { return plan.f })
	visible := len(s.places)
	small("pitch", (*launchPlan).pitch)
	small("rows", func(plan *launchPlan) int { return plan.side(1) })
	small("cells", (*launchPlan).cells)
	s.places = s.places[:visible]
	return []*node{line("uint h = 0;")}
}

func declareIDs(s *scope) (list []*node) {
	t := oneOf(s.rng, intType, intType, intType, uintType, ulongType, longType)
	declare := func(name string, value *node, count extent, uniform bool) {
		list = append(list, line("const $ $ = $;", t, name, value))
		most := func(plan *launchPlan) int { return count(plan) - 1 }
		s.add(&place{typ: t, text: named(name), uniform: uniform, isID: true, most: most})
	}
	for d, name := range []string{"x", "y", "z"}[:s.dims] {
		declare(name, coordinate(s, d), func(plan *launchPlan) int { return plan.side(d) }, false)
	}
	pitch := oneOf(s.rng, "pitch", "pitch", "(int)get_global_size(0)")
	if s.plans[0].rawIDs {
		pitch = "pitch"
	}
	declare("own", code([]string{"x", "y * $ + x", "(z * rows + y) * $ + x"}[s.dims-1], pitch), (*launchPlan).cells, false)
	if s.grouped {
		declare("lid", linearID(s, "get_local_id", "get_local_size"), (*launchPlan).groupSize, false)
		declare("group", linearID(s, "get_group_id", "get_num_groups"), (*launchPlan).groups, true)
		sizes := []string{"get_local_size(0)", "get_local_size(1)", "get_local_size(2)"}
		list = append(list, line("const int size = $;", strings.Join(sizes[:s.dims], " * ")))
	}
	return list
}

func coordinate(s *scope, d int) *node {
	switch {
	case s.plans[0].rawIDs:
		return code("get_global_id($)", d)
	case s.grouped && s.chance(40):
		return code("get_group_id($) * $($1) + get_local_id($1)", d, s.fullSize())
	}
	return code("get_global_id($) - get_global_offset($)", d, d)
}

// fullSize names the function that gives the size of all groups but the last.
func (g *generator) fullSize() string {
	return either(g.uneven, "get_enqueued_local_size", "get_local_size")
}

// fullGroup is the number of work-items in such a group.
func (g *generator) fullGroup() *node {
	return either(g.uneven, code("$(0) * $1(1) * $1(2)", g.fullSize()), code("size"))
}

func linearID(s *scope, id, size string) *node {
	n := code("$($)", id, s.dims-1)
	for d := s.dims - 2; d >= 0; d-- {
		n = code("($) * $($) + $($)", n, size, d, id, d)
	}
	return n
}
