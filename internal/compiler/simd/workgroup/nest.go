package workgroup

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/compiler/simd/frame"
	"github.com/kiln/kiln/internal/compiler/simd/plan"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// nest builds the loops over a subrange and over the gangs of a group, and the ids that follow from their counters.
type nest struct {
	*ir.Builder
	plan   *plan.Plan
	gang   ir.Gang
	facts  *analysis.Facts
	frame  *frame.Layout
	header *ir.Access // of the frame's fixed fields
	index  ir.Type    // of the counters over the subrange

	position [3]*ir.Value // the current group, or else the gang's first work-item
	localID  [3]*ir.Value
	rowStart *ir.Value // the subrange's first x, if peeling makes the gangs start before it
	// Variables of the function.
	gangStart int // how many lanes the group's earlier gangs have
	interval  int // how many barriers the group has passed
}

func newNest(k *plan.Kernel, p *plan.Plan, layout *frame.Layout) *nest {
	f := &ir.Func{Name: k.Func.Name, Stage: ir.StageGroup, Pos: k.Func.Pos, Vars: slices.Clone(k.Func.Vars)}
	n := &nest{Builder: ir.NewBuilder(f.NewBlock()), plan: p, gang: p.Gang, facts: k.Facts, frame: layout,
		header: &ir.Access{Align: 8, Object: layout.Header}, index: ir.I64,
		gangStart: f.NewVar("gang", ir.I32), interval: f.NewVar("interval", ir.I64)}
	if k.Facts.Narrow {
		n.index = ir.I32
	}
	return n
}

func (n *nest) as(t ir.Type, x *ir.Value) *ir.Value { return build.ResizeNarrow(n.Builder, t, x) }

// with builds an operation on x and a constant.
func (n *nest) with(op ir.Op, x *ir.Value, constant int64) *ir.Value {
	return n.Op(op, x, n.Int(x.Type, constant))
}

func (n *nest) dot(values [3]*ir.Value, factors ir.Stride) *ir.Value {
	sum := n.Int(values[0].Type, 0)
	for d := 2; d >= 0; d-- {
		sum = n.Op(ir.OpAdd, sum, n.with(ir.OpMul, values[d], factors[d]))
	}
	return sum
}

// countUp builds a loop that runs body at least once, for counts from start that are below end.
func (n *nest) countUp(start, end *ir.Value, step int, body func(count *ir.Value)) {
	counter, header := n.NewVar("", start.Type), n.NewBlock()
	n.Set(counter, start)
	n.Block.JumpTo(header)
	n.Block = header
	count := n.Get(counter)
	body(count)
	next, after := n.with(ir.OpAdd, count, int64(step)), n.NewBlock()
	n.Set(counter, next)
	n.Block.BranchTo(n.Op(ir.OpLtU, next, end), header, after)
	n.Block = after
}

// publish keeps a field of the frame up to date, if an exit may need it. The high half of an I32's field stays zero.
func (n *nest) publish(field int, x *ir.Value) {
	if n.plan.Reports {
		n.Store(ir.MemOf(x.Type), n.Int(ir.I64, int64(field)), []*ir.Value{x}, n.header, 0)
	}
}

func (n *nest) subrangeEnd(d int) *ir.Value {
	return n.EmitImm(ir.OpFixed, n.index, uint64(abi.FrameEnd+8*d))
}

// overSubrange builds the loops over the subrange's groups, or else its gangs, from dimension d down. peel may move the
// start of a row.
func (n *nest) overSubrange(d int, peel func(start *ir.Value) *ir.Value, body func()) {
	if d < 0 || d == 0 && n.plan.Refills {
		body()
		return
	}
	inner := func(position *ir.Value) {
		n.position[d] = position
		if n.rowStart != nil {
			position = n.as(ir.I64, position) // It may be negative.
		}
		n.publish(abi.FramePosition+8*d, position)
		n.overSubrange(d-1, peel, body)
	}
	step := n.gang.Size[d]
	if n.plan.Grouped {
		step = 1
	}
	if size, known := n.facts.Input(n.plan.RangeInput(), d); known && size <= int64(step) {
		inner(n.Int(n.index, 0))
		return
	}
	start := n.with(ir.OpMul, n.EmitImm(ir.OpFixed, n.index, uint64(abi.FrameStart+8*d)), int64(step))
	if d == 0 {
		start = peel(start)
	}
	n.countUp(start, n.subrangeEnd(d), step, inner)
}

