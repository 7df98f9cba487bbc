package ir

import (
	"fmt"
	"slices"
)

// Verify returns the first of the IR's rules that f breaks, or nil. It does not change f.
func Verify(f *Func) error {
	if len(f.Blocks) == 0 {
		return nil
	}
	c := &verifier{f: f, blocks: make([]*Block, f.NumBlocks()), places: make([]place, f.NumValues())}
	for _, step := range []func(*Block) error{c.index, c.edges, c.uses, c.forms} {
		for _, b := range f.Blocks {
			if err := step(b); err != nil {
				return fmt.Errorf("invalid IR in %s, %v: %w", f.Name, b, err)
			}
		}
	}
	return nil
}

// verifier takes the blocks through several steps, each of which relies on those before.
type verifier struct {
	f          *Func
	blocks     []*Block // by ID
	places     []place  // by ID
	edgeCounts map[[2]*Block]int
	dominators *DomTree
	reachable  []bool
}

type place struct {
	value *Value
	index int // in its block
}

func (c *verifier) index(b *Block) error {
	if b.Func != c.f || b.ID < 0 || int(b.ID) >= len(c.blocks) || c.blocks[b.ID] != nil {
		return fmt.Errorf("the block is another function's, or its ID is not its own")
	}
	c.blocks[b.ID] = b
	for i, v := range b.Values {
		switch {
		case v.ID < 0 || int(v.ID) >= len(c.places) || c.places[v.ID].value != nil:
			return fmt.Errorf("%s: the value is listed twice, or its ID is not its own", v.Describe())
		case v.Block != b:
			return fmt.Errorf("%s: its Block is %v", v.Describe(), v.Block)
		case v.IsFloating():
			return fmt.Errorf("%v is in a block", v)
		}
		c.places[v.ID] = place{v, i}
	}
	if c.edgeCounts == nil {
		c.edgeCounts = map[[2]*Block]int{}
	}
	for _, p := range b.Preds {
		c.edgeCounts[[2]*Block{p, b}]++
	}
	return nil
}

func (c *verifier) hasBlock(b *Block) bool {
	return b != nil && uint(b.ID) < uint(len(c.blocks)) && c.blocks[b.ID] == b
}

func (c *verifier) edges(b *Block) error {
	switch {
	case b.Kind == Open:
		return fmt.Errorf("the block has no end")
	case len(b.Succs) != [...]int{Jump: 1, Branch: 2, Return: 0}[b.Kind] || b.Kind == Branch && b.Succs[0] == b.Succs[1]:
		return fmt.Errorf("successors %v do not fit the block's end", b.Succs)
	case (b.Cond != nil) != (b.Kind == Branch) || len(b.Results) > 0 && b.Kind != Return:
		return fmt.Errorf("the condition or results do not fit the block's end")
	case b == c.f.Entry() && len(b.Preds) > 0:
		return fmt.Errorf("the entry has a predecessor")
	}
	for _, s := range b.Succs {
		if !c.hasBlock(s) || c.edgeCounts[[2]*Block{b, s}] != 1 {
			return fmt.Errorf("successor %v is not in the function, or does not list this block once", s)
		}
	}
	for _, p := range b.Preds {
		if !c.hasBlock(p) || !slices.Contains(p.Succs, b) {
			return fmt.Errorf("predecessor %v is not in the function, or does not lead here", p)
		}
	}
	return nil
}

