package ir

import "slices"

// Clone returns a copy of f that can be changed freely. The two share only what their values' Aux point to.
func (f *Func) Clone() *Func {
	clone := &Func{Name: f.Name, Stage: f.Stage, Params: f.Params, Results: f.Results, Vars: slices.Clone(f.Vars),
		Library: f.Library, Pos: f.Pos}
	NewCopier(f, clone).Copy(f.Blocks)
	return clone
}

// Copier copies sets of blocks, within a function or into another.
type Copier struct {
	to     *Func
	values []*Value
	blocks []*Block
}

// NewCopier returns a copier for the values and blocks that from has now.
func NewCopier(from, to *Func) *Copier {
	return &Copier{to: to, values: make([]*Value, from.NumValues()), blocks: make([]*Block, from.NumBlocks())}
}

// Value is the latest copy of v, or v itself if there is none.
func (c *Copier) Value(v *Value) *Value {
	if v.IsFloating() {
		return c.to.Floating(v.Op, v.Type, v.Lanes, v.Imm)
	}
	if int(v.ID) < len(c.values) && c.values[v.ID] != nil {
		return c.values[v.ID]
	}
	return v
}

// Block is the copy of b, or nil if the latest Copy did not take it.
func (c *Copier) Block(b *Block) *Block {
	if int(b.ID) < len(c.blocks) {
		return c.blocks[b.ID]
	}
	return nil
}

// Forget makes the copier treat these blocks as never copied.
func (c *Copier) Forget(blocks []*Block) {
	for _, b := range blocks {
		c.blocks[b.ID] = nil
	}
}

// Copy copies blocks and the edges among them. Edges that enter the set are left out, with their arguments to phis.
// Edges that leave it go to the same targets, whose phis get the copied arguments.
func (c *Copier) Copy(blocks []*Block) {
	for _, b := range blocks {
		clone := c.to.NewBlock()
		clone.Kind, clone.Cold, clone.Unroll, clone.Pos = b.Kind, b.Cold, b.Unroll, b.Pos
		clone.Values = make([]*Value, 0, len(b.Values))
		c.blocks[b.ID] = clone
		for _, v := range b.Values {
			c.values[v.ID] = clone.Append(c.to.CopyValue(v))
		}
	}
	for _, b := range blocks {
		clone := c.blocks[b.ID]
		c.copyIncoming(b, clone)
		for _, v := range clone.Values {
			for i, arg := range v.Args {
				v.Args[i] = c.Value(arg)
			}
		}
		if b.Cond != nil {
			clone.Cond = c.Value(b.Cond)
		}
		for _, v := range b.Results {
			clone.Results = append(clone.Results, c.Value(v))
		}
		for _, s := range b.Succs {
			target := c.Block(s)
			if target == nil {
				target = s
				i := s.PredIndex(b)
				s.Preds = append(s.Preds, clone)
				for _, phi := range s.Phis() {
					phi.Args = append(phi.Args, c.Value(phi.Args[i]))
				}
			}
			clone.Succs = append(clone.Succs, target)
		}
	}
}

func (c *Copier) copyIncoming(b, clone *Block) {
	phis := clone.Phis()
	for i, p := range b.Preds {
		if pred := c.Block(p); pred != nil {
			for _, phi := range phis {
				phi.Args[len(clone.Preds)] = phi.Args[i]
			}
			clone.Preds = append(clone.Preds, pred)
		}
	}
	for _, phi := range phis {
		phi.Args = phi.Args[:len(clone.Preds)]
	}
}
