package simd

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

const (
	cacheLine = 64
	// minStreamed is the size from which an output would not stay in the caches anyway.
	minStreamed = 16 << 20
	// lockedCost is how many elements can be added up, when tallies are merged, for the price of one locked update.
	lockedCost = 8
)

// bufferUse is what a kernel does with one of its arguments.
type bufferUse struct {
	loads, stores bool
	additions     ir.Mem // the form of its atomic additions whose results go unused
	otherAtomics  bool
	alone         bool // no other object that the kernel touches shares its memory
}

func findBufferUses(f *ir.Func, facts *analysis.Facts) map[*ir.Object]*bufferUse {
	used := analysis.FindUsed(f)
	uses := map[*ir.Object]*bufferUse{}
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if !v.IsAccess() || !v.Access().Object.IsParam || inFrame(v.Access().Object) {
				continue
			}
			use := uses[v.Access().Object]
			if use == nil {
				use = &bufferUse{alone: true}
				uses[v.Access().Object] = use
			}
			switch {
			case v.Op == ir.OpLoad:
				use.loads = true
			case v.Op == ir.OpStore:
				use.stores = true
			case v.Atomic == ir.AtomicAdd && !used[v.ID] && (use.additions == ir.MemNone || use.additions == v.Mem):
				use.additions = v.Mem
			default:
				use.otherAtomics = true
			}
		}
	}
	for object, use := range uses {
		for other := range uses {
			use.alone = use.alone && (other == object || !facts.MayOverlap(object, other))
		}
	}
	return uses
}

// Tally is a buffer that the kernel only adds to, such as a histogram. Its updates take no lock: each thread but one
// must be given a zeroed copy, which is added to the buffer afterwards.
type Tally struct {
	Object *ir.Object
	Mem    ir.Mem
}

// planTraffic chooses the buffers to tally and those to write past the caches.
func (p *Program) planTraffic(f *ir.Func, plan *plan, additions map[*ir.Object]uint64) {
	items := uint64(1)
	for d := range 3 {
		size, _ := plan.Facts.Input(ir.InputGlobalSize, d)
		items = min(items*uint64(min(size, 1<<24)), 1<<32)
	}
	threads := uint64(plan.Facts.Threads)
	for object, use := range findBufferUses(f, plan.Facts) {
		size, known := plan.Facts.Size(object)
		switch {
		case !known || !use.alone || use.loads || use.otherAtomics:
		case use.additions == ir.MemNone:
			if size >= minStreamed && !plan.mayWait && plan.Enabled(passStream) {
				p.streamed = append(p.streamed, object)
			}
		case !use.stores && plan.Enabled(passTally) &&
			items*min(additions[object], 1<<20)*lockedCost > uint64(size)/uint64(use.additions.Bytes())*threads*(threads-1):
			p.Tallies = append(p.Tallies, Tally{object, use.additions})
		}
	}
	slices.SortFunc(p.Tallies, func(a, b Tally) int { return a.Object.Param - b.Object.Param })
}

// isUnshared reports whether no other thread touches an object's memory during a launch.
func (z *vectorizer) isUnshared(object *ir.Object) bool {
	return inFrame(object) || slices.ContainsFunc(z.program.Tallies, func(t Tally) bool { return t.Object == object })
}

// streamTests returns the tests under which a store can bypass the caches, which needs it to fill whole lines.
// They are nil if it never can.
func (z *vectorizer) streamTests(v *ir.Value, l line, p *pattern) []*ir.Value {
	object := v.Access().Object
	if !slices.Contains(z.program.streamed, object) || v.Mem.Bytes() < 4 || p.hasGaps || p.apart || p.least != 0 ||
		p.most+1 != v.AccessBytes()*int64(z.chunk) || !z.tilesRegisters(v, l, p) {
		return nil
	}
	// The chunks make runs of one length, each of which must start a line.
	root, origin := splitConstant(l.firsts[0])
	run := 1
	for run < z.chunks && l.firsts[run] == z.With(ir.OpAdd, l.firsts[0], int64(run)*(p.most+1)) {
		run++
	}
	for chunk, first := range l.firsts {
		start := l.firsts[chunk-chunk%run]
		if other, at := splitConstant(start); other != root || (at-origin)%cacheLine != 0 ||
			first != z.With(ir.OpAdd, start, int64(chunk%run)*(p.most+1)) {
			return nil
		}
	}
	// A batch that fills less than a line will do if the next one goes on from it.
	filled := int64(run) * (p.most + 1)
	if filled < cacheLine && (z.program.Grouped || run < z.chunks) {
		return nil
	}
	first := z.Op(ir.OpAdd, z.start(object).base, l.firsts[0])
	return []*ir.Value{z.With(ir.OpEq, z.With(ir.OpAnd, first, min(filled&-filled, cacheLine)-1), 0)}
}

// tilesRegisters reports whether all of a store's windows are whole registers apart, so that one test shows them
// all to be aligned. Work-items that write over one another can break that.
func (z *vectorizer) tilesRegisters(v *ir.Value, l line, p *pattern) bool {
	_, origin := splitConstant(l.firsts[0])
	for _, first := range l.firsts {
		_, at := splitConstant(first)
		for _, part := range p.parts {
			for _, window := range part.windows {
				if (at-origin+window*int64(v.Mem.Bytes()))%int64(4*z.chunk) != 0 {
					return false
				}
			}
		}
	}
	return true
}

// streaming makes the writes that build emits bypass the caches.
func (z *vectorizer) streaming(build func() []*ir.Value) func() []*ir.Value {
	return func() []*ir.Value {
		build()
		for _, v := range z.Block.Values {
			if v.Op == ir.OpWrite {
				v.Flags |= ir.Streaming
			}
		}
		return nil
	}
}

// crossesRows reports whether some access walks down a column as x rises and along a row as y does, as in a
// transposition. Such a kernel must take its range in tiles, or it would use one element of each line that it loads.
func (a *uniformity) crossesRows(f *ir.Func, evenInFrame bool) bool {
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if !v.IsAccess() || inFrame(v.Access().Object) && !evenInFrame {
				continue
			}
			if s := a.of(v.Args[0]); s.kind != varying && s.step[1] != 0 && abs(s.step[1]) < cacheLine && abs(s.step[0]) >= cacheLine {
				return true
			}
		}
	}
	return false
}

func abs(n int64) int64 { return max(n, -n) }
