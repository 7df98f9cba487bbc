package backtest

import (
	"fmt"
	"slices"

	"github.com/kiln/kiln/internal/backend"
	"github.com/kiln/kiln/internal/ir"
)

// The frame of a random function starts with what OpFixed reads, and then what accesses may touch.
const (
	fixedBytes = 128
	dataBytes  = 1024
)

// Generator makes random functions with loops, cold blocks and more live values than registers.
type Generator struct {
	target   backend.Target
	byResult map[valueType][]signature
	types    []valueType // that variables may have
}

// NewGenerator returns a generator of what target takes.
func NewGenerator(target backend.Target) *Generator {
	g := &Generator{target: target, byResult: map[valueType][]signature{}}
	for _, s := range signatures(target) {
		g.byResult[s.result] = append(g.byResult[s.result], s)
	}
	full := uint8(target.Traits().Lanes)
	g.types = []valueType{{ir.Bool, 0}, {ir.Bool, full}, {ir.Bool, full / 2}}
	for _, t := range numbers {
		g.types = append(g.types, valueType{t, 0}, valueType{t, full * 4 / uint8(t.Bytes())})
	}
	return g
}

// program is a random function on its way.
type program struct {
	*Generator
	*builder
	live   []*ir.Value // what may be used here
	budget int
	depth  int
	loop   *exits
	// favourites are the types that most variables have, so that one kind of register runs out.
	favourites []valueType
}

// edge is a jump that is still to be given a target, with what may be used at it.
type edge struct {
	from *ir.Block
	live []*ir.Value
}

// exits are the edges that leave the innermost loop or start its next iteration.
type exits struct{ breaks, continues []edge }

// Case makes the function for a seed, with about this many statements.
func (g *Generator) Case(seed uint64, statements int) Case {
	p := &program{Generator: g, builder: newBuilder(g.target, seed), budget: statements}
	p.favourites = []valueType{pick(p.builder, g.types...), pick(p.builder, g.types...)}
	for at := p.reserve(fixedBytes + dataBytes); at < len(p.frame); at += 8 {
		t := pick(p.builder, numbers...)
		ir.MemI64.Write(p.frame[at:], p.number(t)|p.number(t)<<(8*t.Bytes()))
	}
	for p.budget > 0 {
		p.statements()
	}
	p.observeAll(0)
	return p.finish(fmt.Sprint("seed ", seed))
}

func (p *program) anyType() valueType {
	if p.oneIn(3) {
		return pick(p.builder, p.types...)
	}
	return pick(p.builder, p.favourites...)
}

// observeAll observes most of the values from this one on, and forgets them all.
func (p *program) observeAll(from int) {
	for _, v := range p.live[from:] {
		if !p.oneIn(4) {
			p.observe(v, p.Int(ir.I64, 0), 1)
		}
	}
	p.live = p.live[:from:from]
}

func (p *program) statements() {
	for n := p.random.IntN(16); n > 0 && p.budget > 0; n-- {
		p.budget--
		switch roll := p.random.IntN(32); {
		case roll < 3 && p.depth < 5:
			p.branch()
		case roll < 5 && p.depth < 4:
			p.loopStatement()
		case roll < 6 && p.loop != nil:
			p.leaveEarly()
		case roll < 9:
			p.writeMemory()
		case roll < 10:
			p.EmitImm(ir.OpHost, ir.Void, uint64(1+p.random.IntN(1000)))
		case roll < 11 && p.oneIn(4):
			p.Emit(ir.OpFence, ir.Void)
		case roll < 11:
			p.access(ir.OpPrefetch, valueType{}, ir.MemNone, 64, 8, p.base, p.value(valueType{ir.I64, 0}, 1))
		case roll < 14 && len(p.live) > 0:
			i := p.random.IntN(len(p.live))
			p.observe(p.live[i], p.Int(ir.I64, 0), 1)
			p.live = slices.Concat(p.live[:i], p.live[i+1:])
		default:
			v := p.fresh(p.anyType(), 2)
			p.live = append(slices.Clip(p.live), v)
		}
	}
}

// fork branches to two new blocks, and returns them.
func (p *program) fork(cond *ir.Value) (then, otherwise *ir.Block) {
	then, otherwise = p.NewBlock(), p.NewBlock()
	p.Block.BranchTo(cond, then, otherwise)
	return then, otherwise
}

