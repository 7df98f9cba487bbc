package simt

import (
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// meeting is how a group's work-items wait for each other.
type meeting uint8

const (
	noBarriers    meeting = iota
	plainBarriers         // the hardware's, as they stand
	votesInPlace          // at each barrier, and after returning, threads compare where they are
	votesInRounds         // the same at one place, to which every thread goes and from which it resumes
)

func (l *lowering) planBarriers() {
	var barriers, yields, polls bool
	eachValue(l.Func, func(v *ir.Value) {
		barriers, yields, polls = barriers || isBarrier(v), yields || v.Op == ir.OpYield, polls || v.Op == ir.OpPoll
	})
	l.EvenBarriers = true
	switch {
	case !barriers || l.blockSize() == 1:
	case !l.Independent && (yields || polls): // a thread that stops must still come to the barriers
		l.meeting = votesInRounds
	case l.barriersAreEven():
		l.meeting = plainBarriers
	case !l.Independent:
		l.meeting = votesInRounds
	case l.Level == check.Off:
		l.meeting, l.EvenBarriers = plainBarriers, false
	default:
		l.meeting, l.EvenBarriers = votesInPlace, false
	}
}

func (l *lowering) reportsDivergence() bool { return l.meeting >= votesInPlace && l.Level != check.Off }

func (l *lowering) lowerBarriers() {
	if l.meeting == votesInRounds {
		l.newBallot().meetInRounds()
		return
	}
	if l.meeting == votesInPlace {
		l.newBallot().meetInPlace()
		return
	}
	build.Rewrite(l.Func, func(b *ir.Builder, v *ir.Value) {
		if isBarrier(v) {
			increment(b, l.interval, 1)
		}
		if !isBarrier(v) || l.meeting == plainBarriers {
			b.Block.Append(v)
		}
	})
}

// returns lists the blocks that end a thread.
func returns(f *ir.Func) []*ir.Block {
	return slices.DeleteFunc(slices.Clone(f.Blocks), func(b *ir.Block) bool { return b.Kind != ir.Return })
}

func (t *ballot) meetInPlace() {
	f := t.Func
	build.Rewrite(f, func(b *ir.Builder, v *ir.Value) {
		if isBarrier(v) {
			t.vote(b, b.Int(ir.I32, t.stateAt(v)))
		} else {
			b.Block.Append(v)
		}
	})
	ends, idle, exit := returns(f), f.NewBlock(), f.NewBlock()
	for _, end := range ends {
		end.JumpTo(idle)
	}
	b := ir.NewBuilder(idle)
	allReturned, _ := t.vote(b, b.Int(ir.I32, returned))
	b.Block.BranchTo(allReturned, exit, idle)
	exit.ReturnWith()
}

// meetInRounds leaves one loop with barriers that every thread passes, which any OpenCL compiler understands.
func (t *ballot) meetInRounds() {
	f := t.Func
	var barriers []*ir.Value
	build.Rewrite(f, func(b *ir.Builder, v *ir.Value) {
		b.Block.Append(v)
		if v.Suspends() { // it ends its block, so that the values which outlive it are demoted
			rest := build.NewBlock(b)
			b.Block.JumpTo(rest)
			b.Block, barriers = rest, append(barriers, v)
		}
	})
	build.DemoteAll(f)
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
	for _, barrier := range barriers {
		block, rest := barrier.Block, barrier.Block.Succs[0]
		block.Values, rest.Preds = slices.DeleteFunc(block.Values, (*ir.Value).Suspends), nil
		leave(block, t.stateAt(barrier))
		resumptions = append(resumptions, rest)
	}
	b := ir.NewBuilder(f.Entry())
	resumptions[0] = b.Block.SplitAt(0)
	b.Set(runs, b.Bool(true))
	b.Block.JumpTo(head)
	head.BranchTo(ir.NewBuilder(head).Get(runs), dispatch, gather)
	b.Block = dispatch
	build.Dispatch(b, b.Get(resume), resumptions, nil)
	b.Block = gather
	allReturned, goesOn := t.vote(b, b.Get(state))
	b.Set(runs, goesOn)
	b.Block.BranchTo(allReturned, exit, head)
	exit.ReturnWith()
}
