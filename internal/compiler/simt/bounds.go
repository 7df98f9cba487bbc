package simt

// Offsets are 64 bits wide, and a GPU's arithmetic 32. So accesses are checked and addressed by a 32-bit index wherever
// that comes to the same.

import (
	"math"
	"math/bits"

	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// maxOffsetDepth is how many sums deep an offset is taken apart.
const maxOffsetDepth = 4

// bounds builds the tests of a function's accesses.
type bounds struct {
	*lowering
	alignment analysis.Alignment
	ranges    map[*ir.Value]analysis.Interval // of each access's offset, without its constant
}

func (l *lowering) newBounds() bounds {
	ranges := map[*ir.Value]analysis.Interval{}
	analysis.WalkRanges(l.Func, l.Loops(), l.Facts, func(r *analysis.Ranges, v *ir.Value) {
		if v.IsAccess() {
			varying, _ := SplitConstant(v.Args[0], ir.OpAdd, 0)
			ranges[v] = r.At(varying)
		}
	})
	return bounds{l, analysis.FindAlignment(l.Func, [3]uint8{}), ranges}
}

// narrowed gives an offset that scales one 32-bit index, and that is the access's own wherever either is inside the
// object. Failing that, it gives the access's own.
func (e bounds) narrowed(b *ir.Builder, access *ir.Value) *ir.Value {
	offset := access.Args[0]
	varying, displacement := SplitConstant(offset, ir.OpAdd, 0)
	unscaled, stride := SplitConstant(varying, ir.OpMul, 1)
	size, known := e.Facts.Size(access.Access().Object)
	if known && unscaled.IsExtension() && 0 <= displacement && displacement < stride && size/stride < 1<<30 {
		// An index that wraps is far outside either way, so a[i] and a[i+1] can share their base.
		if x, c := unscaled.Args[0].SplitOffset(); c != 0 && stride < ir.MaxOffset && !access.MayStraddle() {
			return scaled(b, x, stride, displacement+c*stride)
		}
	}
	scale := evidentScale(varying, maxOffsetDepth)
	// Indices that are 2^32 apart must not be taken for each other.
	reach, wrap := size+max(displacement, -displacement), scale<<32
	if !known || reach >= wrap/4 || unscaled.Op != ir.OpAdd && unscaled.Op != ir.OpSub ||
		access.IsChecked() && !e.ranges[access].Within(analysis.Interval{Lo: reach - wrap, Hi: wrap - reach - MaxAlign*8}) {
		return offset
	}
	return scaled(b, divided(b, varying, scale), scale, displacement)
}

func scaled(b *ir.Builder, index *ir.Value, scale, displacement int64) *ir.Value {
	return build.ArithImm(b, ir.OpAdd, build.ArithImm(b, ir.OpMul, b.Emit(ir.OpSExt, ir.I64, index), scale), displacement)
}

// evidentScale is a power of two that divides each term of a sum.
func evidentScale(v *ir.Value, depth int) int64 {
	if _, factor, ok := v.WithConst(ir.OpMul); ok {
		return 1 << min(bits.TrailingZeros64(uint64(factor)), 4)
	}
	if depth > 0 && (v.Op == ir.OpAdd || v.Op == ir.OpSub) {
		return min(evidentScale(v.Args[0], depth-1), evidentScale(v.Args[1], depth-1))
	}
	return 1
}

// divided builds the low half of v over its evidentScale.
func divided(b *ir.Builder, v *ir.Value, scale int64) *ir.Value {
	if scale == 1 {
		return build.Resize(b, ir.I32, v)
	}
	if x, factor, ok := v.WithConst(ir.OpMul); ok {
		return build.ArithImm(b, ir.OpMul, build.Resize(b, ir.I32, x), factor/scale)
	}
	return b.Op(v.Op, divided(b, v.Args[0], scale), divided(b, v.Args[1], scale))
}

// indexing is the places where an access lies inside its object: first + step*position, for positions up to last.
type indexing struct {
	position          *ir.Value // an I32, compared without sign
	first, step, last int64
}

// indexingOf describes an access, if its object's size is known and its offset scales a 32-bit index.
func (e bounds) indexingOf(b *ir.Builder, object *ir.Object, offset *ir.Value, bytes int64) (x indexing, ok bool) {
	size, known := e.Facts.Size(object)
	varying, displacement := SplitConstant(offset, ir.OpAdd, 0)
	index, scale := SplitConstant(varying, ir.OpMul, 1)
	if !known || !index.IsExtension() || scale <= 0 {
		return x, false
	}
	least, most := int64(0), int64(math.MaxUint32)
	if index.Op == ir.OpSExt {
		least, most = math.MinInt32, math.MaxInt32
	}
	least = max(least, -floorDivide(displacement, scale))
	most = min(most, floorDivide(size-bytes-displacement, scale))
	// Rounded to what the index can be, the bounds of a record's fields are the same.
	low := int64(1)<<min(e.alignment.Of(index.Args[0]), 8) - 1
	least, most = (least+low)&^low, most&^low
	position := build.ArithImm(b, ir.OpSub, index.Args[0], least)
	return indexing{position, displacement + least*scale, scale, most - least}, least <= most
}

// inside tests an access against its object's size.
func (e bounds) inside(b *ir.Builder, object *ir.Object, offset *ir.Value, bytes int64) *ir.Value {
	if x, ok := e.indexingOf(b, object, offset, bytes); ok {
		return build.ArithImm(b, ir.OpLeU, x.position, x.last)
	}
	return e.holds(b, object, offset, bytes)
}

// holds tests whether an object has so many bytes at an offset.
func (l *lowering) holds(b *ir.Builder, object *ir.Object, offset *ir.Value, bytes int64) *ir.Value {
	if size, known := l.Facts.Size(object); known {
		return build.ArithImm(b, ir.OpLtU, offset, max(size-bytes+1, 0))
	}
	return lower.Inside(b, object, offset, bytes)
}

// SplitConstant splits v into x and c if it is op(x, c) and c is small. Otherwise it returns v and neutral.
func SplitConstant(v *ir.Value, op ir.Op, neutral int64) (x *ir.Value, c int64) {
	const limit = 1 << 30
	if x, c, ok := v.WithConst(op); ok && c > -limit && c < limit {
		return x, c
	}
	return v, neutral
}

// displaced adds a constant to an offset, and keeps its constants together.
func displaced(b *ir.Builder, offset *ir.Value, by int64) *ir.Value {
	varying, displacement := SplitConstant(offset, ir.OpAdd, 0)
	return build.ArithImm(b, ir.OpAdd, varying, displacement+by)
}

func floorDivide(n, positive int64) int64 {
	if n < 0 {
		n -= positive - 1
	}
	return n / positive
}

// splitIndices takes a constant out of an index's extension where alignment shows that adding it carries nothing, so
// that the fields of a record come to share their base and their check.
//
//	a[(long)(4*i + 1)]
//	=>
//	(a + (long)(4*i))[1]
func (l *lowering) splitIndices() bool {
	alignment := analysis.FindAlignment(l.Func, [3]uint8{})
	return build.Replace(l.Func, func(b *ir.Builder, v *ir.Value) ([]*ir.Value, bool) {
		if !v.IsExtension() {
			return nil, false
		}
		x, c := v.Args[0].SplitOffset()
		low := c & (1<<min(alignment.Of(x), 8) - 1)
		if low == 0 {
			return nil, false
		}
		wide := b.Emit(v.Op, ir.I64, build.ArithImm(b, ir.OpAdd, x, c-low))
		return []*ir.Value{build.ArithImm(b, ir.OpAdd, wide, low)}, true
	})
}
