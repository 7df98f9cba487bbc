package simd

import (
	"slices"

	"github.com/kiln/kiln/internal/backend"
	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// maxUnskipped is the most work that a block may do for no lanes rather than test for them.
const maxUnskipped = 6

// mask has a Bool vector for each chunk. It is nil when every lane is on.
type mask []*ir.Value

// vectorizer builds the function of ir.StageMachine, block by block in layout order.
type vectorizer struct {
	*build.Folder
	*uniformity
	unit          *pass.Unit
	target        backend.Target
	program       *Program
	chunk         int // lanes in a chunk
	chunks        int
	values        []laneValue
	used          []bool
	blocks        []laneBlock
	inMemoryOrder map[*ir.Value]bool
	indexSlot     int // where in the frame a vector of indices is taken apart; 0 until it is needed
	traps         map[*ir.Block]trap
	active        mask // the lanes in the block that is being built
}

// laneBlock is what a block of the scalar function has become.
type laneBlock struct {
	start   *ir.Block
	source  *ir.Block   // an earlier block that runs with the same lanes, if there is one
	maskVar int         // the first of the variables that collect its lanes; -1 if it needs none
	given   mask        // its lanes, if its one predecessor could simply hand them over
	guards  []*ir.Value // and the scalar tests without which it has none
	phiVars []int       // the first variable of each phi
	// These are as at its end.
	active, enabled mask
	mayBeEmpty      bool
}

// vectorize returns nil if the loops over batches do not stay the same in all lanes.
func vectorize(group *ir.Func, unit *pass.Unit, target backend.Target, program *Program) *ir.Func {
	traps := gatherTraps(group)
	loops := build.Normalize(group)
	if unit.Enabled(passExits) {
		recomputeAfterLoops(group, loops)
	}
	build.CloseLoops(group, loops)
	f := &ir.Func{Name: group.Name, Stage: ir.StageMachine, Pos: group.Pos}
	z := &vectorizer{Folder: build.NewFolder(f.NewBlock()), uniformity: analyse(group, loops, program.Batch, nil),
		unit: unit, target: target, program: program, chunk: program.Batch.Chunk, chunks: program.Batch.Chunks(),
		values: make([]laneValue, group.NumValues()), used: analysis.FindUsed(group),
		blocks: make([]laneBlock, group.NumBlocks()), traps: traps}
	if !z.sharesState() {
		return nil
	}
	z.reserveDetails()
	z.inMemoryOrder = z.findMemoryOrder(group)
	if program.Batch.Lanes() == 1 {
		z.blocks[group.Entry().ID].enabled = mask{z.firstLane(z.chunk)}
	}
	reached := slices.DeleteFunc(slices.Clone(z.order), func(b *ir.Block) bool { return !z.flows[b.ID].reached })
	for _, b := range reached {
		z.declare(b)
	}
	z.Block.JumpTo(z.blocks[group.Entry().ID].start)
	for _, b := range reached {
		z.build(b)
	}
	ir.RenameVars(f)
	ir.RemoveTrivialPhis(f)
	opt.Lower(f)
	opt.JoinBlocks(f)
	f.Cleanup()
	polish(f)
	f.Blocks = ir.FindLoops(f).Layout()
	return f
}

func (z *vectorizer) newVars(count int, t ir.Type, lanes int) (first int) {
	first = len(z.Vars)
	for range count {
		z.Vars = append(z.Vars, ir.Var{Type: t, Lanes: uint8(lanes)})
	}
	return first
}

func (z *vectorizer) getVars(first, count int) []*ir.Value {
	values := make([]*ir.Value, count)
	for i := range values {
		values[i] = z.Get(first + i)
	}
	return values
}

func (z *vectorizer) setVars(first int, values []*ir.Value) {
	for i, v := range values {
		z.Set(first+i, v)
	}
}

// declare makes the variables through which the edges into b hand over lanes and the values of phis.
func (z *vectorizer) declare(b *ir.Block) {
	block := &z.blocks[b.ID]
	block.start, block.maskVar = z.NewBlock(), -1
	// The test for whether a cold block has any lanes is not itself cold.
	block.start.Cold = b.Cold && z.loops.Parent(b) != nil && z.loops.Parent(b).Cold
	if len(z.flows[b.ID].waiting) > 0 {
		if block.source = z.sameLanesAs(b); block.source == nil && !z.isHandedLanes(b) {
			block.maskVar = z.newVars(z.chunks, ir.Bool, z.chunk)
		}
	}
	for _, phi := range b.Phis() {
		count, lanes := z.partsOf(phi)
		block.phiVars = append(block.phiVars, z.newVars(count, phi.Type, lanes))
	}
}

// isHandedLanes reports whether b runs just when its one predecessor has, with the lanes that took one side.
func (z *vectorizer) isHandedLanes(b *ir.Block) bool {
	pred := b.Preds[0]
	return len(b.Preds) == 1 && z.loops.Of(pred) == z.loops.Of(b) && len(z.ways(pred)[0]) == 2 && !z.followsTrap(b)
}

func (z *vectorizer) build(b *ir.Block) {
	block, flow := &z.blocks[b.ID], &z.flows[b.ID]
	z.Block, z.At = block.start, b.Pos
	if above := z.loops.Parent(b); above != nil {
		block.enabled = z.blocks[above.ID].enabled
	}
	switch {
	case z.hasEveryLane(b):
		z.active, block.enabled = nil, nil
	case len(flow.waiting) == 0:
		z.active = block.enabled
	case block.source != nil:
		z.active, block.mayBeEmpty = z.blocks[block.source.ID].active, z.blocks[block.source.ID].mayBeEmpty
	case block.maskVar < 0:
		z.active, block.mayBeEmpty = block.given, true
	default:
		z.active = z.getVars(block.maskVar, z.chunks)
		block.mayBeEmpty = flow.awaited && !z.followsTrap(b) ||
			slices.ContainsFunc(b.Preds, func(p *ir.Block) bool { return z.blocks[p.ID].mayBeEmpty })
	}
	if block.mayBeEmpty && z.needsLanes(b) {
		block.mayBeEmpty = false
		skip := z.newBlock()
		for _, test := range append(block.guards, z.any(z.active)) {
			next := z.newBlock()
			z.Block.BranchTo(test, next, skip)
			z.Block = next
		}
		body := z.Block
		z.Block = skip
		z.goTo(flow.waiting)
		z.Block = body
	}
	if b.Cold && !z.Block.Cold {
		body := z.newBlock()
		z.Block.JumpTo(body)
		z.Block, body.Cold = body, true
	}
	for i, v := range b.Values {
		switch z.At = v.Pos; v.Op {
		case ir.OpPhi:
			count, _ := z.partsOf(v)
			z.define(v, z.getVars(block.phiVars[i], count))
		case ir.OpEnable:
			if block.enabled = z.vector(v.Args[0]); v.Args[0].IsConst() && v.Args[0].Imm == 1 {
				block.enabled = nil
			}
			z.active = block.enabled
		case ir.OpFault:
			if !slices.Contains(z.traps[b].faults, v) {
				z.value(v)
			}
		default:
			z.value(v)
		}
	}
	block.active, z.At = z.active, b.Pos
	z.end(b)
}

// hasEveryLane reports whether b runs only straight after a block that had every lane, and gets them all.
func (z *vectorizer) hasEveryLane(b *ir.Block) bool {
	if len(b.Preds) != 1 || z.flows[b.ID].awaited {
		return false
	}
	pred := b.Preds[0]
	if pred.Kind == ir.Branch && pred.Cond.Op == ir.OpEvery && pred.Cond.Block == pred && pred.Succs[0] == b {
		return true
	}
	return z.blocks[pred.ID].active == nil && len(z.ways(pred)[0]) == 1 && z.loops.Left(pred, b) == nil
}

// sharesState reports whether what one batch passes to the next is plainly the same in all lanes, wherever the lanes
// that are on may change. Otherwise a lane that is off could miss an update.
func (z *vectorizer) sharesState() bool {
	for _, b := range z.order {
		if !slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op == ir.OpEnable }) || !z.flows[b.ID].reached {
			continue
		}
		loop := z.loops.Of(b)
		if len(z.flows[b.ID].waiting) > 0 || loop != nil && !z.program.oneBatch &&
			slices.ContainsFunc(loop.Header.Phis(), func(phi *ir.Value) bool { return !z.of(phi).isUniform() }) {
			return false
		}
	}
	return true
}