func (c *verifier) uses(b *Block) error {
	if c.dominators == nil {
		c.dominators, c.reachable = Dominators(c.f), make([]bool, len(c.blocks))
		for _, reached := range c.dominators.Order {
			c.reachable[reached.ID] = true
		}
	}
	pastPhis := false
	for i, v := range b.Values {
		if v.Op == OpPhi && (pastPhis || len(v.Args) != len(b.Preds)) {
			return fmt.Errorf("%s: a phi comes first in its block, with an argument for each of %v", v.Describe(), b.Preds)
		}
		pastPhis = pastPhis || v.Op != OpPhi && v.Op != OpCopy
		for k, arg := range v.Args {
			at, before := b, i
			if v.Op == OpPhi {
				at, before = b.Preds[k], len(b.Preds[k].Values)
			}
			if v.Op == OpCopy && arg != nil {
				continue // what matters is that the replacement reaches each use
			}
			if err := c.available(arg, at, before); err != nil {
				return fmt.Errorf("%s: %w", v.Describe(), err)
			}
		}
	}
	ends := b.Results
	if b.Cond != nil {
		ends = []*Value{b.Cond}
	}
	for _, v := range ends {
		if err := c.available(v, b, len(b.Values)); err != nil {
			return fmt.Errorf("at the end: %w", err)
		}
	}
	return nil
}

// available checks that v has been computed on every path to Values[before] of block at.
func (c *verifier) available(v *Value, at *Block, before int) error {
	for steps := 0; v != nil && v.Op == OpCopy && len(v.Args) == 1; steps++ {
		v = v.Args[0]
		if steps > len(c.places) {
			return fmt.Errorf("%v is a copy of itself", v)
		}
	}
	switch {
	case v == nil:
		return fmt.Errorf("an argument is nil")
	case v.IsFloating():
		return c.floating(v)
	case uint(v.ID) >= uint(len(c.places)) || c.places[v.ID].value != v:
		return fmt.Errorf("%s is in none of the function's blocks", v.Describe())
	case !c.reachable[at.ID]:
		return nil
	case !c.reachable[v.Block.ID] || !c.dominators.Dominates(v.Block, at) ||
		v.Block == at && c.places[v.ID].index >= before:
		return fmt.Errorf("%v, in %v, does not dominate this use", v, v.Block)
	}
	return nil
}

func (c *verifier) floating(v *Value) error {
	if c.f.consts[constKey{v.Imm, uint64(v.Op) | uint64(v.Type)<<8 | uint64(v.Lanes)<<16}] != v {
		return fmt.Errorf("%v is not one of this function's constants", v)
	}
	if problem := c.stageProblem(v); problem != "" {
		return fmt.Errorf("%v: %s", v, problem)
	}
	if v.Type == Void || v.Type == Tuple || v.Type == Ptr && v.Imm != 0 {
		return fmt.Errorf("no constant can be %v", v)
	}
	return nil
}

func (c *verifier) stageProblem(v *Value) string {
	switch stage := c.f.Stage; {
	case !v.Op.Info().Stages.Has(stage):
		return "the operation is not allowed in stage " + stage.String()
	case (v.Type == Ptr || v.Mem == MemPtr) && stage != StageFront:
		return "pointers are allowed only in stage front"
	case v.Lanes != 0 && stage != StageMachine:
		return "lanes are allowed only in stage machine"
	case v.Lanes&(v.Lanes-1) != 0:
		return "the number of lanes is not a power of two"
	}
	return ""
}

func (c *verifier) forms(b *Block) error {
	for _, v := range b.Values {
		problem := c.stageProblem(v)
		if want := v.Op.Info().Args; problem == "" && want >= 0 && len(v.Args) != want {
			problem = fmt.Sprintf("the operation takes %d arguments", want)
		}
		if problem == "" {
			problem = formProblem(c.f, v)
		}
		if problem != "" {
			return fmt.Errorf("%s: %s", v.Describe(), problem)
		}
	}
	if b.Cond != nil && formOf(b.Cond) != scalar(Bool) {
		return fmt.Errorf("the condition %v is not a scalar bool", b.Cond)
	}
	if b.Kind == Return && c.f.Stage == StageFront && !haveTypes(b.Results, c.f.Results) &&
		!Contains([]*Block{b}, OpReturn) {
		return fmt.Errorf("it returns %v, but the function's results are %v", b.Results, c.f.Results)
	}
	return nil
}

func haveTypes(values []*Value, types []Type) bool {
	return slices.EqualFunc(values, types, func(v *Value, t Type) bool { return v.Type == t })
}
