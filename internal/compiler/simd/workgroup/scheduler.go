package workgroup

import (
	"math"
	"math/bits"

	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// The barrier scheduler, for a group whose work-items may be at different barriers, or may yield. Each work-item is a
// coroutine whose state says where it resumes. A sweep over the gangs runs every work-item that can run on to its next
// suspend point. Those at barriers are released together, once a sweep ends with none that has only yielded.
//
//	before:  A;  if (c) barrier;  B
//	after:   sweep { for each gang { switch state { start: A;  if (c) { state = 1;  break };  case 1: B;  state = 0 } } }
//	         after each sweep: report a divergence if the states differ, and finish if all are 0
//
// A gang whose lanes wait at collectives goes on at once with those at the earliest, unless another lane has yielded.

// The states, besides one more than the number of a barrier and, negated, of a yield.
const (
	stateReturned  = 0
	stateStarting  = math.MaxInt32
	stateGathering = 1 << 16 // plus the rank of a collective
)

// maxSuspendPoints bounds a scheduled kernel's suspend points. Compile time grows with the square of their number.
const maxSuspendPoints = 1000

// stateAt is the state of a work-item that has stopped at a suspend point, or has returned if that is nil.
func stateAt(point *suspendPoint) int {
	switch {
	case point == nil:
		return stateReturned
	case point.rank != 0:
		return stateGathering + point.rank
	case point.site == nil:
		return -(point.number + 1)
	}
	return point.number + 1
}

// runScheduler builds the code for one group.
func runScheduler(c *copier) {
	if len(c.kernel.points) > maxSuspendPoints {
		pass.Refuse("its work-items can be at too many places at once, " +
			"in over 1,000 conditional barriers, waiting loops or sub-group functions: split the kernel")
	}
	states, manifest := c.newArray("states", ir.I32), &c.frame.Manifest
	manifest.Frame.States = c.frame.Place(states.Object, states.Object.Size)
	for _, point := range c.kernel.points {
		manifest.Barriers = append(manifest.Barriers, c.frame.Site(point.site))
	}
	flag := func(name string, start bool) int {
		variable := c.NewVar(name, ir.Bool)
		c.Set(variable, c.Bool(start))
		return variable
	}
	raiseIfAny := func(flag int, cond func() *ir.Value) {
		c.Set(flag, c.Op(ir.OpOr, c.Get(flag), c.Emit(ir.OpAny, ir.Bool, cond())))
	}
	ownState := func() *ir.Value { return c.Load(ir.MemI32, 1, c.element(states), states, 0)[0] }
	firstState := func() *ir.Value { return c.Load(ir.MemI32, 1, c.Int(ir.I64, 0), states, 0)[0] }

	c.Set(c.interval, c.Int(ir.I64, 0))
	starting, releasing, sweep := flag("starting", true), flag("releasing", true), c.NewBlock()
	settled, diverged, agreed, release, done := c.NewBlock(), c.NewBlock(), c.NewBlock(), c.NewBlock(), c.NewBlock()
	c.Block.JumpTo(sweep)
	c.Block = sweep
	c.startInterval()
	yielded, mixed := flag("yielded", false), flag("mixed", false)
	c.overGangs(c.gang.Count(c.plan.GroupSize), func() {
		state := c.Op(ir.OpSelect, c.Get(starting), c.Int(ir.I32, stateStarting), ownState())
		runs := c.Op(ir.OpOr, c.with(ir.OpLtS, state, 0),
			c.Op(ir.OpAnd, c.Get(releasing), c.with(ir.OpNe, state, stateReturned)))
		if c.kernel.ranks == 0 {
			resume(c, states, state, runs)
		} else {
			resumeAndGather(c, states, c.Op(ir.OpSelect, runs, state, c.Int(ir.I32, stateReturned)), ownState)
		}
		state = ownState()
		raiseIfAny(yielded, func() *ir.Value { return c.with(ir.OpLtS, state, 0) })
		raiseIfAny(mixed, func() *ir.Value { return c.Op(ir.OpNe, state, firstState()) })
	})
	c.Set(starting, c.Bool(false))
	c.Set(releasing, c.Op(ir.OpNot, c.Get(yielded)))
	c.Block.BranchTo(c.Get(yielded), sweep, settled)

	c.Block = settled
	settled.BranchTo(c.Get(mixed), diverged, agreed)
	c.Block, diverged.Cold = diverged, true
	c.EmitImm(ir.OpHost, ir.Void, c.frame.Exit(abi.Exit{Kind: abi.ExitDivergence}))
	diverged.JumpTo(release)
	c.Block = agreed
	agreed.BranchTo(c.with(ir.OpNe, firstState(), stateReturned), release, done)
	c.Block = release
	c.endInterval()
	release.JumpTo(sweep)
	c.Block = done
}

// resumeAndGather runs the lanes from a state, which is stateReturned for any that is to stay, and then through
// collectives for as long as it can.
func resumeAndGather(c *copier, states *ir.Access, state *ir.Value, ownState func() *ir.Value) {
	from, again, done := c.NewVar("from", ir.I32), c.NewBlock(), c.NewBlock()
	inAny := func(holds *ir.Value) *ir.Value { return c.Emit(ir.OpAny, ir.Bool, holds) }
	c.Set(from, state)
	c.Block.JumpTo(again)
	c.Block = again
	state = c.Get(from)
	resume(c, states, state, c.with(ir.OpNe, state, stateReturned))
	state = ownState()
	isNext := c.Op(ir.OpLtS, c.Int(ir.I32, stateGathering), state)
	goesOn := c.Op(ir.OpAnd, inAny(isNext), c.Op(ir.OpNot, inAny(c.with(ir.OpLtS, state, 0))))
	for bit := bits.Len(uint(c.kernel.ranks)) - 1; bit >= 0; bit-- { // The lowest rank is found bit by bit.
		isLower := c.Op(ir.OpAnd, isNext, c.with(ir.OpEq, c.with(ir.OpAnd, state, 1<<bit), 0))
		isNext = c.Op(ir.OpSelect, inAny(isLower), isLower, isNext)
	}
	c.Set(from, c.Op(ir.OpSelect, isNext, state, c.Int(ir.I32, stateReturned)))
	c.Block.BranchTo(goesOn, again, done)
	c.Block = done
}

// resume builds one copy of the whole kernel. The work-items for which runs holds enter it where their state says.
func resume(c *copier, states *ir.Access, state, runs *ir.Value) {
	before := c.copyBlocks(c.kernel.Func.Blocks, func(point *suspendPoint) {
		if point != nil {
			for _, live := range point.live {
				c.save(live)
			}
		}
		c.Store(ir.MemI32, c.element(states), []*ir.Value{c.Int(ir.I32, int64(stateAt(point)))}, states, 0)
	})
	after := c.Block
	keys, targets := []int{stateStarting}, []*ir.Block{c.copies.Block(c.kernel.Func.Entry())}
	for _, point := range c.kernel.points {
		c.Block = c.NewBlock()
		for _, live := range point.live {
			c.restore(live)
		}
		c.Block.JumpTo(c.copies.Block(point.resume))
		keys, targets = append(keys, stateAt(point)), append(targets, c.Block)
	}
	c.Block = c.NewBlock()
	before.BranchTo(runs, c.Block, after)
	build.Dispatch(c.Builder, state, targets, keys)
	c.Block = after
}