// newBlock makes a block that is as cold as the current one.
func (z *vectorizer) newBlock() *ir.Block {
	b := z.NewBlock()
	b.Cold, b.Pos = z.Block.Cold, z.At
	return b
}

// needsLanes reports whether b must be skipped when it has none. Whatever touches memory relies on there being one.
func (z *vectorizer) needsLanes(b *ir.Block) bool {
	cost := 0
	for _, v := range b.Values {
		if cost += analysis.Cost(v); v.Op != ir.OpPhi && v.Effect() != ir.Pure {
			return true
		}
	}
	return cost > maxUnskipped || b.Kind != ir.Jump || z.loops.HeadedBy(b.Succs[0]) != nil
}

func (z *vectorizer) end(b *ir.Block) {
	if t, found := z.traps[b]; found {
		z.endInTrap(b, t)
		return
	}
	switch ways := z.ways(b); len(ways) {
	case 0:
		z.Block.ReturnWith()
	case 1:
		z.send(b, ways[0])
	default:
		sides := [2]*ir.Block{z.newBlock(), z.newBlock()}
		z.Block.BranchTo(z.first(b.Cond, 0), sides[0], sides[1])
		for i, side := range sides {
			z.Block, side.Cold = side, side.Cold || b.Succs[i].Cold
			z.send(b, ways[i])
		}
	}
}

