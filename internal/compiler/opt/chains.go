package opt

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
)

// minChainDepth is the depth of computation in a block from which its latency is worth shortening.
const minChainDepth = 16

// shortenChains regroups integer sums, and runs of AND, OR or XOR, so that what is ready last joins last. That takes
// operations off the critical path of a hash or a cipher, and brings together what a loop does not change.
//
//	a += f(b) + w + k;
//	=>
//	a = (a + (w + k)) + f(b);
func shortenChains(u *pass.Unit) (changed bool) {
	f := u.Func
	c := chains{depth: make([]int, f.NumValues()), uses: make([]int, f.NumValues()), user: make([]ir.Op, f.NumValues()),
		moved: make([]bool, f.NumValues())}
	f.EachUse(func(v *ir.Value, _ *ir.Block) { c.uses[v.ID]++ })
	for _, b := range f.Blocks {
		if len(b.Values) < minChainDepth || !ir.Contains([]*ir.Block{b}, ir.OpXor) {
			continue
		}
		for _, v := range b.Values {
			for _, arg := range v.Args {
				if arg.Block == b && v.Op != ir.OpPhi {
					c.user[arg.ID] = v.Op
				}
			}
		}
		for _, v := range b.Values {
			c.measure(v)
			if isAssociative(v) && !c.isInner(v, b) && c.depth[v.ID] >= minChainDepth {
				changed = c.regroup(v) || changed
			}
		}
		// Simplify puts each of these just before its user, which is after all its operands.
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return c.moved[v.ID] })
	}
	return changed
}

// chains has tables by the values' IDs.
type chains struct {
	depth []int // the operations on the longest path to it from the start of its block
	uses  []int
	user  []ir.Op // of a use in its own block
	moved []bool
}

func isAssociative(v *ir.Value) bool {
	return v.Type.IsInt() && (v.Op == ir.OpAdd || v.Op == ir.OpXor || v.Op == ir.OpAnd || v.Op == ir.OpOr)
}

// isInner reports whether v is only a step on the way to a longer run of its operation in b.
func (c *chains) isInner(v *ir.Value, b *ir.Block) bool {
	return v.Block == b && c.uses[v.ID] == 1 && c.user[v.ID] == v.Op
}

func (c *chains) depthIn(b *ir.Block, v *ir.Value) int {
	if v.Block != b {
		return 0
	}
	return c.depth[v.ID]
}

func (c *chains) measure(v *ir.Value) {
	const loadLatency = 4
	c.depth[v.ID] = 1
	for i := 0; i < len(v.Args) && v.Op != ir.OpPhi; i++ {
		c.depth[v.ID] = max(c.depth[v.ID], c.depthIn(v.Block, v.Args[i])+1)
	}
	if v.Op == ir.OpLoad {
		c.depth[v.ID] += loadLatency
	}
}

// regroup joins the two operands that are ready first, again and again, if that makes the root ready sooner. It reuses
// the run's own values.
func (c *chains) regroup(root *ir.Value) bool {
	var steps, operands []*ir.Value
	for work := []*ir.Value{root}; len(work) > 0; work = work[1:] {
		if v := work[0]; v == root || v.Op == root.Op && c.isInner(v, root.Block) {
			steps, work = append(steps, v), append(work, v.Args...)
		} else {
			operands = append(operands, v)
		}
	}
	const maxOperands = 16
	if len(operands) < 3 || len(operands) > maxOperands {
		return false
	}
	depths := lists.Map(operands, func(v *ir.Value) int { return c.depthIn(root.Block, v) })
	for len(depths) > 1 {
		slices.Sort(depths)
		depths = depths[1:]
		depths[0]++
	}
	if depths[0] >= c.depth[root.ID] {
		return false
	}
	for _, step := range slices.Backward(steps) {
		slices.SortStableFunc(operands, func(x, y *ir.Value) int {
			return c.depthIn(root.Block, x) - c.depthIn(root.Block, y)
		})
		step.SetArgs(operands[:2]...)
		c.measure(step)
		c.moved[step.ID] = step != root
		operands = operands[1:]
		operands[0] = step
	}
	return true
}
