package simd

// Most rounds of an inner loop are far from any edge: every lane is on, passes each guard and check, and meets no
// clamp. So each round first works out how many such rounds lie ahead, and runs them in a bare copy that has no masks
// and no tests. The loop itself is left with the edges. It may be the kernel's own, or the loop over batches.

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

const (
	// minInteriorRounds is the length from which a loop repays the working out.
	minInteriorRounds = 6
	// maxInteriorCost bounds all the loops that are copied, for the sake of compile time.
	maxInteriorCost = 1200
	// costPerSaving is the most work in a round, for each unit that the copy saves, at which it is made.
	costPerSaving = 12
	minSaving     = 3
)

// What a round of the copy saves by each thing that it goes without, in the units of analysis.Cost.
const (
	savedByMask     = 4
	savedByCheck    = 2
	savedByClamp    = 3
	savedByDivision = 6
	savedByScalar   = 1
)

func repays(saving, cost int) bool { return saving >= minSaving && saving*costPerSaving >= cost }

// interior adds the bare copy to one loop.
type interior struct {
	*build.Folder // builds the tests, in a chain of blocks that each may refuse
	*uniformity
	facts   *analysis.Facts
	loop    *ir.Loop
	writers *analysis.Writers
	refused *ir.Block

	starts  map[*ir.Value]*ir.Value // of the header's phis, in the first bare round
	sole    map[*ir.Value]*ir.Value // the one input that a phi has left
	trends  map[*ir.Value]trend
	firsts  map[*ir.Value]*ir.Value
	demands []demand
	leeways []leeway
	tested  []*ir.Value
	edits   []func(*ir.Copier) // make a copy of the loop bare
	saving  int
}

// copyInteriors gives bare copies to the loops of a function of ir.StageGroup that repay them.
func (p *plan) copyInteriors(f *ir.Func) {
	pass := passInterior
	if p.batch.Lanes() == 1 {
		pass = passAcross
	}
	if !p.Enabled(pass) || p.batch.Lanes() < p.batch.Chunk && !p.alone {
		return
	}
	if loops := ir.FindLoops(f); !slices.ContainsFunc(loops.All, func(loop *ir.Loop) bool { return p.mayHaveInterior(loop, loops) }) {
		return
	}
	loops := build.Normalize(f)
	build.CloseLoops(f, loops)
	shapes, copier, room := analyse(f, loops, p.batch, nil), ir.NewCopier(f, f), maxInteriorCost
	folder := build.NewFolder(f.Entry())
	for _, loop := range loops.All {
		cost := analysis.BlocksCost(loop.Blocks)
		if cost > room || !p.mayHaveInterior(loop, loops) || !shapes.flows[loop.Header.ID].reached {
			continue
		}
		top := f.NewBlock()
		folder.Block, folder.At, top.Pos, top.Cold = top, loop.Header.Pos, loop.Header.Pos, loop.Header.Cold
		c := &interior{Folder: folder, uniformity: shapes, facts: p.Facts, loop: loop, refused: f.NewBlock(),
			writers: analysis.FindWriters(loop.Blocks, p.Facts), starts: map[*ir.Value]*ir.Value{},
			sole: map[*ir.Value]*ir.Value{}, trends: map[*ir.Value]trend{}, firsts: map[*ir.Value]*ir.Value{}}
		switch {
		case !c.followUsualPath():
		case pass == passInterior && repays(c.saving, cost):
			c.insertCopy(top, copier)
			room -= cost
		case pass == passAcross && c.canGoAcross():
			c.insertAcross(top, copier, int64(p.batch.Chunk))
			room -= cost
		}
	}
	opt.Tidy(f)
}

// followUsualPath builds the tests under which rounds take one way through every branch that follows from ids and
// counters. It reports false if a round could still leave the loop.
func (c *interior) followUsualPath() bool {
	for _, phi := range c.loop.Header.Phis() {
		c.starts[phi] = c.Emit(ir.OpPhi, phi.Type, phi.Args...)
	}
	c.testEveryLane(c.Bool(true))
	ways, open := map[*ir.Block][]*ir.Block{c.loop.Header: {nil}}, 1 // by block, the predecessors that still lead to it
	for _, b := range c.loop.Blocks {
		from := ways[b]
		if from == nil {
			continue
		}
		open -= len(from)
		for _, v := range b.Values {
			if v.Op == ir.OpPhi && len(from) == 1 && b != c.loop.Header {
				c.sole[v] = v.Args[b.PredIndex(from[0])]
			}
			c.visit(v, open == 0)
		}
		for _, next := range c.usualSuccessors(b, open == 0) {
			if !c.holds(next) {
				return false
			}
			ways[next], open = append(ways[next], b), open+1
		}
	}
	c.testDemands()
	return len(ways[c.loop.Header]) > 1 && len(c.leeways) > 0
}

func (c *interior) holds(b *ir.Block) bool { return c.loops.Holds(c.loop, b) }