// send hands b's lanes to targets, and goes on with the first block that may have any.
func (z *vectorizer) send(b *ir.Block, targets []*ir.Block) {
	if z.handOver(b, targets); z.loops.Dominates(targets[0], b) {
		z.Block.JumpTo(z.blocks[targets[0].ID].start)
		return
	}
	z.goTo(z.holders(b, targets))
}

func (z *vectorizer) handOver(b *ir.Block, targets []*ir.Block) {
	for side, target := range targets {
		lanes, block := z.active, &z.blocks[target.ID]
		if len(targets) == 2 && z.isHandedLanes(target) && z.needsLanes(target) {
			// What is the same in all lanes can decide whether the block runs, and stay out of its mask.
			analysis.EachPart(b.Cond, side == 0, func(cond *ir.Value, holds bool) {
				if z.of(cond).isUniform() {
					block.guards = append(block.guards, z.Op(ir.OpEq, z.first(cond, 0), z.Bool(holds)))
				} else {
					lanes = z.where(lanes, z.vector(cond), holds)
				}
			})
		} else if len(targets) == 2 {
			lanes = z.where(lanes, z.vector(b.Cond), side == 0)
		}
		adding := z.flows[b.ID].waiting.has(z.flows[target.ID].rank)
		if block.given = lanes; block.maskVar >= 0 {
			if lanes = z.everyChunk(lanes); adding {
				lanes = z.each(ir.OpOr, z.getVars(block.maskVar, z.chunks), lanes)
			}
			z.setVars(block.maskVar, lanes)
		}
		from := target.PredIndex(b)
		for i, phi := range target.Phis() {
			parts := z.inShapeOf(phi, phi.Args[from])
			// The lanes of b that go elsewhere need not be left out: they will be set again if they ever come here.
			if adding && z.active != nil {
				parts = z.each(ir.OpSelect, z.maskFor(z.active, phi.Type), parts, z.getVars(block.phiVars[i], len(parts)))
			}
			z.setVars(block.phiVars[i], parts)
		}
	}
}

