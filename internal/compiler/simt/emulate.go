package simt

// Collectives for sub-groups that are not proved to keep in step, where the hardware has them for whole sub-groups.
//
// A sub-group's threads meet in turns, each with the rank of its collective. Those with the lowest rank go on, and the
// rest come to the next turn. They also meet before a barrier or a return, with a rank above all others, so nobody
// waits for a thread that is waiting elsewhere. There is one copy of the code for meeting, which a thread leaves by its
// resume point.

import (
	"math/bits"

	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// rank is the Aux of a collective that is to be emulated. Copies of one have the same.
type rank int64

// trade is the variables through which a thread takes part in an emulated collective.
type trade struct{ offer, source, ballot, shuffled int }

func newTrade(f *ir.Func) trade {
	return trade{f.NewVar("", ir.I32), f.NewVar("", ir.I32), f.NewVar("", ir.I32), f.NewVar("", ir.I32)}
}

// around replaces a collective with what comes before and after the code that meet appends.
func (t trade) around(b *ir.Builder, v *ir.Value, meet func()) {
	switch v.Op {
	case ir.OpSubGroupShuffle:
		b.Set(t.offer, build.Bitcast(b, ir.I32, v.Args[0]))
		b.Set(t.source, build.ArithImm(b, ir.OpAnd, v.Args[1], int64(v.Imm)-1))
		meet()
		v.ReplaceWith(build.Bitcast(b, v.Type, b.Get(t.shuffled)))
	case ir.OpSubGroupBallot:
		b.Set(t.offer, b.Op(ir.OpSelect, v.Args[0], b.Int(ir.I32, 1), b.Int(ir.I32, 0)))
		meet()
		v.ReplaceWith(b.Get(t.ballot))
	default:
		meet()
	}
}

type emulation struct {
	*ir.Builder
	trade
	size    uint64
	leaving rank        // that of barriers and returns
	resumes []*ir.Block // the kernel's start, and then what follows each meeting

	rank, resume, next int // variables
}

// emulateCollectives replaces the collectives with meetings.
func (l *lowering) emulateCollectives() {
	f := l.Func
	e := &emulation{trade: newTrade(f), size: uint64(opt.SubGroupSize(f)), leaving: rank(l.ranks + 1),
		resumes: []*ir.Block{nil},
		rank:    f.NewVar("rank", ir.I32), resume: f.NewVar("resume", ir.I32), next: f.NewVar("next", ir.I32)}
	build.Rewrite(f, func(b *ir.Builder, v *ir.Value) {
		switch e.Builder = b; {
		case v.Op == ir.OpSubGroupBarrier && !v.Args[0].Is(0):
			fence := ir.Fence{Order: ir.AcquireRelease, Scope: ir.GroupScope, Flags: ir.FenceLocal | ir.FenceGlobal}
			e.Fence(fence)
			e.meet(v.Aux.(rank))
			e.Fence(fence)
		case v.IsCollective():
			e.around(b, v, func() { e.meet(v.Aux.(rank)) })
		case v.Op == ir.OpBarrier:
			e.meet(e.leaving)
			fallthrough
		default:
			b.Block.Append(v)
		}
	})
	for _, exit := range returns(f) {
		e.Builder = ir.NewBuilder(exit)
		e.meet(e.leaving)
		e.Block.ReturnWith()
	}
	f.Cleanup()
	demoteToSlots(f, e.resumes[1:])
	e.connect(l)
}

func (e *emulation) with(op ir.Op, x *ir.Value, n int64) *ir.Value {
	return build.ArithImm(e.Builder, op, x, n)
}

// meet goes to meetings until a rank is the lowest.
func (e *emulation) meet(r rank) {
	e.Set(e.rank, e.Int(ir.I32, int64(r)))
	e.Set(e.resume, e.Int(ir.I32, int64(len(e.resumes))))
	rest := build.NewBlock(e.Builder)
	e.Block.JumpTo(rest) // until connect changes it
	e.Block, e.resumes = rest, append(e.resumes, rest)
}

// connect leads each meeting through the code that they share.
func (e *emulation) connect(l *lowering) {
	f := l.Func
	dispatch, meeting := f.NewBlock(), f.NewBlock()
	for _, rest := range e.resumes[1:] {
		before := rest.Preds[0]
		rest.Preds = nil
		before.JumpTo(meeting)
	}
	e.Builder = ir.NewBuilder(f.Entry())
	e.resumes[0] = e.Block.SplitAt(0)
	for _, variable := range []int{e.next, e.offer, e.source} {
		e.Set(variable, e.Int(ir.I32, 0))
	}
	e.Block.JumpTo(dispatch)
	e.Block = dispatch
	build.Dispatch(e.Builder, e.Get(e.next), append(e.resumes, meeting), nil)
	e.Block = meeting
	goesOn := e.takeTurn(e.with(ir.OpAnd, l.thread(e.Builder), int64(e.size)-1))
	e.Set(e.next, e.Op(ir.OpSelect, goesOn, e.Get(e.resume), e.Int(ir.I32, int64(len(e.resumes)))))
	e.Block.JumpTo(dispatch)
}

// takeTurn appends a meeting, and gives whether the thread has the lowest rank. That is found bit by bit.
func (e *emulation) takeTurn(ownLane *ir.Value) *ir.Value {
	vote := func(holds *ir.Value) *ir.Value { return e.EmitImm(ir.OpSubGroupBallot, ir.I32, e.size, holds) }
	own, offer, source, lowest := e.Get(e.rank), e.Get(e.offer), e.Get(e.source), vote(e.Bool(true))
	for bit := bits.Len64(uint64(e.leaving)) - 1; bit >= 0; bit-- {
		lower := e.Op(ir.OpAnd, lowest, vote(e.with(ir.OpEq, e.with(ir.OpAnd, own, 1<<bit), 0)))
		lowest = e.Op(ir.OpSelect, e.with(ir.OpNe, lower, 0), lower, lowest)
	}
	isLowest := func(lane *ir.Value) *ir.Value {
		return e.with(ir.OpNe, e.with(ir.OpAnd, e.Op(ir.OpShrU, lowest, lane), 1), 0)
	}
	e.Set(e.ballot, e.Op(ir.OpAnd, lowest, vote(e.with(ir.OpNe, offer, 0))))
	shuffled := e.EmitImm(ir.OpSubGroupShuffle, ir.I32, e.size, offer, source)
	e.Set(e.shuffled, e.Op(ir.OpSelect, isLowest(source), shuffled, e.Int(ir.I32, 0)))
	return isLowest(ownLane)
}
