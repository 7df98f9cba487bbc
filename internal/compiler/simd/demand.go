package simd

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// demand is that a stretch of integers, which each bare round moves on by stride, stays on one side of a bound.
type demand struct {
	limit
	least, most int64
}

// limit is what demands must share to be tested as one.
type limit struct {
	order       ir.Op // one of the four that say "less"
	below       bool  // the stretch is its first argument
	root, bound *ir.Value
	stride      int64
}

// leeway is how far, as an unsigned I64, all that moves by a stride may go before a demand fails.
type leeway struct {
	stride   int64
	distance *ir.Value
}

// canDemand reports whether tests before the bare copy can show that cond is as wanted throughout.
func (c *interior) canDemand(cond *ir.Value, wanted bool) bool {
	can := cond.Op != ir.OpNever
	analysis.EachPart(cond, wanted, func(part *ir.Value, holds bool) {
		if !c.holds(part.Block) {
			return
		}
		if part.Op.Info().Class != ir.IntCompare {
			can = false
			return
		}
		x, y := c.trendOf(part.Args[0]), c.trendOf(part.Args[1])
		equates := part.Op == ir.OpEq && holds || part.Op == ir.OpNe && !holds
		can = can && x.holds && y.holds && (x.isFixed() && y.isFixed() || (x.isFixed() || y.isFixed()) && !equates)
	})
	return can
}

func (c *interior) demandThat(cond *ir.Value, wanted bool) {
	analysis.EachPart(cond, wanted, func(part *ir.Value, holds bool) {
		if !c.holds(part.Block) {
			c.testEveryLane(c.Op(ir.OpEq, part, c.Bool(holds)))
			return
		}
		op, x, y := part.Op, c.moving(part.Args[0]), c.moving(part.Args[1])
		if !holds {
			var swap bool
			if op, swap = op.Opposite(); swap {
				x, y = y, x
			}
		}
		if op == ir.OpEq || op == ir.OpNe {
			c.demandEquality(op, x, y)
		} else {
			c.demandOrder(op, x, y)
		}
		c.edit(0, part, func(copied *ir.Value) { copied.ReplaceWith(c.Bool(holds)) })
	})
}

func (c *interior) demandEquality(op ir.Op, x, y moving) {
	if x.isFixed() {
		x, y = y, x
	}
	if x.isFixed() {
		c.test(c.Op(op, x.first, y.first))
		return
	}
	// Counted on from the one value that it must not have, it stays below the greatest. That is no stretch of x, so
	// it is tested apart from the other demands.
	x.first = c.With(ir.OpAdd, c.Op(ir.OpSub, x.first, y.first), -1)
	least, most := c.batch.reach(x.step, c.batch.Lanes())
	c.testDemand(demand{limit{ir.OpLtU, true, x.first, c.Int(x.first.Type, -1), x.stride}, least, most})
}

// demandOrder takes a comparison of which one side at most moves. Its test waits, so as to serve its neighbours too.
func (c *interior) demandOrder(order ir.Op, x, y moving) {
	below := y.step == [3]int64{} && y.stride == 0
	if !below {
		x, y = y, x
	}
	root, constant := splitConstant(x.first)
	if root == nil {
		root = c.Int(x.first.Type, 0)
	}
	least, most := c.batch.reach(x.step, c.batch.Lanes())
	d := demand{limit{order, below, root, y.first, x.stride}, constant + least, constant + most}
	if i := slices.IndexFunc(c.demands, func(other demand) bool { return other.limit == d.limit }); i >= 0 {
		c.demands[i].least, c.demands[i].most = min(c.demands[i].least, d.least), max(c.demands[i].most, d.most)
	} else {
		c.demands = append(c.demands, d)
	}
}

func (c *interior) testDemands() {
	for _, d := range c.demands {
		c.testDemand(d)
	}
	c.demands = nil
}

// testDemand tests the first round, from the end of the stretch that is further from the bound, so that nothing wraps.
func (c *interior) testDemand(d demand) {
	t := d.root.Type
	var lowest uint64
	if d.order == ir.OpLtS || d.order == ir.OpLeS {
		lowest = t.SignBit()
	}
	far := c.With(ir.OpAdd, d.root, d.least)
	low, high, behind := far, d.bound, c.Op(ir.OpSub, far, c.Const(t, lowest))
	if !d.below {
		far = c.With(ir.OpAdd, d.root, d.most)
		low, high, behind = d.bound, far, c.Op(ir.OpSub, c.Int(t, int64(lowest)-1), far)
	}
	width, gap := d.most-d.least, c.Op(ir.OpSub, high, low)
	if d.order == ir.OpLtS || d.order == ir.OpLtU {
		width++
	}
	c.test(c.Op(d.order, low, high))
	if d.least < d.most {
		c.test(c.Op(ir.OpLeU, c.Int(t, width), gap))
	}
	switch {
	case d.stride == 0:
	case d.stride > 0 == d.below:
		c.allow(abs(d.stride), c.With(ir.OpAdd, gap, -width))
	default:
		c.allow(abs(d.stride), behind)
	}
}

func (c *interior) allow(stride int64, distance *ir.Value) {
	if distance.Type == ir.I32 {
		distance = c.Convert(ir.OpZExt, ir.I64, distance)
	}
	if i := slices.IndexFunc(c.leeways, func(l leeway) bool { return l.stride == stride }); i >= 0 {
		c.leeways[i].distance = c.Op(ir.OpMinU, c.leeways[i].distance, distance)
	} else {
		c.leeways = append(c.leeways, leeway{stride, distance})
	}
}

// rounds is how many, one at least, meet all the demands.
func (c *interior) rounds() *ir.Value {
	more := c.Int(ir.I64, maxBareRounds-1)
	for _, l := range c.leeways {
		more = c.Op(ir.OpMinU, more, c.With(ir.OpDivU, l.distance, l.stride))
	}
	return c.With(ir.OpAdd, more, 1)
}

func (c *interior) testEveryLane(cond *ir.Value) {
	if !c.isOneItem {
		cond = c.Emit(ir.OpEvery, ir.Bool, cond)
	}
	c.test(cond)
}

// test goes on in a new block if cond holds.
func (c *interior) test(cond *ir.Value) {
	if cond != c.Bool(true) && !slices.Contains(c.tested, cond) {
		next := c.NewBlock()
		c.Block.BranchTo(cond, next, c.refused)
		c.Block, c.tested = next, append(c.tested, cond)
	}
}