// goTo jumps to the first of the blocks that may have lanes, after emptying the others that it thinks may have some.
func (z *vectorizer) goTo(holders blockSet) {
	next := z.order[holders[0]]
	for _, rank := range z.flows[next.ID].waiting {
		if holders.has(rank) {
			continue
		}
		block := &z.blocks[z.order[rank].ID]
		if block.maskVar >= 0 {
			z.setVars(block.maskVar, slices.Repeat([]*ir.Value{z.Floating(ir.OpConst, ir.Bool, uint8(z.chunk), 0)}, z.chunks))
		}
		for i, phi := range z.order[rank].Phis() {
			count, lanes := z.partsOf(phi)
			z.setVars(block.phiVars[i], slices.Repeat([]*ir.Value{z.Floating(ir.OpUndef, phi.Type, uint8(lanes), 0)}, count))
		}
	}
	z.Block.JumpTo(z.blocks[next.ID].start)
}

// firstLane is the mask of just that.
func (z *vectorizer) firstLane(lanes int) *ir.Value {
	on := make([]uint64, lanes)
	on[0] = 1
	return z.Vector(ir.Bool, on)
}

// everyChunk spells out a mask that may be nil.
func (z *vectorizer) everyChunk(m mask) mask {
	if m == nil {
		return slices.Repeat(mask{z.Floating(ir.OpConst, ir.Bool, uint8(z.chunk), 1)}, z.chunks)
	}
	return m
}

// where keeps the lanes of m in which cond is as wanted.
func (z *vectorizer) where(m, cond mask, wanted bool) mask {
	if !wanted {
		cond = z.each(ir.OpNot, cond)
	}
	if m == nil {
		return cond
	}
	return z.each(ir.OpAnd, m, cond)
}

func (z *vectorizer) any(m mask) *ir.Value {
	return z.Make(ir.OpAny, ir.Bool, 0, 0, z.reduce(ir.OpOr, z.everyChunk(m)))
}

func (z *vectorizer) all(m mask) *ir.Value {
	return z.Make(ir.OpAll, ir.Bool, 0, 0, z.reduce(ir.OpAnd, z.everyChunk(m)))
}

func (z *vectorizer) reduce(op ir.Op, parts []*ir.Value) *ir.Value {
	if len(parts) == 1 {
		return parts[0]
	}
	return z.Op(op, z.reduce(op, parts[:len(parts)/2]), z.reduce(op, parts[len(parts)/2:]))
}

// choose builds usual if all the conditions hold and otherwise unusual, and returns the values that they give.
func (z *vectorizer) choose(conditions []*ir.Value, rare bool, usual, unusual func() []*ir.Value) []*ir.Value {
	conditions = slices.DeleteFunc(slices.Clone(conditions), func(cond *ir.Value) bool { return cond == z.Bool(true) })
	if len(conditions) == 0 {
		return usual()
	}
	if slices.Contains(conditions, z.Bool(false)) {
		return unusual()
	}
	other, join := z.newBlock(), z.newBlock()
	other.Cold = other.Cold || rare
	for i, cond := range conditions {
		if !slices.Contains(conditions[:i], cond) {
			next := z.newBlock()
			z.Block.BranchTo(cond, next, other)
			z.Block = next
		}
	}
	results := slices.Clone(usual())
	z.Block.JumpTo(join)
	z.Block = other
	others := unusual()
	z.Block.JumpTo(join)
	z.Block = join
	for i, result := range results {
		results[i] = z.Emit(ir.OpPhi, result.Type, result, others[i])
		results[i].Lanes = result.Lanes
	}
	return results
}

// rarely builds code that runs if cond holds, which it seldom does.
func (z *vectorizer) rarely(cond *ir.Value, build func()) {
	z.choose([]*ir.Value{z.Op(ir.OpNot, cond)}, true, func() []*ir.Value { return nil }, func() []*ir.Value {
		build()
		return nil
	})
}
