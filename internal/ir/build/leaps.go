package build

import (
	"github.com/kiln/kiln/internal/ir"
)

// Leap is a break, return or goto that the source has within a loop.
type Leap struct {
	From  *ir.Block // which it ends
	Latch *ir.Block // where a continue would go; it has no phis
}

// KeepInLoops makes the collectives on the way to a leap part of its loop, so that only the work-items of one iteration
// meet there. Otherwise they would count as after the loop, or might once a condition has been folded.
//
//	if (c) { n = ballot(true); break; }
//	=>
//	if (c) { n = ballot(true); if (ballot(true) != 0) break; else continue; }
func KeepInLoops(f *ir.Func, leaps []Leap, isCollective func(*ir.Value) bool) {
	if len(leaps) == 0 || !ir.ContainsFunc(f.Blocks, isCollective) {
		return
	}
	loops, isReached := ir.FindLoops(f), map[*ir.Block]bool{}
	for _, b := range loops.Order {
		isReached[b] = true
	}
	var kept []Leap
	for _, leap := range leaps {
		if !isReached[leap.From] || !isReached[leap.Latch] {
			continue
		}
		var way []*ir.Block // from the last block that every iteration runs
		seen := map[*ir.Block]bool{}
		for work := []*ir.Block{leap.From}; len(work) > 0; work = work[1:] {
			if b := work[0]; isReached[b] && !seen[b] && !loops.Dominates(b, leap.Latch) {
				way, work, seen[b] = append(way, b), append(work, b.Preds...), true
			}
		}
		if ir.ContainsFunc(way, isCollective) {
			kept = append(kept, leap)
		}
	}
	for _, leap := range kept {
		b := ir.NewBuilder(leap.From)
		b.At = b.Block.Pos
		rest := b.Block.SplitAt(len(b.Block.Values))
		present := b.Emit(ir.OpSubGroupBallot, ir.I32, b.Bool(true))
		b.Block.BranchTo(b.Op(ir.OpNe, present, b.Int(ir.I32, 0)), rest, leap.Latch)
	}
	f.SortBlocks()
}
