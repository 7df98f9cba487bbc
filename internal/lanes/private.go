package lanes

import (
	"math/bits"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lower"
	"github.com/kiln/kiln/internal/opt"
)

// privateLayout is how the work-items' copies of a private object share memory. Where every access is aligned they
// are interleaved, grain by grain, so that one index in all lanes is one whole vector.
type privateLayout struct {
	grain     int64 // the largest element; 0 once the copies must lie one after another
	unaligned bool
	stride    int64 // the bytes of one copy, with a spare place that takes the accesses which fail their check
	access    *ir.Access
}

// planPrivate chooses the layouts. It needs the whole of each offset, so it comes before the kernel is taken apart.
func (g *grouper) planPrivate() map[*ir.Object]*privateLayout {
	alignment := opt.FindAlignment(g.kernel, [3]uint8{})
	layouts := map[*ir.Object]*privateLayout{}
	for _, b := range g.kernel.Blocks {
		for _, v := range b.Values {
			if lower.IsAccess(v) && v.Access().Object.Space == ir.Private {
				object, size := v.Access().Object, int64(v.Mem.Bytes())
				if layouts[object] == nil {
					layouts[object] = &privateLayout{}
				}
				layout := layouts[object]
				layout.grain = max(layout.grain, size)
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
		layout.access = &ir.Access{Align: 1, Object: &ir.Object{Name: object.Name, Space: ir.Local, Size: layout.stride * lanes}}
	}
	loaded := map[*ir.Value][]*ir.Value{}
	lower.Rewrite(g.Func, func(b *ir.Builder, v *ir.Value) {
		switch g.Builder, b.At = b, v.Pos; {
		case lower.IsAccess(v) && layouts[v.Access().Object] != nil:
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
	object, size := v.Access().Object, int64(v.Mem.Bytes())
	offset, outside := g.as(ir.I32, v.Args[0]), g.Bool(false)
	if v.Flags&ir.Checked != 0 {
		outside = g.Op(ir.OpLeU, g.Int(ir.I64, max(object.Size-v.AccessBytes()+1, 0)), v.Args[0])
		g.Emit(ir.OpFault, ir.Void, outside, v.Args[0]).Aux = v.Access().Site
		offset = g.Op(ir.OpSelect, outside, g.Int(ir.I32, spareOffset(object)), offset)
	}
	var results []*ir.Value
	for i := range int(max(v.Count, 1)) {
		place := g.privatePlace(g.Op(ir.OpAdd, offset, g.Int(ir.I32, int64(i)*size)), size, layout)
		var result *ir.Value
		switch v.Op {
		case ir.OpStore:
			g.Store(v.Mem, place, v.Args[1+i:2+i], layout.access, 0)
			continue
		case ir.OpLoad:
			result = g.Load(v.Mem, 1, place, layout.access, 0)[0]
		default:
			result = g.Block.Append(g.CopyValue(v))
			result.Args[0], result.Aux, result.Flags = place, layout.access, 0
		}
		results = append(results, g.Op(ir.OpSelect, outside, g.Const(result.Type, 0), result))
	}
	return results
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
