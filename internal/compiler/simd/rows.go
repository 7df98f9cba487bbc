package simd

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// A loop in which each work-item walks along a row of its own would gather in every round. Several rounds at once
// read a record for each lane instead. They run in a new loop before the old one, which finishes what is left over.

// maxRowsCost bounds the work of the rounds that are taken together.
const maxRowsCost = 300

// unrollRows reports whether it changed f.
func (p *plan) unrollRows(f *ir.Func, lanes int) bool {
	var folder *build.Folder
	walks := map[*ir.Access]bool{}
	for _, loop := range p.shapes.loops.All {
		counted, ok := analysis.FindCounted(loop, p.shapes.loops)
		if !ok || len(loop.Blocks) != 2 || !p.shapes.goesRoundEvenly(counted) {
			continue
		}
		if factor := p.chooseRounds(loop, lanes, walks); factor > 1 {
			if folder == nil {
				folder = build.NewFolder(f.Entry())
			}
			opt.UnrollPartly(folder, counted, factor)
		}
	}
	if folder == nil {
		return false
	}
	opt.Tidy(f)
	opt.CombineChosen(f, p.Facts, walks)
	opt.Tidy(f)
	prepare(f, p.Facts)
	return true
}

// goesRoundEvenly reports whether a loop's bound is as far from its start in every lane.
func (a *uniformity) goesRoundEvenly(loop analysis.Counted) bool {
	test := loop.Header.Cond
	return a.of(test.Args[0]).kind == linear && a.of(test.Args[0]) == a.of(test.Args[1])
}

// chooseRounds returns how many rounds of a loop to take together, and adds the accesses that gain to walks.
func (p *plan) chooseRounds(loop *ir.Loop, lanes int, walks map[*ir.Access]bool) int {
	body := loop.Latches[0].Values
	if slices.ContainsFunc(body, func(v *ir.Value) bool { return v.Suspends() }) {
		return 1
	}
	factor, most := 1, maxRowsCost/analysis.BlocksCost(loop.Blocks)
	for _, v := range body {
		if v.Op != ir.OpLoad && v.Op != ir.OpStore || v.Flags != 0 || v.Access().Object.Space == ir.Private ||
			p.walkStride(v, loop) != v.AccessBytes() {
			continue
		}
		if s := p.shapes.of(v.Args[0]); s.kind != varying && abs(s.step[0]) <= v.AccessBytes() {
			continue
		}
		// A register's worth of bytes for each lane leaves room for no more, and an access has at most 16 elements.
		rounds := min(4*lanes/int(v.AccessBytes()), 16/int(v.Count))
		for rounds > most {
			rounds /= 2
		}
		if bytes := rounds * int(v.AccessBytes()); rounds > 1 && (bytes >= pieceBytes || v.Mem.Bytes() < 4 && bytes%4 == 0) {
			own := *v.Access()
			v.Aux, walks[&own], factor = &own, true, max(factor, rounds)
		}
	}
	return factor
}
