package regalloc

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// sinker moves work that only cold blocks need, such as the details of a fault, out of the hot ones.
type sinker struct {
	f       *ir.Func
	movable []bool      // by ID: pure, in a hot block, and of no use there
	copies  []*ir.Value // by ID: the latest copy
	budget  int         // copies that may still be made, which keeps the time linear
}

// sink gives each cold block its own copies of such values. Cold loops keep the invariants that they have.
func (p *Program) sink(f *ir.Func) {
	if !p.Blocks[len(p.Blocks)-1].cold {
		return
	}
	s := sinker{f: f, movable: make([]bool, f.NumValues()), budget: f.NumValues()}
	if !s.findMovable(p) {
		return
	}
	s.copies = make([]*ir.Value, f.NumValues())
	for n := range p.Blocks {
		if b := &p.Blocks[n]; b.receives() {
			s.fill(b.IR)
		}
	}
	for n := 0; !p.Blocks[n].cold && s.budget > 0; n++ {
		b := p.Blocks[n].IR
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return s.movable[v.ID] })
	}
}

func (b *Block) receives() bool { return b.cold && b.depth == 0 }

func (s *sinker) findMovable(p *Program) (found bool) {
	needed := make([]bool, len(s.movable))
	need := func(v *ir.Value) {
		for _, arg := range v.Args {
			needed[arg.ID] = true
		}
	}
	for _, b := range s.f.Blocks {
		for _, phi := range b.Phis() {
			need(phi)
		}
	}
	for n := len(p.Blocks) - 1; n >= 0; n-- {
		b := &p.Blocks[n]
		if b.receives() {
			continue
		}
		if b.IR.Cond != nil {
			needed[b.IR.Cond.ID] = true
		}
		for _, v := range slices.Backward(b.IR.Values) {
			if b.cold || needed[v.ID] || v.Effect() != ir.Pure {
				need(v)
			} else {
				s.movable[v.ID], found = true, true
			}
		}
	}
	return found
}

func (s *sinker) fill(b *ir.Block) {
	values := b.Values
	b.Values = make([]*ir.Value, 0, 2*len(values))
	for _, v := range values {
		s.bringArgs(v, b)
		b.Append(v)
	}
	if b.Cond != nil {
		b.Cond = s.bring(b.Cond, b)
	}
}

func (s *sinker) bringArgs(v *ir.Value, b *ir.Block) {
	for i, arg := range v.Args {
		v.Args[i] = s.bring(arg, b)
	}
}

// bring returns what b should use for v.
func (s *sinker) bring(v *ir.Value, b *ir.Block) *ir.Value {
	if !s.movable[v.ID] || s.budget == 0 {
		return v
	}
	if c := s.copies[v.ID]; c != nil && c.Block == b {
		return c
	}
	s.budget--
	c := s.f.CopyValue(v)
	s.bringArgs(c, b)
	s.copies[v.ID] = b.Append(c)
	return c
}
