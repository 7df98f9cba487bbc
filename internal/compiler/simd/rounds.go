package simd

import (
	"math"

	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// A work-item's state is where it goes on: one of these, the number of a barrier plus one, or, negated, of a yield.
const (
	stateReturned = 0
	stateStarting = math.MaxInt32
)

// maxStops bounds the stops of a kernel that runs in rounds. Compiling grows with the square of their number.
const maxStops = 1000

func (s *stop) state() int {
	switch {
	case s == nil:
		return stateReturned
	case s.site == nil:
		return -(s.number + 1)
	}
	return s.number + 1
}

// runRounds builds a group whose work-items may be anywhere. Each round takes every work-item that can run on to its
// next stop. Those at barriers are released, together, once none has merely yielded.
func (g *grouper) runRounds(c *cut) {
	if len(c.stops) > maxStops {
		pass.Refuse("its work-items can be at too many places at once, in over 1,000 conditional barriers or waiting loops: split the kernel")
	}
	states := g.newArray("states", ir.I32)
	g.program.States = g.program.place(states.Object, states.Object.Size)
	for _, s := range c.stops {
		g.program.Barriers = append(g.program.Barriers, s.site)
	}
	flag := func(name string, start bool) int {
		variable := g.NewVar(name, ir.Bool)
		g.Set(variable, g.Bool(start))
		return variable
	}
	first, releasing := flag("first", true), flag("releasing", true)
	round, settled, diverged, agreed, release, done := g.NewBlock(), g.NewBlock(), g.NewBlock(), g.NewBlock(), g.NewBlock(), g.NewBlock()
	g.Block.JumpTo(round)
	g.Block = round
	g.tell(FrameInterval, g.Get(g.interval))
	yielded, mixed := flag("yielded", false), flag("mixed", false)
	zero := g.Int(ir.I32, 0)
	ownState := func() *ir.Value { return g.Load(ir.MemI32, 1, g.element(states), states, 0)[0] }
	firstState := func() *ir.Value { return g.Load(ir.MemI32, 1, g.Int(ir.I64, 0), states, 0)[0] }
	g.overBatches(g.batch.Count(g.local), func() {
		state := g.Op(ir.OpSelect, g.Get(first), g.Int(ir.I32, stateStarting), ownState())
		runs := g.Op(ir.OpOr, g.Op(ir.OpLtS, state, zero), g.Op(ir.OpAnd, g.Get(releasing), g.Op(ir.OpNe, state, zero)))
		g.resume(c, states, state, runs)
		state = ownState()
		g.Set(yielded, g.Op(ir.OpOr, g.Get(yielded), g.Emit(ir.OpAny, ir.Bool, g.Op(ir.OpLtS, state, zero))))
		g.Set(mixed, g.Op(ir.OpOr, g.Get(mixed), g.Emit(ir.OpAny, ir.Bool, g.Op(ir.OpNe, state, firstState()))))
	})
	g.Set(first, g.Bool(false))
	g.Set(releasing, g.Op(ir.OpNot, g.Get(yielded)))
	g.Block.BranchTo(g.Get(yielded), round, settled)

	g.Block = settled
	settled.BranchTo(g.Get(mixed), diverged, agreed)
	g.Block, diverged.Cold = diverged, true
	g.EmitImm(ir.OpHost, ir.Void, g.program.request(Request{Kind: RequestDiverged}))
	diverged.JumpTo(release)
	g.Block = agreed
	agreed.BranchTo(g.Op(ir.OpNe, firstState(), zero), release, done)
	g.Block = release
	g.nextInterval()
	release.JumpTo(round)
	g.Block = done
}

// resume builds one copy of the whole kernel, entered by the work-items that run at the place their state names.
func (g *grouper) resume(c *cut, states *ir.Access, state, runs *ir.Value) {
	before := g.copyBlocks(g.kernel.Blocks, nil, func(end *ir.Block) {
		stop := c.after[end]
		if stop != nil {
			for _, s := range stop.live {
				g.save(s)
			}
		}
		g.Store(ir.MemI32, g.element(states), []*ir.Value{g.Int(ir.I32, int64(stop.state()))}, states, 0)
	})
	after := g.Block
	keys, targets := []int{stateStarting}, []*ir.Block{g.copier.Block(g.kernel.Entry())}
	for _, stop := range c.stops {
		g.Block = g.NewBlock()
		for _, s := range stop.live {
			g.Set(s.variable, g.restore(s))
		}
		g.Block.JumpTo(g.copier.Block(stop.resume))
		keys, targets = append(keys, stop.state()), append(targets, g.Block)
	}
	g.Block = g.NewBlock()
	before.BranchTo(runs, g.Block, after)
	build.Dispatch(g.Builder, state, targets, keys)
	g.Block = after
}
