package opt

import (
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
)

// Poll is an OpPoll that AddPolls made.
type Poll struct {
	*ir.Value
	Loop *ir.Loop
	Work uint64 // of one iteration, without what the polls of inner loops interrupt
}

// AddPolls ends with a poll each iteration of the loops that may do more than maxWork, in the units of
// analysis.Cost. It returns the polls, inner loops first, and the function's work outside those loops' iterations.
//
//	for (; p[i]; i++) work();
//	=>
//	for (; p[i]; i++) { work(); poll(); }
func AddPolls(u *pass.Unit, maxWork uint64) (polls []Poll, unpolled uint64) {
	unpolled = u.Work(func(loop *ir.Loop, iteration uint64) uint64 {
		if trips := min(u.MaxTrips(loop), 1<<30); trips != 0 && trips*iteration <= maxWork {
			return trips * iteration
		}
		b := ir.NewBuilder(loop.Latch())
		b.At = b.Block.Pos
		if !b.At.IsKnown() {
			b.At = loop.Header.Pos
		}
		polls = append(polls, Poll{b.EmitImm(ir.OpPoll, ir.Void, uint64(loop.Depth)), loop, iteration})
		return iteration
	})
	return polls, unpolled
}