// continueIn continues in b, which it lays out last.
func (p *program) continueIn(b *ir.Block) {
	i := slices.Index(p.Blocks, b)
	p.Blocks, p.Block = append(slices.Delete(p.Blocks, i, i+1), b), b
}

func (p *program) branch() {
	before := p.live
	then, otherwise := p.fork(p.value(valueType{ir.Bool, 0}, 3))
	var edges []edge
	p.depth++
	for _, arm := range []*ir.Block{then, otherwise} {
		p.continueIn(arm)
		p.live, arm.Cold = before, p.oneIn(5)
		if !p.oneIn(3) {
			p.statements()
		}
		edges = append(edges, edge{p.Block, p.live})
	}
	p.depth--
	p.merge(before, edges)
}

// merge joins the edges in a new block with phis.
func (p *program) merge(before []*ir.Value, edges []edge) {
	p.Block, p.live = p.NewBlock(), slices.Clip(before)
	var phis []*ir.Value
	for range p.random.IntN(6) {
		phis = append(phis, p.emit(ir.OpPhi, p.anyType()))
	}
	for _, e := range edges {
		p.arrive(e, p.Block)
	}
	p.live = append(p.live, phis...)
}

// arrive ends an edge at to. If the edge's block is empty it is sometimes left out, which makes a critical edge.
func (p *program) arrive(e edge, to *ir.Block) {
	if b := e.from; len(b.Values) == 0 && len(b.Preds) == 1 && !slices.Contains(to.Preds, b.Preds[0]) && !p.oneIn(4) {
		pred := b.Preds[0]
		pred.Succs[slices.Index(pred.Succs, b)] = to
		to.Preds = append(to.Preds, pred)
		p.Blocks = slices.DeleteFunc(p.Blocks, func(other *ir.Block) bool { return other == b })
	} else {
		b.JumpTo(to)
	}
	for _, phi := range to.Phis() {
		if phi.Imm == 0 {
			phi.Args = append(phi.Args, p.existing(typeOf(phi), e.live))
		}
	}
}

func (p *program) leaveEarly() {
	leave, stay := p.fork(p.value(valueType{ir.Bool, 0}, 2))
	leave.Cold = p.oneIn(3)
	list := pick(p.builder, &p.loop.breaks, &p.loop.continues)
	*list = append(*list, edge{leave, p.live})
	p.continueIn(stay)
}

func (p *program) loopStatement() {
	before, outer, entry, header := p.live, p.loop, p.Block, p.NewBlock()
	p.Block, p.loop = header, &exits{}
	// The counter's Imm keeps arrive from choosing its arguments.
	counter := p.EmitImm(ir.OpPhi, ir.I32, 1, p.Int(ir.I32, int64(1+p.random.IntN(4))))
	for range p.random.IntN(pick(p.builder, 4, 8, 40)) {
		p.live = append(slices.Clip(p.live), p.emit(ir.OpPhi, p.anyType()))
	}
	entry.JumpTo(header)
	for _, phi := range header.Values[1:] {
		phi.Args = append(phi.Args, p.existing(typeOf(phi), before))
	}
	left := p.Op(ir.OpSub, counter, p.Int(ir.I32, 1))
	body, done := p.fork(p.Op(ir.OpNe, counter, p.Int(ir.I32, 0)))
	p.loop.breaks = append(p.loop.breaks, edge{done, p.live})
	p.continueIn(body)
	p.depth++
	p.statements()
	p.depth--
	for _, e := range append(p.loop.continues, edge{p.Block, p.live}) {
		p.arrive(e, header)
		counter.Args = append(counter.Args, left)
	}
	breaks := p.loop.breaks
	for _, e := range breaks {
		p.continueIn(e.from)
	}
	counter.Imm, p.loop = 0, outer
	p.merge(before, breaks)
}

// existing is a value that needs no new instruction, most often a recent one.
func (p *program) existing(s valueType, live []*ir.Value) *ir.Value {
	for _, v := range slices.Backward(live) {
		if typeOf(v) == s && p.oneIn(4) {
			return v
		}
	}
	if i := slices.IndexFunc(live, func(v *ir.Value) bool { return typeOf(v) == s }); i >= 0 && !p.oneIn(4) {
		return live[i]
	}
	if p.oneIn(3) {
		return p.constant(s, pick[uint64](p.builder, 0, 0, 1, 2, s.Ones()))
	}
	return p.constant(s, p.number(s.Type))
}