// visit deals with one value. It is certain if every bare round comes to it.
func (c *interior) visit(v *ir.Value, certain bool) {
	switch v.Op {
	case ir.OpEnable:
		if c.canDemand(v.Args[0], true) {
			c.demandThat(v.Args[0], true)
			c.edit(savedByMask, v, func(enable *ir.Value) { enable.Args[0] = c.Bool(true) })
		}
	case ir.OpLoad, ir.OpStore:
		offset := v.Args[0]
		c.straighten(offset, 8)
		if !c.trendOf(offset).holds {
			return
		}
		if isChecked(v) {
			c.demandOrder(ir.OpLtU, c.moving(offset), moving{first: roomIn(c.Folder, c.facts, v)})
			c.edit(savedByCheck, v, func(access *ir.Value) { access.Flags &^= ir.Checked })
		}
		if v.Op == ir.OpLoad && certain && c.trendOf(offset).isFixed() && !c.writers.Synchronises() && !c.writers.MayChange(v) {
			c.hoist(v)
		}
	}
}

// hoist makes a load once, among the tests. Those before it have shown that the first round would make it.
func (c *interior) hoist(load *ir.Value) {
	offset := c.first(load.Args[0])
	c.testDemands()
	elements := c.Load(load.Mem, int(load.Count), offset, load.Access(), 0)
	for _, v := range load.Block.Values {
		if v.Op == ir.OpExtract && v.Args[0] == load {
			element := elements[v.Imm]
			c.firsts[v], c.trends[v] = element, trend{holds: v.Type.IsInt()}
			c.edit(0, v, func(extract *ir.Value) { extract.ReplaceWith(element) })
		}
	}
}

// usualSuccessors decides b's branch if it can, and returns where bare rounds may go from b.
func (c *interior) usualSuccessors(b *ir.Block, certain bool) []*ir.Block {
	if b.Kind != ir.Branch {
		return b.Succs
	}
	for _, side := range c.likelySides(b, certain) {
		if !c.canDemand(b.Cond, side == 0) {
			continue
		}
		c.demandThat(b.Cond, side == 0)
		switch {
		case !c.of(b.Cond).isUniform() && !b.Succs[1-side].Cold:
			c.saving += savedByMask
		case c.holds(b.Succs[1-side]) || b.Succs[1-side].Cold:
			c.saving += savedByScalar
		}
		c.edits = append(c.edits, func(copier *ir.Copier) { copier.Block(b).TakeOnly(side) })
		return b.Succs[side:][:1]
	}
	return b.Succs
}

// likelySides orders the sides of a branch that are worth a guess: the one that stays in the loop, the one that is
// not cold, or else the one with more work.
func (c *interior) likelySides(b *ir.Block, certain bool) []int {
	for side, next := range b.Succs {
		if !c.holds(next) || next.Cold {
			return []int{1 - side}
		}
	}
	if !certain {
		return nil
	}
	var work [2]int
	for side, next := range b.Succs {
		for _, below := range c.loop.Blocks {
			if len(next.Preds) == 1 && c.loops.Dominates(next, below) {
				work[side] += analysis.BlocksCost([]*ir.Block{below})
			}
		}
	}
	switch {
	case c.of(b.Cond).isUniform() && min(work[0], work[1]) > maxUnskipped:
		return nil // It costs little, and either side may be the usual one.
	case work[0] < work[1]:
		return []int{1, 0}
	}
	return []int{0, 1}
}

// edit has a change made to the copy of v.
func (c *interior) edit(saving int, v *ir.Value, change func(copied *ir.Value)) {
	c.saving += saving
	c.edits = append(c.edits, func(copier *ir.Copier) { change(copier.Value(v)) })
}

// insertCopy puts the tests, which start at top, and the bare copy before each round of the loop.
func (c *interior) insertCopy(top *ir.Block, copier *ir.Copier) {
	_, ends := c.copyLoop(copier, c.rounds())
	detour{top, c.Block, c.refused}.precede(c.loop.Header, c.starts, ends)
}

// copyLoop builds the bare copy after the current block, and goes on after it. It returns the copy's latch, and what
// the header's phis have become. The copy's own take their start second.
func (c *interior) copyLoop(copier *ir.Copier, rounds *ir.Value) (latch *ir.Block, ends []*ir.Value) {
	copier.Copy(c.loop.Blocks)
	for _, edit := range c.edits {
		edit(copier)
	}
	bare, latch := copier.Block(c.loop.Header), copier.Block(c.loop.Latches[0])
	for _, b := range c.loop.Blocks {
		copied := copier.Block(b)
		copied.Values = slices.DeleteFunc(copied.Values, func(v *ir.Value) bool { return v.Op == ir.OpEnable && v.Args[0] == c.Bool(true) })
	}
	copier.Forget(c.loop.Blocks)
	c.Block.JumpTo(bare)
	for _, phi := range c.loop.Header.Phis() {
		copied := copier.Value(phi)
		copied.Args, ends = append(copied.Args, c.starts[phi]), append(ends, copied.Args[0])
	}
	countRounds(c.Folder, bare, latch, rounds)
	return latch, ends
}
