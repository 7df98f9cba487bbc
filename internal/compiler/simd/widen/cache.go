package widen

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/compiler/simd/match"
	"github.com/kiln/kiln/internal/compiler/simd/plan"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// The cache hints on strided accesses: prefetches, and streaming (non-temporal) stores.

// maxPrefetchedLines bounds the cache lines that are asked for on behalf of one part's windows.
const maxPrefetchedLines = 5

// prefetchAhead asks for the cache lines that an access will touch in a later iteration, or in the next tile.
func (m *memory) prefetchAhead(s *strided) {
	ahead := s.v.Access().Prefetch
	if stride := m.values.u.Of(s.v.Args[0]).Stride[0]; m.plan.PrefetchesTiles &&
		plan.IsLarge(s.object, m.objects.facts) && abs(stride) <= analysis.MaxNarrowSpread/abi.TileSide {
		ahead = stride * abi.TileSide
	}
	if ahead == 0 {
		return
	}
	places := s.offsets.distances
	if !s.byLane() {
		lines := min(int((s.most-s.least)/plan.CacheLine)+1, maxPrefetchedLines)
		places = tabulate(lines, func(line int) int64 { return s.least + int64(line)*plan.CacheLine })
	}
	var asked []address
	for part := range m.parts {
		for _, place := range places {
			at := s.partAddress(part).plus(place + ahead)
			if !slices.ContainsFunc(asked, func(a address) bool {
				return a.base == at.base && a.index == at.index && abs(a.displacement-at.displacement) < plan.CacheLine
			}) {
				asked = append(asked, at)
				m.prefetch(at)
			}
		}
	}
}

// streamingTests returns the tests under which a store can bypass the caches, or nil if it never can. It must write
// aligned registers, and fill whole cache lines.
func (m *memory) streamingTests(s *strided) []*ir.Value {
	firsts, partBytes := s.offsets.firsts, s.v.AccessBytes()*int64(m.lanes)
	if !m.plan.IsStreamed(s.object) || s.v.Mem.Bytes() < 4 || s.hasGaps || s.byLane() || s.least != 0 ||
		s.most+1 != partBytes {
		return nil
	}
	// The parts must make runs of one length, each written end to end.
	run := 1
	for run < m.parts && firsts[run] == m.With(ir.OpAdd, firsts[0], int64(run)*partBytes) {
		run++
	}
	// A gang that fills less than a line will do only if the next gang goes on from it.
	runBytes := int64(run) * partBytes
	if !s.partsAreSpaced(run, partBytes) || runBytes < plan.CacheLine && (m.plan.Grouped || run < m.parts) {
		return nil
	}
	// One test of alignment serves if the runs are whole lines apart, and all the windows whole registers apart.
	// Work-items that write over one another can break the latter.
	root, origin := match.PlusConstant(firsts[0])
	for part := 0; part < m.parts; part += run {
		if other, at := match.PlusConstant(firsts[part]); other != root || (at-origin)%plan.CacheLine != 0 {
			return nil
		}
	}
	misaligned := func(window int64) bool { return window*int64(s.v.Mem.Bytes())%int64(4*m.lanes) != 0 }
	if slices.ContainsFunc(s.covers, func(c windowCover) bool { return slices.ContainsFunc(c.windows, misaligned) }) {
		return nil
	}
	first := m.Op(ir.OpAdd, m.objects.start(s.object).base, firsts[0])
	return []*ir.Value{m.With(ir.OpEq, m.With(ir.OpAnd, first, min(runBytes&-runBytes, plan.CacheLine)-1), 0)}
}
