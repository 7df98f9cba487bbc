package simt

// A thread waits at the first use of a load, for hundreds of cycles. These passes make fewer loads, and make them
// sooner.

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

const (
	// maxMovedWords bounds the loaded values that wait in registers because they were moved to one place.
	maxMovedWords = 32
	// maxSkippedBlocks is how many blocks a load is moved across in one step.
	maxSkippedBlocks = 16
)

// These are the sites of loads whose checks are made by others. A thread that makes an unreported load also comes to
// its check. One that makes a speculative load may not, so that load may be out of bounds in a kernel with no fault.
var unreported, speculative = &ir.Site{Kind: "unreported"}, &ir.Site{Kind: "speculative"}

func isReported(site *ir.Site) bool { return site != unreported && site != speculative }

// mover gives loads new places. A checked load leaves its check behind, as a load that nothing uses.
type mover struct {
	*lowering
	results map[*ir.Value][]*ir.Value // of the loads that were moved
}

func (l *lowering) newMover() mover { return mover{l, map[*ir.Value][]*ir.Value{}} }

func (l *lowering) isMovable(v *ir.Value) bool {
	return v.Op == ir.OpLoad && l.Used()[v.ID] && v.Flags&ir.Volatile == 0 && isBuffer(v.Access().Object)
}

func (m mover) move(b *ir.Builder, load *ir.Value, isSpeculative bool) {
	access := *load.Access()
	access.Site, b.At = unreported, load.Pos
	if isSpeculative || load.Access().Site == speculative {
		access.Site = speculative
	}
	m.results[load] = b.Load(load.Mem, int(load.Count), load.Args[0], &access, load.Flags)
}

// finish has the uses of the loads take the new results. Simplify must follow, which also places their offsets.
func (m mover) finish() (changed bool) {
	for v := range ir.Values(m.Func.Blocks) {
		if v.Op == ir.OpExtract && m.results[v.Args[0]] != nil {
			v.ReplaceWith(m.results[v.Args[0]][v.Imm])
		}
	}
	return len(m.results) > 0
}

// reuseLoads makes a load only once where it is repeated, or is the same in each iteration of a loop. The optimiser
// has done so only for those with no check.
//
//	for (i = 0; i < checked end[row]; i++) f(checked a[i], checked a[i]);
//	=>
//	n = end[row] or 0; for (i = 0; check(end, row), i < n; i++) { x = checked a[i]; check(a, i); f(x, x); }
func (l *lowering) reuseLoads() bool {
	type place struct {
		object *ir.Object
		offset *ir.Value
		mem    ir.Mem
		count  uint8
		grain  int64
	}
	loops, m := l.Loops(), l.newMover()
	firsts, words := map[place]*ir.Value{}, map[*ir.Loop]int{}
	extracts := map[*ir.Value][]*ir.Value{}
	for v := range ir.Values(loops.Order) {
		if v.Op == ir.OpExtract {
			extracts[v.Args[0]] = append(extracts[v.Args[0]], v)
		}
	}
	for _, block := range loops.Order {
		for _, v := range slices.Clone(block.Values) {
			if !l.isMovable(v) || !l.IsInvariant(v) {
				continue
			}
			at := place{v.Access().Object, v.Args[0], v.Mem, v.Count, v.Grain()}
			first, loop := firsts[at], loops.Of(block)
			switch {
			case first != nil && loops.Dominates(first.Block, block) && len(extracts[first]) == int(v.Count):
				m.results[v] = slices.SortedFunc(slices.Values(extracts[first]),
					func(a, b *ir.Value) int { return cmp.Compare(a.Imm, b.Imm) })
			case loop != nil && !loops.Holds(loop, v.Args[0].Block) && words[loop] < maxMovedWords &&
				(v.IsChecked() || block == loop.Header || l.Ranges().AlwaysInside(v)):
				m.move(ir.NewBuilder(loop.Preheader()), v, block != loop.Header)
				words[loop] += int(v.Count)
				if l.Log.Deferred && block == loop.Header { // its faults are not counted, so one check will do
					m.results[v][0].Args[0].Aux, v.Flags = v.Aux, 0
				}
			default:
				firsts[at] = v
			}
		}
	}
	return m.finish()
}

// batch is loads that are to be made together, before the first of them.
type batch struct {
	loads    []*ir.Value
	words    int
	writes   []*ir.Value        // the stores and synchronisations since the first load
	depths   map[*ir.Value]int  // how many of the batch's loads a value waits for in turn, or tooLate
	ahead    map[*ir.Value]bool // the values that come after the first load
	branched bool               // there is a branch since the first load
	useful   bool               // a load passes a branch
}

