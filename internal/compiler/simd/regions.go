package simd

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// runGroup builds the code for one group.
func (g *grouper) runGroup(c *cut) {
	g.Set(g.interval, g.Int(ir.I64, 0))
	if !c.together || c.stops != nil && !g.Enabled(passRegions) {
		g.remarkOnRounds(c)
		g.runRounds(c)
		return
	}
	// Blocks that several regions reach are copied for each, which must not get out of hand.
	regions := [][]*ir.Block{region(g.kernel.Entry())}
	room := 4*len(g.kernel.Blocks) + 100
	for _, s := range c.stops {
		regions = append(regions, region(s.resume))
		if room -= len(regions[len(regions)-1]); room < 0 {
			g.runRounds(c)
			return
		}
	}
	g.runRegions(c, regions)
}

// runRegions builds a group whose work-items stay together: each region is a plain loop over the batches.
func (g *grouper) runRegions(c *cut, regions [][]*ir.Block) {
	starts := []*ir.Block{g.Block}
	for range regions {
		starts = append(starts, g.NewBlock())
	}
	finished := len(regions)
	next := g.NewVar("next", ir.I32)
	for i, blocks := range regions {
		g.Block = starts[i]
		var live []*saved
		if i > 0 {
			live = c.stops[i-1].live
		}
		if c.stops != nil {
			g.tell(FrameInterval, g.Get(g.interval))
			g.nextInterval()
		}
		var keys []int
		var targets []*ir.Block
		g.runRegion(c, blocks, live, func(s *stop) {
			key := finished
			if s != nil {
				key = s.number + 1
			}
			g.Set(next, g.Int(ir.I32, int64(key)))
			keys, targets = append(keys, key), append(targets, starts[key])
		})
		build.Dispatch(g.Builder, g.Get(next), targets, keys)
	}
	g.Block = starts[finished]
}

func (g *grouper) nextInterval() {
	g.Set(g.interval, g.Op(ir.OpAdd, g.Get(g.interval), g.Int(ir.I64, 1)))
}

// runRegion builds the loop for one region, and calls reach wherever a batch gets to a stop, or (with nil) returns.
func (g *grouper) runRegion(c *cut, blocks []*ir.Block, live []*saved, reach func(*stop)) {
	// Each batch starts from what the variables held before the first one changed them.
	before := make([]*ir.Value, len(live))
	for i, s := range live {
		if g.isHeld(s) {
			before[i] = g.Get(g.heldVar(s))
		}
	}
	inside := make(map[*ir.Block]bool, len(blocks))
	for _, b := range blocks {
		inside[b] = true
	}
	defines := func(s *saved) bool { return inside[s.value.Block] }
	busy := g.busyBatches(c, blocks, defines)
	g.overBatches(busy.count, func() {
		for i, s := range live {
			if before[i] == nil {
				g.Set(s.variable, g.restore(s))
			} else {
				g.Set(s.variable, g.withLanes(ir.OpAdd, before[i], s))
			}
		}
		g.copyBlocks(blocks, blocks[0], func(end *ir.Block) {
			if stop := c.after[end]; stop != nil {
				for _, s := range stop.live {
					if defines(s) && g.isHeld(s) {
						g.Set(g.heldVar(s), g.withLanes(ir.OpSub, g.Get(s.variable), s))
					} else if defines(s) {
						g.save(s)
					}
				}
			}
			reach(c.after[end])
		})
		if busy.allBusy {
			g.copier.Block(blocks[0]).Cond = g.Bool(busy.side == 0)
		}
	})
}

// isHeld reports whether one variable can keep a value for the whole group.
func (g *grouper) isHeld(s *saved) bool { return s.shape.kind == linear || g.program.oneBatch }

func (g *grouper) heldVar(s *saved) int {
	if s.held < 0 {
		s.held = g.NewVar("", s.value.Type)
	}
	return s.held
}

// withLanes adds or subtracts the part of a linear value that comes from the local id.
func (g *grouper) withLanes(op ir.Op, x *ir.Value, s *saved) *ir.Value {
	if s.shape.step == [3]int64{} || g.program.oneBatch {
		return x
	}
	return g.Op(op, x, g.dot([3]*ir.Value{g.as(x.Type, g.localID[0]), g.as(x.Type, g.localID[1]), g.as(x.Type, g.localID[2])},
		s.shape.step))
}

// groupLanes is the number of lanes in all of a group's batches.
func (g *grouper) groupLanes() int64 {
	count := g.batch.Count(g.local)
	return int64(count[0] * count[1] * count[2] * g.batch.Lanes())
}

// newArray makes an array with an element for each lane of the group.
func (g *grouper) newArray(name string, t ir.Type) *ir.Access {
	size := int64(t.Bytes())
	return &ir.Access{Align: size, Object: &ir.Object{Name: name, Space: ir.Local, Size: size * g.groupLanes(), Align: size}}
}

// element is the offset of this lane's element in such an array.
func (g *grouper) element(array *ir.Access) *ir.Value {
	return g.Op(ir.OpMul, g.as(ir.I64, g.Op(ir.OpAdd, g.Get(g.batchStart), g.laneNumber())), g.Int(ir.I64, array.Align))
}

func (g *grouper) arrayOf(s *saved) *ir.Access {
	if s.array == nil {
		s.array = g.newArray("saved", s.value.Type)
	}
	return s.array
}

func (g *grouper) save(s *saved) {
	x := g.Get(s.variable)
	if x.Type == ir.Bool {
		x = g.Op(ir.OpSelect, x, g.Int(ir.I32, -1), g.Int(ir.I32, 0))
	}
	g.Store(ir.MemOf(x.Type), g.element(g.arrayOf(s)), []*ir.Value{x}, g.arrayOf(s), 0)
}

func (g *grouper) restore(s *saved) *ir.Value {
	array := g.arrayOf(s)
	if s.value.Type == ir.Bool {
		return g.Op(ir.OpLtS, g.Load(ir.MemI32, 1, g.element(array), array, 0)[0], g.Int(ir.I32, 0))
	}
	return g.Load(ir.MemOf(s.value.Type), 1, g.element(array), array, 0)[0]
}
