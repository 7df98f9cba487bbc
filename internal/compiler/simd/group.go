package simd

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// maxRecomputed is the most that a value may cost to be worked out again after a barrier instead of being saved.
const maxRecomputed = 24

// grouper builds the function of ir.StageGroup: loops over the box, and inside them copies of the kernel's blocks.
type grouper struct {
	*ir.Builder
	*plan
	program *Program
	kernel  *ir.Func
	copier  *ir.Copier
	copied  []*ir.Block // what it copied last
	// fromIDs marks the kernel's values that follow from ids and inputs alone. They are taken out of its blocks, and
	// each batch rebuilds those that it needs.
	fromIDs []bool
	header  *ir.Access // of the fields at the start of the frame
	counter ir.Type    // of the loops over the box

	place      [3]*ir.Value // the group, or else the batch's first work-item
	rowStart   *ir.Value    // the first x of the box, if the batches begin before it
	localID    [3]*ir.Value
	rebuilt    map[*ir.Value]*ir.Value
	batchStart int // a variable: the lanes in the group's earlier batches
	interval   int // a variable: the barriers passed
}

func buildGroup(kernel *ir.Func, plan *plan, program *Program) *ir.Func {
	f := &ir.Func{Name: kernel.Name, Stage: ir.StageGroup, Pos: kernel.Pos}
	g := &grouper{Builder: ir.NewBuilder(f.NewBlock()), plan: plan, program: program, kernel: kernel, counter: ir.I64,
		header: &ir.Access{Align: 8, Object: &ir.Object{Name: "frame", Space: ir.Local, Size: 256}}}
	program.places[g.header.Object] = 0
	if plan.Facts.Narrow {
		g.counter = ir.I32
	}
	layouts := g.planPrivate()
	g.takeOutIDs()
	cut := cutAtBarriers(kernel, g.shapes, g.fromIDs)
	f.Vars = slices.Clone(kernel.Vars)
	g.batchStart, g.interval = f.NewVar("batch", ir.I32), f.NewVar("interval", ir.I64)
	g.copier = ir.NewCopier(kernel, f)
	g.overBox(2, func() {
		if g.grouped {
			g.runGroup(cut)
			return
		}
		g.Set(g.batchStart, g.Int(ir.I32, 0))
		g.enterBatch()
		g.copyBlocks(kernel.Blocks, kernel.Entry(), func(*ir.Block) {})
	})
	g.Block.ReturnWith()
	g.layOutPrivate(layouts)
	ir.PromoteVars(f)
	opt.MakeReducible(f)
	opt.Tidy(f)
	return f
}

func (g *grouper) takeOutIDs() {
	g.fromIDs = make([]bool, g.kernel.NumValues())
	costs := make([]int, g.kernel.NumValues())
	for _, b := range g.kernel.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool {
			if v.Effect() != ir.Pure {
				return false
			}
			cost := analysis.Cost(v)
			for _, arg := range v.Args {
				if !arg.IsFloating() && !g.fromIDs[arg.ID] {
					return false
				}
				cost += costs[arg.ID]
			}
			if g.shapes.of(v).kind == varying {
				costs[v.ID] = cost
			}
			g.fromIDs[v.ID] = costs[v.ID] <= maxRecomputed
			return g.fromIDs[v.ID]
		})
	}
}

// repeat builds a loop that runs body at least once, for counts from start that are below end.
func (g *grouper) repeat(start, end *ir.Value, step int, body func(count *ir.Value)) {
	counter, header := g.NewVar("", start.Type), g.NewBlock()
	g.Set(counter, start)
	g.Block.JumpTo(header)
	g.Block = header
	count := g.Get(counter)
	body(count)
	next, after := g.Op(ir.OpAdd, count, g.Int(count.Type, int64(step))), g.NewBlock()
	g.Set(counter, next)
	g.Block.BranchTo(g.Op(ir.OpLtU, next, end), header, after)
	g.Block = after
}