const tooLate = 1 << 30

func newBatch() *batch { return &batch{depths: map[*ir.Value]int{}, ahead: map[*ir.Value]bool{}} }

// depth is the longest chain of the batch's loads that v depends on.
func (b *batch) depth(v *ir.Value) int {
	depth, known := b.depths[v]
	switch {
	case known || !b.ahead[v]:
		return depth
	case v.Effect() != ir.Pure && v.Op != ir.OpExtract:
		depth = tooLate
	default:
		for _, arg := range v.Args {
			depth = max(depth, b.depth(arg))
		}
	}
	b.depths[v] = depth
	return depth
}

func (b *batch) add(load *ir.Value) {
	b.loads, b.depths[load] = append(b.loads, load), b.depth(load.Args[0])+1
	b.words, b.useful = b.words+int(load.Count), b.useful || b.branched
}

// pass notes a value that later loads would be moved above.
func (b *batch) pass(v *ir.Value) {
	b.ahead[v] = true
	if analysis.Synchronises(v) || v.Op == ir.OpStore && isBuffer(v.Access().Object) {
		b.writes = append(b.writes, v)
	}
}

func (l *lowering) canPass(load *ir.Value, writes []*ir.Value) bool {
	return l.IsInvariant(load) || len(writes) <= maxMovedWords &&
		!slices.ContainsFunc(writes, func(v *ir.Value) bool { return analysis.Synchronises(v) || l.Facts.MayClash(load, v) })
}

// advanceLoads moves loads above the branches that rejoin before them. A driver moves none, not even above the
// branches that it adds for division and square roots.
//
//	x = a[i]; if (x > 0) f(x); y = a[i+1]; if (y > 0) f(y);
//	=>
//	x = a[i]; y = a[i+1]; if (x > 0) f(x); if (y > 0) f(y);
func (l *lowering) advanceLoads() bool {
	loops, m := l.Loops(), l.newMover()
	batches, seen := map[*ir.Value]*batch{}, map[*ir.Block]bool{}
	for _, block := range loops.Order {
		current := newBatch()
		for block != nil && !seen[block] {
			seen[block] = true
			for _, v := range block.Values {
				if l.isMovable(v) && (current.loads == nil || current.words+int(v.Count) > maxMovedWords) {
					current = newBatch()
					batches[v] = current
				}
				if l.isMovable(v) && current.depth(v.Args[0]) < tooLate && l.canPass(v, current.writes) {
					current.add(v)
				}
				current.pass(v)
				current.branched = current.branched || v.Op == ir.OpFDiv || v.Op == ir.OpSqrt || v.MayStraddle() && !l.mayStray
			}
			var skipped []*ir.Block
			block, skipped = rejoining(block, loops)
			for v := range ir.Values(skipped) {
				current.pass(v)
			}
			current.branched = true
		}
	}
	for _, block := range loops.Order {
		b, values := ir.NewBuilder(block), block.Values
		block.Values = nil
		for _, v := range values {
			if batch := batches[v]; batch != nil && batch.useful {
				slices.SortStableFunc(batch.loads, func(x, y *ir.Value) int { return batch.depths[x] - batch.depths[y] })
				for _, load := range batch.loads {
					m.move(b, load, false)
				}
			}
			block.Append(v)
		}
	}
	return m.finish()
}

// rejoining is the next block that runs whenever b does and only then, with no loop or barrier between; or nil.
func rejoining(b *ir.Block, loops *ir.Loops) (join *ir.Block, between []*ir.Block) {
	open := slices.Clone(b.Succs)
	for range maxSkippedBlocks {
		if len(open) == 0 {
			return nil, nil
		}
		next := slices.MinFunc(open, func(x, y *ir.Block) int { return int(loops.Rank(x) - loops.Rank(y)) })
		open = slices.DeleteFunc(open, func(other *ir.Block) bool { return other == next })
		switch {
		case loops.Of(next) != loops.Of(b) || loops.HeadedBy(next) != nil || !loops.Dominates(b, next):
			return nil, nil
		case len(open) == 0:
			return next, between
		case next.Kind == ir.Return || slices.ContainsFunc(next.Values, (*ir.Value).Suspends):
			return nil, nil
		}
		open, between = append(open, next.Succs...), append(between, next)
	}
	return nil, nil
}
