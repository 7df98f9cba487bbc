package sanitize

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// findBarrierControl flags the reads on which it depends what barrier a work-item comes to next. A race on such a read
// is the cause of a divergent barrier, and is reported first; other races are its effects.
func (r *raceChecker) findBarrierControl() {
	var work []*ir.Value
	next := nextBarriers(r.Func)
	for _, b := range r.Func.Blocks {
		if b.Cond != nil && next[b.Succs[0].ID] != next[b.Succs[1].ID] {
			work = append(work, b.Cond)
		}
	}
	seen := make([]bool, r.Func.NumValues())
	for ; len(work) > 0; work = work[1:] {
		v := work[0]
		if w := r.byValue[v]; w != nil {
			w.controlsBarrier = true
		} else if !seen[v.ID] {
			seen[v.ID], work = true, append(work, v.Args...)
		}
	}
}

// nextBarriers gives, by block, a bit for each barrier that can be the first from its start on, and the lowest bit
// if a return can come first. Barriers share bits if there are many.
func nextBarriers(f *ir.Func) []uint64 {
	next, own := make([]uint64, f.NumBlocks()), make([]uint64, f.NumBlocks())
	count := 0
	for _, b := range f.Blocks {
		if slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op == ir.OpBarrier }) {
			own[b.ID] = 2 << (count % 63)
			count++
		} else if b.Kind == ir.Return {
			own[b.ID] = 1
		}
	}
	for changed := count > 0; changed; {
		changed = false
		for _, b := range slices.Backward(f.Blocks) {
			set := own[b.ID]
			for _, s := range b.Succs {
				if own[b.ID] == 0 {
					set |= next[s.ID]
				}
			}
			changed, next[b.ID] = changed || set != next[b.ID], set
		}
	}
	return next
}