// overBox builds the loops over the box, from dimension d down.
func (g *grouper) overBox(d int, body func()) {
	if d < 0 {
		body()
		return
	}
	step := g.batch.Size[d]
	if g.grouped {
		step = 1
	}
	inner := func(place *ir.Value) {
		if g.place[d] = place; g.rowStart != nil {
			place = g.as(ir.I64, place) // it may be negative
		}
		g.tell(FramePlace+8*d, place)
		g.overBox(d-1, body)
	}
	if size, known := g.Facts.Input(g.boxCounts(), d); known && size <= int64(step) {
		inner(g.Int(g.counter, 0))
		return
	}
	start := g.Op(ir.OpMul, g.EmitImm(ir.OpFixed, g.counter, uint64(FrameBoxStart+8*d)), g.Int(g.counter, int64(step)))
	if d == 0 {
		start = g.skewed(start)
	}
	g.repeat(start, g.boxEnd(d), step, inner)
}

// boxCounts is the input that gives the size of the largest box.
func (p *plan) boxCounts() ir.InputKind {
	if p.grouped {
		return ir.InputNumGroups
	}
	return ir.InputGlobalSize
}

func (g *grouper) boxEnd(d int) *ir.Value {
	return g.EmitImm(ir.OpFixed, g.counter, uint64(FrameBoxEnd+8*d))
}

// tell keeps a field of the frame up to date, if a request may need it. The high half of an I32's field stays zero.
func (g *grouper) tell(field int, x *ir.Value) {
	if g.reports {
		g.Store(ir.MemOf(x.Type), g.Int(ir.I64, int64(field)), []*ir.Value{x}, g.header, 0)
	}
}

func (g *grouper) lane(d int) *ir.Value {
	if g.batch.Size[d] == 1 {
		return g.Int(ir.I32, 0)
	}
	return g.EmitImm(ir.OpLane, ir.I32, uint64(d))
}

// laneNumber counts the lanes of a batch from 0.
func (g *grouper) laneNumber() *ir.Value {
	size := g.batch.Size
	return g.dot([3]*ir.Value{g.lane(0), g.lane(1), g.lane(2)}, [3]int64{1, int64(size[0]), int64(size[0] * size[1])})
}

func (g *grouper) dot(values [3]*ir.Value, factors [3]int64) *ir.Value {
	sum := g.Int(values[0].Type, 0)
	for d := 2; d >= 0; d-- {
		sum = g.Op(ir.OpAdd, sum, g.Op(ir.OpMul, values[d], g.Int(sum.Type, factors[d])))
	}
	return sum
}

func (g *grouper) as(t ir.Type, x *ir.Value) *ir.Value { return resize(g.Builder, t, x) }

// resize gives a narrow integer the type t.
func resize(b *ir.Builder, t ir.Type, x *ir.Value) *ir.Value {
	switch {
	case x.Type == t:
		return x
	case t == ir.I32:
		return b.Emit(ir.OpTrunc, t, x)
	}
	wide := b.Emit(ir.OpSExt, t, x)
	wide.Flags = ir.Narrow
	return wide
}

// overBatches builds the loops over so many of a group's batches in each dimension.
func (g *grouper) overBatches(count [3]int, body func()) {
	var first [3]*ir.Value
	var nest func(d int)
	nest = func(d int) {
		if d < 0 {
			all, lanes, size := g.batch.Count(g.local), g.batch.Lanes(), g.batch.Size
			g.Set(g.batchStart, g.dot(first, [3]int64{int64(lanes / size[0]), int64(all[0] * lanes / size[1]),
				int64(all[0] * all[1] * lanes / size[2])}))
			g.enterBatch()
			body()
			return
		}
		inner := func(at *ir.Value) {
			first[d], g.localID[d] = at, g.Op(ir.OpAdd, at, g.lane(d))
			if g.local[d] == 1 {
				// What the whole group shares must be the same in the lanes that hang over its edge too.
				g.localID[d] = at
			}
			if g.local[d] > g.batch.Size[d] {
				g.tell(FrameBatch+8*d, at)
			}
			nest(d - 1)
		}
		if start := g.Int(ir.I32, 0); count[d] == 1 {
			inner(start)
		} else {
			g.repeat(start, g.Int(ir.I32, int64(count[d]*g.batch.Size[d])), g.batch.Size[d], inner)
		}
	}
	nest(2)
}

