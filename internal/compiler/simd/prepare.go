package simd

import (
	"math/bits"

	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// prepare rewrites the operations that vector units lack, or do better in another form, while they are still scalar.
func prepare(f *ir.Func, facts *analysis.Facts) {
	alignment := analysis.FindAlignment(f, [3]uint8{})
	unpacked := map[*ir.Value][]*ir.Value{}
	changed := false
	build.Rewrite(f, func(b *ir.Builder, v *ir.Value) {
		b.At = v.Pos
		alignment.SettleGrain(v, facts)
		switch {
		case v.Op == ir.OpFToU:
			v.ReplaceWith(floatToUnsigned(b, v.Type, v.Args[0]))
		case v.Op == ir.OpRsqrt && v.Type == ir.F64:
			v.ReplaceWith(b.Op(ir.OpFDiv, b.Float(ir.F64, 1), b.Op(ir.OpSqrt, v.Args[0])))
		case v.Op == ir.OpAtomic && int(alignment.Of(v.Args[0])) < bits.TrailingZeros(uint(v.Mem.Bytes())):
			v.Args[0] = b.Op(ir.OpAnd, v.Args[0], b.Int(ir.I64, -v.AccessBytes()))
			b.Block.Append(v)
		case v.Op == ir.OpLoad && packedMem(v) != ir.MemNone:
			unpacked[v] = loadPacked(b, v)
			v.ReplaceWith(b.Bool(false))
		case v.Op == ir.OpStore && packedMem(v) != ir.MemNone:
			storePacked(b, v)
		case v.Op == ir.OpExtract && unpacked[v.Args[0]] != nil:
			v.ReplaceWith(unpacked[v.Args[0]][v.Imm])
		default:
			b.Block.Append(v)
			return
		}
		changed = true
	})
	if changed {
		opt.Tidy(f)
	}
}

func floatToUnsigned(b *ir.Builder, t ir.Type, x *ir.Value) *ir.Value {
	half := b.Float(x.Type, float64(t.SignBit()))
	high := b.Op(ir.OpXor, b.Emit(ir.OpFToS, t, b.Op(ir.OpFSub, x, half)), b.Const(t, t.SignBit()))
	return b.Op(ir.OpSelect, b.Op(ir.OpFLe, half, x), high, b.Emit(ir.OpFToS, t, x))
}

// packedMem is the wider form in which several narrow elements can be moved at once, such as a uchar4 in one lane.
func packedMem(access *ir.Value) ir.Mem {
	switch bytes := access.AccessBytes(); {
	case access.Count == 1 || access.Mem.Bytes() >= 4:
	case bytes == 2:
		return ir.MemU16
	case bytes%4 == 0:
		return ir.MemI32
	}
	return ir.MemNone
}

func loadPacked(b *ir.Builder, load *ir.Value) []*ir.Value {
	mem, size := packedMem(load), int64(8*load.Mem.Bytes())
	words := b.Load(mem, int(load.AccessBytes())/mem.Bytes(), load.Args[0], load.Access(), load.Flags)
	elements := make([]*ir.Value, load.Count)
	for i := range elements {
		at := int64(i) * size
		element := b.Op(ir.OpShrU, words[at/32], b.Int(ir.I32, at%32))
		switch {
		case load.Mem == ir.MemS8:
			element = b.Op(ir.OpSExt8, element)
		case load.Mem == ir.MemS16:
			element = b.Op(ir.OpSExt16, element)
		case at%32+size < 32:
			element = b.Op(ir.OpAnd, element, b.Int(ir.I32, 1<<size-1))
		}
		elements[i] = element
	}
	return elements
}

func storePacked(b *ir.Builder, store *ir.Value) {
	size := int64(8 * store.Mem.Bytes())
	var words []*ir.Value
	for i, element := range store.Args[1:] {
		at := int64(i) * size % 32
		if at+size < 32 {
			element = b.Op(ir.OpAnd, element, b.Int(ir.I32, 1<<size-1))
		}
		if at == 0 {
			words = append(words, element)
		} else {
			words[len(words)-1] = b.Op(ir.OpOr, words[len(words)-1], b.Op(ir.OpShl, element, b.Int(ir.I32, at)))
		}
	}
	b.Store(packedMem(store), store.Args[0], words, store.Access(), store.Flags)
}
