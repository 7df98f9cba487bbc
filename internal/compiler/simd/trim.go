package simd

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// busyPart is the batches of a group that have anything to do in a region.
type busyPart struct {
	count   [3]int
	side    int  // the way that the region's first branch sends the work-items with something to do
	allBusy bool // it sends all in those batches that way
}

// busyBatches finds regions such as `if (get_local_id(0) < 16) ...`, which most batches would pass straight through.
func (g *grouper) busyBatches(c *cut, blocks []*ir.Block, defines func(*saved) bool) busyPart {
	all, entry := busyPart{count: g.batch.Count(g.local)}, blocks[0]
	if !g.Enabled(passTrim) || entry.Kind != ir.Branch || hasEffects(entry) || !g.followsFromLocalID(entry.Cond) {
		return all
	}
	idleSide := slices.IndexFunc(entry.Succs, func(b *ir.Block) bool { return g.idlesFrom(c, b, defines) })
	if idleSide < 0 {
		return all
	}
	part := busyPart{count: [3]int{1, 1, 1}, side: 1 - idleSide}
	busy := 0
	for item := range g.local[0] * g.local[1] * g.local[2] {
		id := Batch{Size: g.local}.Place(item)
		if evaluateFor(entry.Cond, id) == uint64(idleSide) {
			busy++
			for d := range id {
				part.count[d] = max(part.count[d], id[d]/g.batch.Size[d]+1)
			}
		}
	}
	covered := 1
	for d, count := range part.count {
		covered *= min(count*g.batch.Size[d], g.local[d])
	}
	part.allBusy = busy == covered
	return part
}

func hasEffects(b *ir.Block) bool {
	return slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Effect() == ir.Writes && v.Op != ir.OpVarSet })
}

// idlesFrom reports whether a work-item that gets to b does nothing more that needs its own batch to run.
func (g *grouper) idlesFrom(c *cut, b *ir.Block, defines func(*saved) bool) bool {
	for range 8 {
		if hasEffects(b) {
			return false
		}
		if b.Kind == ir.Return {
			stop := c.after[b]
			return stop == nil || !slices.ContainsFunc(stop.live, func(s *saved) bool { return defines(s) && !g.isHeld(s) })
		}
		if b.Kind == ir.Branch {
			return false
		}
		b = b.Succs[0]
	}
	return false
}

func (g *grouper) followsFromLocalID(v *ir.Value) bool {
	budget := 16
	var follows func(v *ir.Value) bool
	follows = func(v *ir.Value) bool {
		if budget--; v.IsConst() || v.Op == ir.OpLocalID {
			return true
		}
		return budget > 0 && v.Op.Info().Class != ir.Special && v.Op != ir.OpRsqrt &&
			!slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !follows(arg) })
	}
	return follows(v)
}

func evaluateFor(v *ir.Value, localID [3]int) uint64 {
	switch v.Op {
	case ir.OpConst:
		return v.Imm
	case ir.OpLocalID:
		return uint64(localID[v.Imm])
	}
	var args [3]uint64
	for i, arg := range v.Args {
		args[i] = evaluateFor(arg, localID)
	}
	return ir.Eval(v.Op, v.Type, v.Args[0].Type, args[0], args[1], args[2])
}