// enterBatch turns off the lanes that hang over the edge of the group or the range.
func (g *grouper) enterBatch() {
	g.rebuilt = map[*ir.Value]*ir.Value{}
	everyLane := g.Bool(true)
	enabled := everyLane
	for d, size := range g.batch.Size {
		global, known := g.Facts.Input(ir.InputGlobalSize, d)
		switch {
		case d == 0 && g.rowStart != nil:
			enabled = g.inSkewedRow()
		case g.grouped && g.local[d] < size:
			enabled = g.Op(ir.OpAnd, enabled, g.Op(ir.OpLtS, g.lane(d), g.Int(ir.I32, int64(g.local[d]))))
		case g.grouped && g.local[d]%size != 0:
			enabled = g.Op(ir.OpAnd, enabled, g.Op(ir.OpLtS, g.localID[d], g.Int(ir.I32, int64(g.local[d]))))
		case !g.grouped && size > 1 && (!known || global%int64(size) != 0):
			left := g.Op(ir.OpMinU, g.Op(ir.OpSub, g.boxEnd(d), g.place[d]), g.Int(g.counter, int64(size)))
			enabled = g.Op(ir.OpAnd, enabled, g.Op(ir.OpLtS, g.lane(d), g.as(ir.I32, left)))
		}
	}
	if enabled != everyLane {
		g.Emit(ir.OpEnable, ir.Void, enabled)
	}
	if g.pollBatches {
		g.Emit(ir.OpPoll, ir.Void)
	}
}

// id builds one of the work-item's ids.
func (g *grouper) id(op ir.Op, t ir.Type, d int) *ir.Value {
	size := g.Int(t, int64(g.local[d]))
	var fromStart *ir.Value
	switch {
	case !g.grouped:
		fromStart = g.Op(ir.OpAdd, g.as(t, g.place[d]), g.as(t, g.lane(d)))
	case op == ir.OpLocalID:
		return g.as(t, g.localID[d])
	case op == ir.OpGroupID:
		return g.as(t, g.place[d])
	default:
		fromStart = g.Op(ir.OpAdd, g.Op(ir.OpMul, g.as(t, g.place[d]), size), g.as(t, g.localID[d]))
	}
	switch op {
	case ir.OpGroupID:
		return g.Op(ir.OpDivU, fromStart, size)
	case ir.OpLocalID:
		// In this form, a kernel that puts the two ids together again gets the global one.
		return g.Op(ir.OpSub, fromStart, g.Op(ir.OpMul, g.Op(ir.OpDivU, fromStart, size), size))
	}
	if offset, known := g.Facts.Input(ir.InputGlobalOffset, d); known {
		return g.Op(ir.OpAdd, fromStart, g.Int(t, offset))
	}
	return g.Op(ir.OpAdd, fromStart, g.Input(t, ir.Input{Kind: ir.InputGlobalOffset, Index: uint16(d)}))
}

// rebuild returns this batch's form of a value that follows from ids. Any other value is returned as it is.
func (g *grouper) rebuild(v *ir.Value) *ir.Value {
	if v.IsFloating() {
		return g.copier.Value(v)
	}
	if v.Block.Func != g.kernel {
		return v
	}
	if g.rebuilt[v] == nil {
		if v.Op == ir.OpGlobalID || v.Op == ir.OpLocalID || v.Op == ir.OpGroupID {
			g.rebuilt[v] = g.id(v.Op, v.Type, int(v.Imm))
		} else {
			clone := g.CopyValue(v)
			for i, arg := range clone.Args {
				clone.Args[i] = g.rebuild(arg)
			}
			g.rebuilt[v] = g.Block.Append(clone)
		}
	}
	return g.rebuilt[v]
}

// copyBlocks copies blocks of the kernel into the current batch. It calls leave at the end of the copy of each block
// that has no successor, and from there goes on in a new block. Control goes to entry; if that is nil, the current
// block is left open, and returned.
func (g *grouper) copyBlocks(blocks []*ir.Block, entry *ir.Block, leave func(end *ir.Block)) (before *ir.Block) {
	g.copier.Forget(g.copied)
	g.copier.Copy(blocks)
	g.copied = blocks
	before, after := g.Block, g.NewBlock()
	for _, b := range blocks {
		clone := g.copier.Block(b)
		for _, v := range clone.Values {
			for i, arg := range v.Args {
				v.Args[i] = g.rebuild(arg)
			}
		}
		if clone.Cond != nil {
			clone.Cond = g.rebuild(clone.Cond)
		}
	}
	if entry != nil {
		before.JumpTo(g.copier.Block(entry))
	}
	for _, b := range blocks {
		if b.Kind == ir.Return {
			g.Block = g.copier.Block(b)
			leave(b)
			g.Block.JumpTo(after)
		}
	}
	g.Block = after
	return before
}
