package workgroup

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// Skipping idle gangs. If a region starts with a test of the local id, and the work-items that fail it do nothing, the
// gang loop is narrowed to the gangs in which some pass. Each step of a tree reduction is such a region.
//
//	before:  for lid in 0..256 { if (lid < 16) A }
//	after:   for lid in 0..16  { A }

// busyGangs is the gangs of a group that have anything to do in a region.
type busyGangs struct {
	count     [3]int // from the group's first gang, in each dimension
	side      int    // of the region's first branch, which the busy work-items take
	everyLane bool   // all the work-items in those gangs are busy
}

// findBusyGangs tries the region's first branch for each work-item of the group. If it cannot, all are busy.
func (f *fission) findBusyGangs(r region) busyGangs {
	entry, group := r.blocks[0], ir.Gang{Size: f.plan.GroupSize}
	all := busyGangs{count: f.gang.Count(group.Size)}
	if !f.kernel.Enabled(SkipIdleGangs) || entry.Kind != ir.Branch || hasEffects(entry) ||
		!followsFromLocalID(entry.Cond) {
		return all
	}
	idleSide := slices.IndexFunc(entry.Succs, func(b *ir.Block) bool { return f.idlesFrom(r, b) })
	if idleSide < 0 {
		return all
	}
	busy, items := busyGangs{count: [3]int{1, 1, 1}, side: 1 - idleSide}, 0
	for item := range group.Lanes() {
		id := group.Place(item)
		if side := 1 - int(evaluate(entry.Cond, id)); side == busy.side { // a branch takes side 0 if it is true
			items++
			for d := range id {
				busy.count[d] = max(busy.count[d], id[d]/f.gang.Size[d]+1)
			}
		}
	}
	covered := 1
	for d, count := range busy.count {
		covered *= min(count*f.gang.Size[d], group.Size[d])
	}
	busy.everyLane = items == covered
	return busy
}

// hasEffects leaves out variables, which only carry the values that outlive a barrier; idlesFrom looks at those.
func hasEffects(b *ir.Block) bool {
	return slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Effect() == ir.Writes && v.Op != ir.OpVarSet })
}

// idlesFrom reports whether a work-item that gets to b ends the region with no effect, and with no value to save for
// itself. Any gang that does run sets the shared values.
func (f *fission) idlesFrom(r region, b *ir.Block) bool {
	const maxJumps = 7 // in case they form an empty loop
	for jumps := 0; b.Kind == ir.Jump && !hasEffects(b) && jumps < maxJumps; jumps++ {
		b = b.Succs[0]
	}
	return b.Kind == ir.Return && !hasEffects(b) &&
		!slices.ContainsFunc(r.changedAt(f.kernel.endsAt[b]), func(live *liveValue) bool { return !f.isShared(live) })
}

// followsFromLocalID reports whether v is a little exact arithmetic on local ids and constants.
func followsFromLocalID(v *ir.Value) bool {
	budget := 16
	var fails func(v *ir.Value) bool
	fails = func(v *ir.Value) bool {
		budget--
		return !v.IsConst() && v.Op != ir.OpLocalID &&
			(budget <= 0 || v.Op.Info().Class == ir.Special || v.Op == ir.OpRsqrt || slices.ContainsFunc(v.Args, fails))
	}
	return !fails(v)
}

// evaluate computes, for one work-item, a value that followsFromLocalID accepts.
func evaluate(v *ir.Value, localID [3]int) uint64 {
	switch v.Op {
	case ir.OpConst:
		return v.Imm
	case ir.OpLocalID:
		return uint64(localID[v.Imm])
	}
	var args [3]uint64
	for i, arg := range v.Args {
		args[i] = evaluate(arg, localID)
	}
	return ir.Eval(v.Op, v.Type, v.Args[0].Type, args[0], args[1], args[2])
}
