package opt

// What devices need to know of a kernel's collectives before they map them to lanes.

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// SubGroupSize is that of f's collectives, or zero if it has none.
func SubGroupSize(f *ir.Func) int {
	for v := range ir.Values(f.Blocks) {
		if v.IsCollective() {
			return int(v.Imm)
		}
	}
	return 0
}

// Convergence says how far the work-items of a sub-group are proved to keep together.
type Convergence uint8

// The degrees of convergence.
const (
	MayScatter Convergence = iota // some may be suspended in a loop while others go round it
	MayBranch                     // some may skip a collective
	InStep                        // all reach each collective, or none
)

// FindConvergence works it out for each of the boxes of one size that tile a group.
func FindConvergence(u *pass.Unit, box [3]int) Convergence {
	MakeReducible(u.Func)
	u.Invalidate()
	if slices.ContainsFunc(u.Loops().All, func(loop *ir.Loop) bool { return u.WaitsOn(loop) != nil }) {
		return MayScatter
	}
	f := u.Func.Clone()
	loops := build.Normalize(f)
	build.CloseLoops(f, loops)
	if (ir.Gang{Size: box}).Lanes()%SubGroupSize(f) == 0 {
		// While all keep in step, each sub-group gets the same answer, as it would from any operation on a constant.
		for v := range ir.Values(f.Blocks) {
			if asksWhoIsThere(v) {
				v.Op = ir.OpSubGroupBarrier
			}
		}
	}
	uniformity, convergence := analysis.BoxUniformity(f, loops, box, u.Facts), InStep
	for v := range ir.Values(f.Blocks) {
		switch {
		case uniformity.IsConvergent(v.Block):
		case v.Suspends() && loops.Of(v.Block) != nil:
			return MayScatter
		case v.IsCollective():
			convergence = MayBranch
		}
	}
	return convergence
}

func asksWhoIsThere(v *ir.Value) bool { return v.Op == ir.OpSubGroupBallot && v.Args[0].Is(1) }

// AssumeInStep removes the checks that all of a sub-group reach its collectives, and a shuffle that only repeats
// another. Each sub-group must be full.
func AssumeInStep(u *pass.Unit) {
	for _, b := range u.Func.Blocks {
		earlier := map[[2]*ir.Value]*ir.Value{}
		for _, v := range b.Values {
			if v.Op != ir.OpSubGroupShuffle {
				continue
			} else if args := [2]*ir.Value(v.Args); earlier[args] == nil {
				earlier[args] = v
			} else {
				v.ReplaceWith(earlier[args])
			}
		}
	}
	build.Replace(u.Func, func(b *ir.Builder, v *ir.Value) ([]*ir.Value, bool) {
		if asksWhoIsThere(v) {
			return []*ir.Value{b.Const(ir.I32, 1<<v.Imm-1)}, true
		}
		return nil, false
	})
	u.Func.Cleanup()
	Tidy(u.Func)
	u.Invalidate()
}

// RankCollectives lets work-items that run apart meet as lanes in lock step would: of those of a sub-group that wait at
// collectives, the ones at the lowest rank go first. To keep them in one iteration, it ends each loop that has a
// collective with another. Ranks start from 1.
func RankCollectives(f *ir.Func) map[*ir.Value]int {
	size := SubGroupSize(f)
	if size == 0 {
		return nil
	}
	MakeReducible(f)
	loops, ranks := build.Normalize(f), map[*ir.Value]int{}
	for _, loop := range loops.All {
		if ir.ContainsFunc(loop.Blocks, (*ir.Value).IsCollective) {
			b := ir.NewBuilder(loop.Latch())
			b.EmitImm(ir.OpSubGroupBarrier, ir.Void, uint64(size), b.Int(ir.I32, 0))
		}
	}
	for v := range ir.Values(loops.Layout()) {
		if v.IsCollective() {
			ranks[v] = len(ranks) + 1
		}
	}
	return ranks
}
