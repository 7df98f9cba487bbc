package interp

import (
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source"
)

// code is a function laid out for running: each value has a register, and phis are moves on edges.
type code struct {
	blocks    []block
	objects   []*ir.Object
	places    []int64 // of each private object in a work-item's memory
	private   int64   // the size of that memory
	registers []*ir.Value
}

type block struct {
	instructions []instruction
	cond         int32
	edges        []edge // none for a return
}

type instruction struct {
	op              ir.Op
	result, operand ir.Type
	to, a, b, c     int32 // registers; a load fills Count of them from to
	object          int32
	rank            int32 // of a collective
	value           *ir.Value
	args            []int32
}

type edge struct {
	target   *block
	from, to []int32 // the moves for the target's phis
	isBack   bool
	loop     source.Pos
	depth    int // of that loop
}

type translator struct {
	code
	loops      *ir.Loops
	registerOf []int32 // by ID; register 0 is never used
	objectOf   map[*ir.Object]int32
	ranks      map[*ir.Value]int
}

func translate(p *lower.Program) *code {
	f, ranks := p.Func, opt.RankCollectives(p.Func)
	t := &translator{loops: ir.FindLoops(f), registerOf: make([]int32, f.NumValues()), objectOf: map[*ir.Object]int32{}}
	t.ranks = ranks
	t.objects, t.registers, t.blocks = p.Objects, []*ir.Value{nil}, make([]block, len(f.Blocks))
	for i, object := range p.Objects {
		t.objectOf[object], t.places = int32(i), append(t.places, t.private)
		if object.Space == ir.Private {
			t.private += (object.Size + 7) &^ 7
		}
	}
	index := make([]int, f.NumBlocks())
	for i, b := range f.Blocks {
		index[b.ID] = i
	}
	for i, b := range f.Blocks {
		out := &t.blocks[i]
		for _, v := range b.Values {
			if v.Op != ir.OpPhi && v.Op != ir.OpExtract && v.Op != ir.OpInput {
				out.instructions = append(out.instructions, t.instruction(v))
			}
		}
		if b.Cond != nil {
			out.cond = t.register(b.Cond)
		}
		for _, s := range b.Succs {
			out.edges = append(out.edges, t.edge(b, s, &t.blocks[index[s.ID]], index[s.ID] <= i))
		}
	}
	return &t.code
}

func (t *translator) register(v *ir.Value) int32 {
	if v.Op == ir.OpExtract {
		return t.register(v.Args[0]) + int32(v.Imm)
	}
	if t.registerOf[v.ID] == 0 {
		t.registerOf[v.ID] = int32(len(t.registers))
		t.registers = append(t.registers, v)
		for i := 1; v.Op == ir.OpLoad && i < int(v.Count); i++ {
			t.registers = append(t.registers, nil)
		}
	}
	return t.registerOf[v.ID]
}

func (t *translator) instruction(v *ir.Value) instruction {
	in := instruction{op: v.Op, result: v.Type, rank: int32(t.ranks[v]), value: v}
	if v.Type != ir.Void {
		in.to = t.register(v)
	}
	var first [3]int32
	in.args = lists.Map(v.Args, t.register)
	if copy(first[:], in.args) > 0 {
		in.a, in.b, in.c, in.operand = first[0], first[1], first[2], v.Args[0].Type
	}
	if v.IsAccess() {
		in.object = t.objectOf[v.Access().Object]
	}
	return in
}

func (t *translator) edge(from, to *ir.Block, target *block, isBack bool) edge {
	e := edge{target: target, isBack: isBack, loop: to.Pos, depth: t.loops.Of(to).Nesting()}
	if !e.loop.IsKnown() {
		e.loop = from.Pos
	}
	if phis := to.Phis(); len(phis) > 0 {
		i := to.PredIndex(from)
		for _, phi := range phis {
			e.from, e.to = append(e.from, t.register(phi.Args[i])), append(e.to, t.register(phi))
		}
	}
	return e
}

func (c *code) initialRegisters(kernel *ir.Kernel, l *launch.Launch) []uint64 {
	registers := make([]uint64, len(c.registers))
	for i, v := range c.registers {
		switch {
		case v == nil:
		case v.Op == ir.OpConst:
			registers[i] = v.Imm
		case v.Op == ir.OpInput:
			registers[i] = l.Input(kernel, ir.UnpackInput(v.Imm)) & v.Type.Ones()
		}
	}
	return registers
}