// overGangs builds the loops over the first so many of a group's gangs in each dimension.
func (n *nest) overGangs(count [3]int, body func()) {
	var first [3]*ir.Value // the local id of the gang's first lane
	group, size := n.plan.GroupSize, n.gang.Size
	var loop func(d int)
	loop = func(d int) {
		if d < 0 {
			gangs, lanes := n.gang.Count(group), n.gang.Lanes()
			n.enterGang(n.dot(first, ir.Stride{int64(lanes / size[0]), int64(gangs[0] * lanes / size[1]),
				int64(gangs[0] * gangs[1] * lanes / size[2])}))
			body()
			return
		}
		inner := func(at *ir.Value) {
			first[d], n.localID[d] = at, n.Op(ir.OpAdd, at, n.lane(d))
			if group[d] == 1 {
				n.localID[d] = at // What is uniform in the group must be so in the lanes that hang over its edge too.
			}
			if group[d] > size[d] {
				n.publish(abi.FrameLocalID+8*d, at)
			}
			loop(d - 1)
		}
		if start := n.Int(ir.I32, 0); count[d] == 1 {
			inner(start)
		} else {
			n.countUp(start, n.Int(ir.I32, int64(count[d]*size[d])), size[d], inner)
		}
	}
	loop(2)
}

// enterGang starts a gang, after so many lanes of its group. It turns off the lanes that hang over the edge of the
// group or of the subrange.
func (n *nest) enterGang(lanesBefore *ir.Value) {
	n.Set(n.gangStart, lanesBefore)
	enabled := n.Bool(true)
	for d, size := range n.gang.Size {
		global, known := n.facts.Input(ir.InputGlobalSize, d)
		switch grouped, local := n.plan.Grouped, n.plan.GroupSize[d]; {
		case d == 0 && n.rowStart != nil:
			x := n.Op(ir.OpAdd, n.position[0], n.lane(0))
			enabled = n.Op(ir.OpAnd, n.Op(ir.OpLeS, n.rowStart, x), n.Op(ir.OpLtS, x, n.subrangeEnd(0)))
		case grouped && local < size:
			enabled = n.Op(ir.OpAnd, enabled, n.with(ir.OpLtS, n.lane(d), int64(local)))
		case grouped && local%size != 0:
			enabled = n.Op(ir.OpAnd, enabled, n.with(ir.OpLtS, n.localID[d], int64(local)))
		case !grouped && size > 1 && (!known || global%int64(size) != 0):
			left := n.with(ir.OpMinU, n.Op(ir.OpSub, n.subrangeEnd(d), n.position[d]), int64(size))
			enabled = n.Op(ir.OpAnd, enabled, n.Op(ir.OpLtS, n.lane(d), n.as(ir.I32, left)))
		}
	}
	if !enabled.IsConst() {
		n.Emit(ir.OpEnable, ir.Void, enabled)
	}
	if n.plan.PollsGangs {
		n.Emit(ir.OpPoll, ir.Void)
	}
}

// lane is how far this lane's work-item is from the first of its gang, in a dimension.
func (n *nest) lane(d int) *ir.Value {
	if n.gang.Size[d] == 1 {
		return n.Int(ir.I32, 0)
	}
	return n.EmitImm(ir.OpLane, ir.I32, uint64(d))
}

// laneNumber counts the lanes of a gang from 0.
func (n *nest) laneNumber() *ir.Value {
	size := n.gang.Size
	return n.dot([3]*ir.Value{n.lane(0), n.lane(1), n.lane(2)}, ir.Stride{1, int64(size[0]), int64(size[0] * size[1])})
}

// groupLanes is the number of lanes in all of a group's gangs.
func (n *nest) groupLanes() int64 {
	count := n.gang.Count(n.plan.GroupSize)
	return int64(count[0] * count[1] * count[2] * n.gang.Lanes())
}

// id builds the global, local or group id of this lane's work-item.
func (n *nest) id(op ir.Op, t ir.Type, d int) *ir.Value {
	size := n.Int(t, int64(n.plan.GroupSize[d]))
	var fromStart *ir.Value // the global id, less the global offset
	switch {
	case n.plan.Refills && d == 0:
		fromStart = n.as(t, n.position[0])
	case !n.plan.Grouped:
		fromStart = n.Op(ir.OpAdd, n.as(t, n.position[d]), n.as(t, n.lane(d)))
	case op == ir.OpLocalID:
		return n.as(t, n.localID[d])
	case op == ir.OpGroupID:
		return n.as(t, n.position[d])
	default:
		fromStart = n.Op(ir.OpAdd, n.Op(ir.OpMul, n.as(t, n.position[d]), size), n.as(t, n.localID[d]))
	}
	switch op {
	case ir.OpGroupID:
		return n.Op(ir.OpDivU, fromStart, size)
	case ir.OpLocalID:
		// In this form, group*size + local folds back into the global id.
		return n.Op(ir.OpSub, fromStart, n.Op(ir.OpMul, n.Op(ir.OpDivU, fromStart, size), size))
	}
	if offset, known := n.facts.Input(ir.InputGlobalOffset, d); known {
		return n.with(ir.OpAdd, fromStart, offset)
	}
	return n.Op(ir.OpAdd, fromStart, n.Input(t, ir.Input{Kind: ir.InputGlobalOffset, Index: uint16(d)}))
}

// startInterval publishes the number of the barrier interval that is about to run, and endInterval counts it as passed.
func (n *nest) startInterval() { n.publish(abi.FrameInterval, n.Get(n.interval)) }
func (n *nest) endInterval()   { n.Set(n.interval, n.with(ir.OpAdd, n.Get(n.interval), 1)) }
