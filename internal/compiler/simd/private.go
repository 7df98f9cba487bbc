package simd

import (
	"math/bits"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// maxSpread is the size of the largest private array whose narrow elements each get 32 bits.
const maxSpread = 256

// privateLayout is how the work-items' copies of a private object share memory. Where every access is aligned they
// are interleaved, grain by grain, so that one index in all lanes is one whole vector.
type privateLayout struct {
	grain     int64 // the largest element
	least     int64 // the smallest
	spread    int64 // how many times its own size each element takes, so that narrow ones fill a lane and need no packing
	unaligned bool
	stride    int64 // the bytes of one copy, with a spare place that takes the accesses which fail their check
	access    *ir.Access
}

// planPrivate chooses the layouts. It needs the whole of each offset, so it comes before the kernel is taken apart.
func (g *grouper) planPrivate() map[*ir.Object]*privateLayout {
	alignment := analysis.FindAlignment(g.kernel, [3]uint8{})
	layouts := map[*ir.Object]*privateLayout{}
	for _, b := range g.kernel.Blocks {
		for _, v := range b.Values {
			if v.IsAccess() && v.Access().Object.Space == ir.Private {
				object, size := v.Access().Object, int64(v.Mem.Bytes())
				if layouts[object] == nil {
					layouts[object] = &privateLayout{least: size, spread: 1}
				}
				layout := layouts[object]
				layout.grain, layout.least = max(layout.grain, size), min(layout.least, size)
				if v.MayStraddle() {
					layout.least = min(layout.least, v.Grain())
				}
				layout.stride = max(layout.stride, spareOffset(object)+(v.AccessBytes()+7)&^7)
				layout.unaligned = layout.unaligned || int(alignment.Of(v.Args[0])) < bits.TrailingZeros64(uint64(size))
			}
		}
	}
	return layouts
}

// layOutPrivate turns accesses to private objects into accesses to memory that the group shares.
func (g *grouper) layOutPrivate(layouts map[*ir.Object]*privateLayout) {
	if len(layouts) == 0 {
		return
	}
	lanes := int64(g.batch.Lanes())
	if g.barriers {
		lanes = g.groupLanes()
	}
	for object, layout := range layouts {
		if layout.grain < 4 && layout.least == layout.grain && !layout.unaligned && object.Size <= maxSpread {
			layout.spread, layout.grain = 4/layout.grain, 4
			layout.stride *= layout.spread
		}
		layout.access = &ir.Access{Align: 1, Object: &ir.Object{Name: object.Name, Space: ir.Local, Size: layout.stride * lanes}}
		g.program.privates = append(g.program.privates, layout.access.Object)
	}
	loaded := map[*ir.Value][]*ir.Value{}
	build.Rewrite(g.Func, func(b *ir.Builder, v *ir.Value) {
		switch g.Builder, b.At = b, v.Pos; {
		case v.IsAccess() && layouts[v.Access().Object] != nil:
			loaded[v] = g.accessPrivate(v, layouts[v.Access().Object])
			if v.Op == ir.OpAtomic {
				v.ReplaceWith(loaded[v][0])
			}
		case v.Op == ir.OpExtract && loaded[v.Args[0]] != nil:
			v.ReplaceWith(loaded[v.Args[0]][v.Imm])
		default:
			b.Block.Append(v)
		}
	})
}

func spareOffset(object *ir.Object) int64 { return (object.Size + 7) &^ 7 }

// accessPrivate builds one access for each element of v, and returns what they read.
func (g *grouper) accessPrivate(v *ir.Value, layout *privateLayout) []*ir.Value {
	object, mem, offset := v.Access().Object, v.Mem, g.as(ir.I32, v.Args[0])
	if layout.spread > 1 {
		mem = ir.MemI32
	}
	place := func(offset *ir.Value, i int) *ir.Value {
		offset = g.Op(ir.OpAdd, offset, g.Int(ir.I32, int64(i*v.Mem.Bytes())))
		return g.privatePlace(g.Op(ir.OpMul, offset, g.Int(ir.I32, layout.spread)), int64(mem.Bytes()), layout)
	}
	count := int(max(v.Count, 1))
	if isChecked(v) {
		outside, spare := g.Op(ir.OpLeU, g.Int(ir.I64, max(object.Size-v.AccessBytes()+1, 0)), v.Args[0]), g.Int(ir.I32, spareOffset(object))
		chosen, failed, rest := g.NewVar("", ir.I32), g.NewBlock(), g.NewBlock()
		g.Set(chosen, offset)
		failed.Cold, rest.Cold = true, g.Block.Cold
		g.Block.BranchTo(outside, failed, rest)
		g.Block = failed
		g.Emit(ir.OpFault, ir.Void, g.Bool(true), v.Args[0]).Aux = v.Access().Site
		for i := 0; i < count && v.Op != ir.OpStore; i++ {
			g.Store(mem, place(spare, i), []*ir.Value{g.Const(mem.Type(), 0)}, layout.access, 0)
		}
		if v.MayStraddle() {
			for i, x := range v.Args[1:] {
				g.Store(mem, place(spare, i), []*ir.Value{x}, layout.access, 0)
			}
			g.copyInside(v, mem, layout)
		}
		g.Set(chosen, spare)
		failed.JumpTo(rest)
		g.Block = rest
		offset = g.Get(chosen)
	}
	var results []*ir.Value
	for i := range count {
		switch at := place(offset, i); v.Op {
		case ir.OpStore:
			g.Store(mem, at, v.Args[1+i:2+i], layout.access, 0)
		case ir.OpLoad:
			results = append(results, g.narrowedTo(v.Mem, mem, g.Load(mem, 1, at, layout.access, 0)[0]))
		default:
			results = append(results, g.Block.Append(g.CopyValue(v)))
			results[i].Args[0], results[i].Aux, results[i].Flags = at, layout.access, 0
		}
	}
	return results
}

// copyInside copies the grains of a failed access that lie inside its object: for a load to the spare place, and for a
// store from there. Elements are kept as mem.
func (g *grouper) copyInside(v *ir.Value, mem ir.Mem, layout *privateLayout) {
	object, grain := v.Access().Object, v.Grain()
	if grain < int64(v.Mem.Bytes()) {
		mem = [...]ir.Mem{1: ir.MemU8, 2: ir.MemU16}[grain]
	}
	place := func(offset *ir.Value) *ir.Value {
		return g.privatePlace(g.Op(ir.OpMul, offset, g.Int(ir.I32, layout.spread)), int64(mem.Bytes()), layout)
	}
	for at := int64(0); at < v.AccessBytes(); at += grain {
		offset, spare := g.Op(ir.OpAdd, v.Args[0], g.Int(ir.I64, at)), g.Int(ir.I32, spareOffset(object)+at)
		inside := g.Op(ir.OpLtU, offset, g.Int(ir.I64, max(object.Size-grain+1, 0)))
		to, from := place(spare), place(g.Op(ir.OpSelect, inside, g.as(ir.I32, offset), spare))
		if v.Op == ir.OpStore {
			to, from = from, to
		}
		g.Store(mem, to, g.Load(mem, 1, from, layout.access, 0), layout.access, 0)
	}
}

// narrowedTo turns what a load of form read gave into what one of form wanted would have.
func (g *grouper) narrowedTo(wanted, read ir.Mem, x *ir.Value) *ir.Value {
	switch wanted {
	case read:
		return x
	case ir.MemS8:
		return g.Op(ir.OpSExt8, x)
	case ir.MemS16:
		return g.Op(ir.OpSExt16, x)
	}
	return g.Op(ir.OpAnd, x, g.Int(ir.I32, 1<<(8*wanted.Bytes())-1))
}

// privatePlace is where this lane's copy has the element of this size at an I32 offset.
func (g *grouper) privatePlace(offset *ir.Value, size int64, layout *privateLayout) *ir.Value {
	lanes := int64(g.batch.Lanes())
	times := func(x *ir.Value, n int64) *ir.Value { return g.Op(ir.OpMul, x, g.Int(x.Type, n)) }
	var inBatch *ir.Value
	switch {
	case layout.unaligned:
		inBatch = g.Op(ir.OpAdd, times(g.laneNumber(), layout.stride), offset)
	case size == layout.grain:
		inBatch = g.Op(ir.OpAdd, times(offset, lanes), times(g.laneNumber(), layout.grain))
	default:
		within := g.Op(ir.OpAnd, offset, g.Int(ir.I32, layout.grain-1))
		inBatch = g.Op(ir.OpAdd, g.Op(ir.OpAdd, times(g.Op(ir.OpSub, offset, within), lanes), within),
			times(g.laneNumber(), layout.grain))
	}
	place := g.as(ir.I64, inBatch)
	if g.barriers {
		place = g.Op(ir.OpAdd, times(g.as(ir.I64, g.Get(g.batchStart)), layout.stride), place)
	}
	return place
}
