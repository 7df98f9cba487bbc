package workgroup

import "github.com/kiln/kiln/internal/ir"

// copier copies the blocks of a split kernel into gang loops, and saves values from one such loop for another.
type copier struct {
	*nest
	kernel  *split
	copies  *ir.Copier
	copied  []*ir.Block               // the blocks that were copied last
	rebuilt map[*ir.Value]*ir.Value   // the values that follow from ids, in the current gang loop
	arrays  map[*liveValue]*ir.Access // where each lane of the group keeps a live value
}

func newCopier(n *nest, kernel *split) *copier {
	return &copier{nest: n, kernel: kernel, copies: ir.NewCopier(kernel.Func, n.Func),
		rebuilt: map[*ir.Value]*ir.Value{}, arrays: map[*liveValue]*ir.Access{}}
}

// rematerialise builds a value that follows from ids, for the current gang. Any other value is returned as it is.
func (c *copier) rematerialise(v *ir.Value) *ir.Value {
	switch {
	case v.IsFloating():
		return c.copies.Value(v)
	case v.Block.Func != c.kernel.Func:
		return v
	case c.rebuilt[v] != nil:
	case v.Op == ir.OpGlobalID || v.Op == ir.OpLocalID || v.Op == ir.OpGroupID:
		c.rebuilt[v] = c.id(v.Op, v.Type, int(v.Imm))
	default:
		clone := c.CopyValue(v)
		for i, arg := range clone.Args {
			clone.Args[i] = c.rematerialise(arg)
		}
		c.rebuilt[v] = c.Block.Append(clone)
	}
	return c.rebuilt[v]
}

// copyBlocks copies blocks into the current gang loop. Wherever they reach a suspend point, or return (with nil), it
// calls suspend, and from there goes on in a new block. It returns the block that was current, which is left open.
func (c *copier) copyBlocks(blocks []*ir.Block, suspend func(*suspendPoint)) (before *ir.Block) {
	clear(c.rebuilt)
	c.copies.Forget(c.copied)
	c.copies.Copy(blocks)
	c.copied = blocks
	before, after := c.Block, c.NewBlock()
	for _, b := range blocks {
		clone := c.copies.Block(b)
		for _, v := range clone.Values {
			for i, arg := range v.Args {
				v.Args[i] = c.rematerialise(arg)
			}
		}
		if clone.Cond != nil {
			clone.Cond = c.rematerialise(clone.Cond)
		}
	}
	for _, b := range blocks {
		if b.Kind == ir.Return {
			c.Block = c.copies.Block(b)
			suspend(c.kernel.endsAt[b])
			c.Block.JumpTo(after)
		}
	}
	c.Block = after
	return before
}

// copyRegion is copyBlocks for blocks that are entered only at the first.
func (c *copier) copyRegion(blocks []*ir.Block, suspend func(*suspendPoint)) {
	before := c.copyBlocks(blocks, suspend)
	before.JumpTo(c.copies.Block(blocks[0]))
}

// newArray makes an array in the frame, with an element for each lane of the group.
func (c *copier) newArray(name string, t ir.Type) *ir.Access {
	size := int64(t.Bytes())
	array := &ir.Object{Name: name, Space: ir.Local, Size: size * c.groupLanes(), Align: size}
	return &ir.Access{Align: size, Object: array}
}

// element is the offset of this lane's element in an array that newArray made.
func (c *copier) element(array *ir.Access) *ir.Value {
	return c.with(ir.OpMul, c.as(ir.I64, c.Op(ir.OpAdd, c.Get(c.gangStart), c.laneNumber())), array.Align)
}

func (c *copier) arrayOf(live *liveValue) *ir.Access {
	if c.arrays[live] == nil {
		c.arrays[live] = c.newArray("saved", live.value.Type)
	}
	return c.arrays[live]
}

// save stores a live value's variable in this lane's element of its array. A Bool is kept as an I32's sign.
func (c *copier) save(live *liveValue) {
	x, array := c.Get(live.variable), c.arrayOf(live)
	if x.Type == ir.Bool {
		x = c.Op(ir.OpSelect, x, c.Int(ir.I32, -1), c.Int(ir.I32, 0))
	}
	c.Store(ir.MemOf(x.Type), c.element(array), []*ir.Value{x}, array, 0)
}

// restore is the reverse of save.
func (c *copier) restore(live *liveValue) {
	t, array := live.value.Type, c.arrayOf(live)
	if t == ir.Bool {
		c.Set(live.variable, c.with(ir.OpLtS, c.Load(ir.MemI32, 1, c.element(array), array, 0)[0], 0))
	} else {
		c.Set(live.variable, c.Load(ir.MemOf(t), 1, c.element(array), array, 0)[0])
	}
}
