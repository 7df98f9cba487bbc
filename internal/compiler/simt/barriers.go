package simt

import (
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/lists"
)

// barrierMode is how a group's work-items wait for each other.
type barrierMode uint8

const (
	noBarriers       barrierMode = iota
	hardwareBarriers             // each barrier is the hardware's
	checkedInPlace               // at each barrier, and after returning, threads compare where they are
	scheduled                    // every thread goes to one place to compare, and resumes from there
)

// planBarriers chooses the cheapest barrierMode that is right for the kernel and the device.
func (l *lowering) planBarriers() {
	l.ConvergentBarriers = true
	switch {
	case l.tradesAtRendezvous:
		l.barrierMode = scheduled
	case !ir.Contains(l.Func.Blocks, ir.OpBarrier, ir.OpYield) || l.blockSize() == 1:
	// a thread that stops must still come to the barriers
	case !l.Independent && ir.Contains(l.Func.Blocks, ir.OpYield, ir.OpPoll):
		l.barrierMode = scheduled
	case l.ranks > 0: // They are convergent, but the threads of a warp will come to them apart.
		l.barrierMode, l.ConvergentBarriers = hardwareBarriers, false
	case l.barriersAreConvergent():
		l.barrierMode = hardwareBarriers
	case !l.Independent:
		l.barrierMode = scheduled
	case l.Level == check.Off:
		l.barrierMode, l.ConvergentBarriers = hardwareBarriers, false
	default:
		l.barrierMode, l.ConvergentBarriers = checkedInPlace, false
	}
}

// barriersAreConvergent reports whether each barrier is proved to be reached by a whole group or by none of it.
func (l *lowering) barriersAreConvergent() bool {
	defer opt.Tidy(l.Func)
	build.CloseLoops(l.Func, l.Loops())
	mayChange := func(load *ir.Value) bool { return !l.IsInvariant(load) }
	uniformity := analysis.GroupUniformity(l.Func, l.Loops(), l.Block, mayChange)
	for v := range ir.Values(l.Func.Blocks) {
		if v.Suspends() && !uniformity.IsConvergent(v.Block) {
			return false
		}
	}
	return true
}

func (l *lowering) reportsDivergence() bool {
	return l.barrierMode >= checkedInPlace && l.Level != check.Off
}

// lowerBarriers builds the barrierMode that was planned. With checkedInPlace:
//
//	if (c) barrier();
//	=>
//	if (c) meet(at barrier 1); while (!meet(returned)) {}
func (l *lowering) lowerBarriers() {
	if l.barrierMode == scheduled {
		l.newRendezvous().schedule()
		return
	}
	if l.barrierMode == checkedInPlace {
		l.newRendezvous().checkInPlace()
		return
	}
	build.Rewrite(l.Func, func(b *ir.Builder, v *ir.Value) {
		if v.Suspends() && v.Aux != l.tradingSite {
			increment(b, l.interval, 1)
		}
		if !v.Suspends() || l.barrierMode == hardwareBarriers {
			b.Block.Append(v)
		}
	})
	if l.ranks > 0 && opt.SubGroupSize(l.Func) != 0 { // They may have been optimised away.
		l.emulateCollectives()
	}
}

// returns lists the blocks that end a thread.
func returns(f *ir.Func) []*ir.Block {
	return slices.DeleteFunc(slices.Clone(f.Blocks), func(b *ir.Block) bool { return b.Kind != ir.Return })
}

func (t *rendezvous) checkInPlace() {
	f := t.Func
	build.Rewrite(f, func(b *ir.Builder, v *ir.Value) {
		if v.Suspends() {
			t.meet(b, b.Int(ir.I32, t.stateAt(v)))
		} else {
			b.Block.Append(v)
		}
	})
	ends, idle, exit := returns(f), f.NewBlock(), f.NewBlock()
	// The rest of a stopped thread's sub-group may be waiting at a collective, until it has left for good.
	leavesIfStopped := opt.SubGroupSize(f) != 0
	for _, end := range ends {
		if end != t.stop || !leavesIfStopped {
			end.JumpTo(idle)
		}
	}
	b := ir.NewBuilder(idle)
	allReturned, _ := t.meet(b, b.Int(ir.I32, returned))
	if leavesIfStopped {
		allReturned = b.Op(ir.OpOr, allReturned, build.ArithImm(b, ir.OpNe, t.header(b, headerStopped, nil), 0))
	}
	b.Block.BranchTo(allReturned, exit, idle)
	exit.ReturnWith()
}

// schedule makes the kernel one loop whose barriers every thread passes, which any OpenCL compiler understands. In each
// iteration, a thread that may go on runs from its resume point to its next barrier, yield or collective.
func (t *rendezvous) schedule() {
	f := t.Func
	type pause struct {
		block *ir.Block // which it ends, so that the values which outlive it are demoted
		state int64
	}
	var pauses []pause
	t.prepareTrades()
	build.Rewrite(f, func(b *ir.Builder, v *ir.Value) {
		suspend := func() {
			rest := build.NewBlock(b)
			b.Block.JumpTo(rest)
			pauses = append(pauses, pause{b.Block, t.stateAt(v)})
			b.Block = rest
		}
		switch {
		case v.Suspends():
			suspend()
		case v.IsCollective():
			t.around(b, v, suspend)
		default:
			b.Block.Append(v)
		}
	})
	f.Cleanup()
	demoteToSlots(f, lists.Map(pauses, func(p pause) *ir.Block { return p.block.Succs[0] }))
	state, resume, runs := f.NewVar("state", ir.I32), f.NewVar("resume", ir.I32), f.NewVar("runs", ir.Bool)
	ends := returns(f)
	resumptions := []*ir.Block{nil}
	head, dispatch, gather, exit := f.NewBlock(), f.NewBlock(), f.NewBlock(), f.NewBlock()
	leave := func(block *ir.Block, at int64) {
		b := ir.NewBuilder(block)
		b.Set(state, b.Int(ir.I32, at))
		b.Set(resume, b.Int(ir.I32, int64(len(resumptions))))
		block.JumpTo(gather)
	}
	for _, end := range ends {
		leave(end, returned)
	}
	for _, p := range pauses {
		rest := p.block.Succs[0]
		rest.Preds = nil
		leave(p.block, p.state)
		resumptions = append(resumptions, rest)
	}
	b := ir.NewBuilder(f.Entry())
	resumptions[0] = b.Block.SplitAt(0)
	b.Set(runs, b.Bool(true))
	if t.offers != nil {
		b.Set(t.offer, b.Int(ir.I32, 0))
		b.Set(t.source, b.Int(ir.I32, 0))
	}
	b.Block.JumpTo(head)
	head.BranchTo(ir.NewBuilder(head).Get(runs), dispatch, gather)
	b.Block = dispatch
	build.Dispatch(b, b.Get(resume), resumptions, nil)
	b.Block = gather
	allReturned, goesOn := t.meet(b, b.Get(state))
	b.Set(runs, goesOn)
	b.Block.BranchTo(allReturned, exit, head)
	exit.ReturnWith()
}
