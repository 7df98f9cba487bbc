package opt

import "github.com/kiln/kiln/internal/ir"

// placement is what the scheduler knows of a value.
type placement struct {
	earliest *ir.Block // the first block where all that it needs is ready
	latest   *ir.Block // the last block that dominates its uses
	live     bool
	// loaded says that it comes from memory. Moving such a value down would keep what was loaded in registers longer.
	loaded bool
}

// schedule gives each pure value a block, after Click's global code motion: out of the loops that it does not depend
// on, and into the branch that uses it. Values keep their order, in which each must follow its arguments.
func schedule(f *ir.Func) {
	order := make([]*ir.Value, 0, f.NumValues())
	for _, b := range f.Blocks {
		order = append(order, b.Values...)
	}
	f.Cleanup()
	loops := ir.FindLoops(f)
	places := make([]placement, f.NumValues())
	use := func(v *ir.Value, b *ir.Block) {
		if p := &places[v.ID]; p.latest == nil {
			p.latest = b
		} else if p.latest != b && !v.IsFloating() && !loops.Dominates(p.latest, b) {
			p.latest = loops.Common(p.latest, b)
		}
	}
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			places[v.ID].live = true
			if v.Op == ir.OpPhi {
				for i, arg := range v.Args {
					use(arg, b.Preds[i])
				}
			}
		}
		if b.Cond != nil {
			use(b.Cond, b)
		}
		b.Values = b.Values[:0]
	}
	for _, v := range order {
		if places[v.ID].live {
			findEarliest(v, places, loops)
		}
	}
	for i := len(order) - 1; i >= 0; i-- {
		v := order[i]
		if !places[v.ID].live || v.Op == ir.OpPhi {
			continue
		}
		if v.Effect() == ir.Pure {
			v.Block = chooseBlock(v, &places[v.ID], loops)
		}
		for _, arg := range v.Args {
			use(arg, v.Block)
		}
	}
	for _, phis := range [...]bool{true, false} {
		for _, v := range order {
			if places[v.ID].live && phis == (v.Op == ir.OpPhi) {
				v.Block.Append(v)
			}
		}
	}
}

func findEarliest(v *ir.Value, places []placement, loops *ir.Loops) {
	p := &places[v.ID]
	if v.Effect() != ir.Pure {
		p.earliest, p.loaded = v.Block, v.Op != ir.OpPhi || loops.HeadedBy(v.Block) == nil
		return
	}
	p.earliest = loops.Order[0]
	for _, arg := range v.Args {
		if from := &places[arg.ID]; from.earliest != nil {
			p.loaded = p.loaded || from.loaded
			if loops.Depth(from.earliest) > loops.Depth(p.earliest) {
				p.earliest = from.earliest
			}
		}
	}
}

func chooseBlock(v *ir.Value, p *placement, loops *ir.Loops) *ir.Block {
	b := p.latest
	if b.Cold {
		return b
	}
	if p.loaded && loops.Dominates(p.earliest, v.Block) && loops.Dominates(v.Block, b) && loops.Left(v.Block, b) == nil {
		b = v.Block
	}
	for loop := loops.Of(b); loop != nil && !loops.Dominates(loop.Header, p.earliest); loop = loop.Parent {
		b = loops.Parent(loop.Header)
	}
	return b
}
