package workgroup

import (
	"math/bits"

	"github.com/kiln/kiln/internal/compiler/simd/match"
	"github.com/kiln/kiln/internal/compiler/simd/plan"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// Private arrays. The copies of all a gang's lanes share one object, with the lanes' elements side by side (a structure
// of arrays), so that one index in all lanes is one whole vector. With barriers, each gang of the group has its own.
//
//	before:  a[k]
//	after:   a[k*lanes + lane]

// maxWidenedBytes is the size of the largest array whose bytes or shorts each get 32 bits, and so need no packing.
const maxWidenedBytes = 256

// maxSelected is the most elements among which selections are quicker than a gather or scatter.
const maxSelected = 8

// privateLayout is how the lanes' copies of one private object share memory.
type privateLayout struct {
	unit      int64 // the size of the largest element that is accessed: the lanes alternate in units of this size
	smallest  int64 // the size of the smallest
	scale     int64 // how many times its own size each element takes
	unaligned bool  // an access may span two units, so the copies must lie one after another instead
	copyBytes int64 // the size of one copy, with a spare place at its end for the accesses that fail their check
	access    *ir.Access
	// selected has the accesses that visit every element and select one, which beats a gather in a small array.
	selected map[*ir.Access]bool
}

type privateLayouts map[*ir.Object]*privateLayout

func spareOffset(object *ir.Object) int64 { return (object.Size + 7) &^ 7 }

// planPrivate chooses a layout for each private object of a kernel.
func planPrivate(k *plan.Kernel, p *plan.Plan) privateLayouts {
	var alignment analysis.Alignment
	f, layouts := k.Func, privateLayouts{}
	for v := range ir.Values(f.Blocks) {
		if !v.IsAccess() || v.Access().Object.Space != ir.Private {
			continue
		}
		if alignment == nil {
			alignment = analysis.FindAlignment(f, [3]uint8{})
		}
		object, size := v.Access().Object, int64(v.Mem.Bytes())
		if layouts[object] == nil {
			layouts[object] = &privateLayout{smallest: size, scale: 1, selected: map[*ir.Access]bool{}}
		}
		l := layouts[object]
		l.unit, l.smallest = max(l.unit, size), min(l.smallest, size)
		if v.MayStraddle() {
			l.smallest = min(l.smallest, v.Grain())
		}
		l.copyBytes = max(l.copyBytes, spareOffset(object)+(v.AccessBytes()+7)&^7)
		if k.Enabled(SelectPrivate) && !p.IsScalar() && !p.ScalarLanes && v.Op != ir.OpAtomic && !v.Block.Cold &&
			!k.IsUniform(v.Args[0]) && object.Size <= maxSelected*v.AccessBytes() && object.Size%v.AccessBytes() == 0 &&
			bits.OnesCount64(uint64(v.AccessBytes())) == 1 &&
			int(alignment.Of(v.Args[0])) >= bits.TrailingZeros64(uint64(v.AccessBytes())) {
			own := *v.Access() // Its copies will share this.
			v.Aux, l.selected[&own] = &own, true
		}
		l.unaligned = l.unaligned || int(alignment.Of(v.Args[0])) < bits.TrailingZeros64(uint64(size))
	}
	for object, l := range layouts {
		l.unaligned = l.unaligned || p.ScalarLanes
		if l.unit < 4 && l.smallest == l.unit && !l.unaligned && object.Size <= maxWidenedBytes {
			l.scale = 4 / l.unit
			l.unit, l.copyBytes = 4, l.copyBytes*l.scale
		}
	}
	return layouts
}

// rewrite turns each access to a private object into accesses to its shared form.
func (layouts privateLayouts) rewrite(n *nest) {
	if len(layouts) == 0 {
		return
	}
	lanes := int64(n.gang.Lanes())
	if n.plan.Barriers {
		lanes = n.groupLanes()
	}
	for object, l := range layouts {
		l.access = &ir.Access{Align: 1, Object: &ir.Object{Name: object.Name, Space: ir.Private, Size: l.copyBytes * lanes}}
	}
	build.Replace(n.Func, func(b *ir.Builder, v *ir.Value) ([]*ir.Value, bool) {
		if !v.IsAccess() || layouts[v.Access().Object] == nil {
			return nil, false
		}
		n.Builder = b
		return layouts[v.Access().Object].rewrite(n, v), true
	})
}

// rewrite builds one access for each element of v, and returns what they read.
func (l *privateLayout) rewrite(n *nest, v *ir.Value) (results []*ir.Value) {
	mem, offset := v.Mem, n.as(ir.I32, v.Args[0])
	if l.scale > 1 {
		mem = ir.MemI32
	}
	if v.IsChecked() {
		offset = l.check(n, v, mem, offset)
	}
	if l.selected[v.Access()] && !l.unaligned && int64(mem.Bytes()) == l.unit && l.unit >= 4 {
		return l.selectElement(n, v, mem, offset)
	}
	for i := range int(max(v.Count, 1)) {
		switch at := l.place(n, n.with(ir.OpAdd, offset, int64(i*v.Mem.Bytes())), mem); v.Op {
		case ir.OpStore:
			n.Store(mem, at, v.Args[1+i:2+i], l.access, 0)
		case ir.OpLoad:
			results = append(results, n.Load(mem, 1, at, l.access, 0)[0])
			if mem != v.Mem {
				results[i] = build.LowElement(n.Builder, v.Mem, results[i])
			}
		default:
			results = append(results, n.Block.Append(n.CopyValue(v)))
			results[i].Args[0], results[i].Aux, results[i].Flags = at, l.access, 0
		}
	}
	return results
}

// selectElement builds an access as one to each element of the array. The spare place is none of them, so a lane that
// has failed its check reads zero and writes nothing.
//
//	before:  x = a[k]
//	after:   x = k == 0 ? a[0] : k == 1 ? a[1] : 0
func (l *privateLayout) selectElement(n *nest, v *ir.Value, mem ir.Mem, offset *ir.Value) (results []*ir.Value) {
	for i := range int64(v.Count) {
		chosen := n.Const(mem.Type(), 0)
		for start := int64(0); start < v.Access().Object.Size; start += v.AccessBytes() {
			at, isIt := l.place(n, n.Int(ir.I32, start+i*int64(v.Mem.Bytes())), mem), n.with(ir.OpEq, offset, start)
			if old := n.Load(mem, 1, at, l.access, 0)[0]; v.Op == ir.OpStore {
				n.Store(mem, at, []*ir.Value{n.Op(ir.OpSelect, isIt, v.Args[1+i], old)}, l.access, 0)
			} else {
				chosen = n.Op(ir.OpSelect, isIt, old, chosen)
			}
		}
		if v.Op == ir.OpLoad {
			results = append(results, build.LowElement(n.Builder, v.Mem, chosen))
		}
	}
	return results
}

// check builds v's bounds check, which the layout would defeat, and returns the offset to use. Where the check fails,
// that is the spare place, which is zeroed if v reads it.
func (l *privateLayout) check(n *nest, v *ir.Value, mem ir.Mem, offset *ir.Value) *ir.Value {
	object := v.Access().Object
	limit := max(object.Size-v.AccessBytes()+1, 0)
	outside := n.Op(ir.OpLeU, n.Int(ir.I64, limit), v.Args[0])
	if index, unit, constant := match.ScaledIndex(v.Args[0]); index != nil && 0 <= constant && constant < unit {
		outside = n.Op(ir.OpLeU, n.Int(ir.I32, (max(limit-constant, 0)+unit-1)/unit), index.Args[0]) // in half the registers
	}
	spare, chosen := n.Int(ir.I32, spareOffset(object)), n.NewVar("", ir.I32)
	failed, rest := n.NewBlock(), n.NewBlock()
	n.Set(chosen, offset)
	failed.Cold, rest.Cold = true, n.Block.Cold
	n.Block.BranchTo(outside, failed, rest)
	n.Block = failed
	n.Emit(ir.OpFault, ir.Void, n.Bool(true), v.Args[0]).Aux = v.Access().Site
	for i := 0; i < int(max(v.Count, 1)) && (v.Op != ir.OpStore || v.MayStraddle()); i++ {
		x := n.Const(mem.Type(), 0)
		if v.Op == ir.OpStore {
			x = v.Args[1+i]
		}
		n.Store(mem, l.place(n, n.with(ir.OpAdd, spare, int64(i*v.Mem.Bytes())), mem), []*ir.Value{x}, l.access, 0)
	}
	if v.MayStraddle() {
		l.copyInside(n, v, mem)
	}
	n.Set(chosen, spare)
	failed.JumpTo(rest)
	n.Block = rest
	return n.Get(chosen)
}

// copyInside copies the grains of a failed access that do lie in its object: for a load to the spare place, and for a
// store from there. Elements are kept in the form mem.
func (l *privateLayout) copyInside(n *nest, v *ir.Value, mem ir.Mem) {
	object, grain := v.Access().Object, v.Grain()
	if grain < int64(v.Mem.Bytes()) {
		mem = [...]ir.Mem{1: ir.MemU8, 2: ir.MemU16}[grain]
	}
	for at := int64(0); at < v.AccessBytes(); at += grain {
		offset, spare := n.with(ir.OpAdd, v.Args[0], at), n.Int(ir.I32, spareOffset(object)+at)
		inside := n.with(ir.OpLtU, offset, max(object.Size-grain+1, 0))
		to, from := l.place(n, spare, mem), l.place(n, n.Op(ir.OpSelect, inside, n.as(ir.I32, offset), spare), mem)
		if v.Op == ir.OpStore {
			to, from = from, to
		}
		n.Store(mem, to, n.Load(mem, 1, from, l.access, 0), l.access, 0)
	}
}

// place is where this lane's copy keeps an element in the form mem, for an I32 offset in the original object.
func (l *privateLayout) place(n *nest, offset *ir.Value, mem ir.Mem) *ir.Value {
	lanes := int64(n.gang.Lanes())
	offset = n.with(ir.OpMul, offset, l.scale)
	switch {
	case l.unaligned:
		offset = n.Op(ir.OpAdd, n.with(ir.OpMul, n.laneNumber(), l.copyBytes), offset)
	case int64(mem.Bytes()) == l.unit:
		offset = n.Op(ir.OpAdd, n.with(ir.OpMul, offset, lanes), n.with(ir.OpMul, n.laneNumber(), l.unit))
	default:
		inUnit := n.with(ir.OpAnd, offset, l.unit-1)
		offset = n.Op(ir.OpAdd, n.with(ir.OpMul, n.Op(ir.OpSub, offset, inUnit), lanes), inUnit)
		offset = n.Op(ir.OpAdd, offset, n.with(ir.OpMul, n.laneNumber(), l.unit))
	}
	offset = n.as(ir.I64, offset)
	if n.plan.Barriers {
		return n.Op(ir.OpAdd, n.with(ir.OpMul, n.as(ir.I64, n.Get(n.gangStart)), l.copyBytes), offset)
	}
	return offset
}
