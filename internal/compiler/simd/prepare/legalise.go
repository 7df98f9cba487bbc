// Package prepare rewrites a kernel's accesses and arithmetic, while they are still scalar, into forms that widen well.
// Each transform takes a function of ir.StageCore and reports whether it changed it. If so, opt.Tidy must follow.
package prepare

import (
	"math/bits"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// Legalise replaces the operations that vector units lack, or do better in another form.
//
//	before:  r, g, b, a = load uchar4 p[i];  u = ftou x
//	after:   w = load i32 p[i];  r = w & 255;  g = w>>8 & 255;  ...
//	         u = x < 2^31 ? ftos x : ftos(x - 2^31) ^ 2^31
func Legalise(f *ir.Func, facts *analysis.Facts) bool {
	alignment, aligned := analysis.FindAlignment(f, [3]uint8{}), false
	return build.Replace(f, func(b *ir.Builder, v *ir.Value) ([]*ir.Value, bool) {
		alignment.SettleGrain(v, facts)
		switch {
		case v.Op == ir.OpFToU:
			return []*ir.Value{floatToUnsigned(b, v.Type, v.Args[0])}, true
		case v.Op == ir.OpRsqrt && v.Type == ir.F64:
			return []*ir.Value{b.Op(ir.OpFDiv, b.Float(ir.F64, 1), b.Op(ir.OpSqrt, v.Args[0]))}, true
		case v.Op == ir.OpLoad && wordOf(v) != ir.MemNone:
			return loadWords(b, v), true
		case v.Op == ir.OpStore && wordOf(v) != ir.MemNone:
			storeWords(b, v)
			return nil, true
		case v.Op == ir.OpAtomic && int(alignment.Of(v.Args[0])) < bits.TrailingZeros(uint(v.Mem.Bytes())):
			v.Args[0], aligned = b.Op(ir.OpAnd, v.Args[0], b.Int(ir.I64, -v.AccessBytes())), true
		}
		return nil, false
	}) || aligned
}

func floatToUnsigned(b *ir.Builder, t ir.Type, x *ir.Value) *ir.Value {
	half := b.Float(x.Type, float64(t.SignBit()))
	high := b.Op(ir.OpXor, b.Emit(ir.OpFToS, t, b.Op(ir.OpFSub, x, half)), b.Const(t, t.SignBit()))
	return b.Op(ir.OpSelect, b.Op(ir.OpFLe, half, x), high, b.Emit(ir.OpFToS, t, x))
}

// wordOf is the wider form in which an access's bytes or shorts can be moved several at once, or ir.MemNone.
func wordOf(access *ir.Value) ir.Mem {
	switch size := access.AccessBytes(); {
	case access.Count == 1 || access.Mem.Bytes() >= 4:
	case size == 2:
		return ir.MemU16
	case size%4 == 0:
		return ir.MemI32
	}
	return ir.MemNone
}

func loadWords(b *ir.Builder, load *ir.Value) []*ir.Value {
	mem, width := wordOf(load), int64(8*load.Mem.Bytes())
	words := b.Load(mem, int(load.AccessBytes())/mem.Bytes(), load.Args[0], load.Access(), load.Flags)
	elements := make([]*ir.Value, load.Count)
	for i := range elements {
		at := int64(i) * width
		elements[i] = b.Op(ir.OpShrU, words[at/32], b.Int(ir.I32, at%32))
		if at%32+width < 32 || load.Mem == ir.MemS8 || load.Mem == ir.MemS16 {
			elements[i] = build.LowElement(b, load.Mem, elements[i])
		}
	}
	return elements
}

func storeWords(b *ir.Builder, store *ir.Value) {
	width := int64(8 * store.Mem.Bytes())
	var words []*ir.Value
	for i, element := range store.Args[1:] {
		at := int64(i) * width % 32
		if at+width < 32 {
			element = b.Op(ir.OpAnd, element, b.Int(ir.I32, 1<<width-1))
		}
		if at == 0 {
			words = append(words, element)
		} else {
			words[len(words)-1] = b.Op(ir.OpOr, words[len(words)-1], b.Op(ir.OpShl, element, b.Int(ir.I32, at)))
		}
	}
	b.Store(wordOf(store), store.Args[0], words, store.Access(), store.Flags)
}
