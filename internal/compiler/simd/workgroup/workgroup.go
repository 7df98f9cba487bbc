// Package workgroup wraps one work-item's code in the loops that take gangs through a subrange of the launch. The
// result is of ir.StageGroup: it is still scalar, but its ids are sums with ir.OpLane, and it has no barriers.
//
//	before:  A;  barrier;  B
//	after:   for each group { for each gang { A;  save what B needs }
//	                          for each gang { restore it;  B } }
//
// A kernel with no use for groups gets one loop nest over the gangs of the subrange. A kernel with barriers is split at
// them (split.go), and then run by barrier fission as above (fission.go) or, if its work-items may not all reach a
// barrier together, by a scheduler (scheduler.go).
package workgroup

import (
	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/simd/frame"
	"github.com/kiln/kiln/internal/compiler/simd/plan"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// The names by which this pass's choices are switched off.
const (
	BarrierFission = "barrier-fission"
	SelectPrivate  = "select-private"
	SkipIdleGangs  = "skip-idle-gangs"
)

// Build consumes a kernel and returns its function of ir.StageGroup, with a remark if its barriers are slow. It adds
// to layout the places and exits that the code needs.
func Build(k *plan.Kernel, p *plan.Plan, layout *frame.Layout) (*ir.Func, []plan.Remark) {
	privates := planPrivate(k, p) // This needs whole offsets, so it comes before the kernel is taken apart.
	split := splitKernel(k)
	wrap := func(run func(*copier)) *ir.Func {
		c := newCopier(newNest(k, p, layout), split)
		c.overSubrange(2, c.peel, func() { run(c) })
		c.Block.ReturnWith()
		privates.rewrite(c.nest)
		ir.PromoteVars(c.Func)
		opt.MakeReducible(c.Func)
		opt.Tidy(c.Func)
		return c.Func
	}
	if p.Refills {
		var r refill
		f := wrap(r.run)
		r.flatten(f)
		return f, nil
	}
	if !p.Grouped {
		return wrap(func(c *copier) {
			c.enterGang(c.Int(ir.I32, 0))
			c.copyRegion(k.Func.Blocks, func(*suspendPoint) {})
		}), nil
	}
	if regions := split.regions(); regions != nil && (k.Enabled(BarrierFission) || split.points == nil) {
		f := wrap(func(c *copier) { runFission(c, regions) })
		if split.points == nil || keepsGangLoopsUniform(f, p) {
			return f, nil
		}
	}
	return wrap(runScheduler), split.remarks()
}

// keepsGangLoopsUniform checks the result of barrier fission. Fission copies blocks, and must add branches where a
// region starts in the middle of a loop. After that, the analysis may fail to prove uniform a value that is. That does
// harm only if some lanes hang over the group's edge, and the scheduler, which needs no such proof, is then used.
func keepsGangLoopsUniform(f *ir.Func, p *plan.Plan) bool {
	if !ir.Contains(f.Blocks, ir.OpEnable) {
		return true
	}
	f = f.Clone()
	loops := build.Normalize(f)
	build.CloseLoops(f, loops)
	return p.GangLoopsAreUniform(analysis.GangUniformity(f, loops, p.Gang))
}
