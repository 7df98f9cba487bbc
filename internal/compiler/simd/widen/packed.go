package widen

import (
	"math"

	"github.com/kiln/kiln/internal/ir"
)

// Packed sums: a sum of bytes that cannot pass 65,535 is computed in 16-bit lanes, so one register serves two parts.
//
//	before:  s = u32(a[i]) + 2*u32(a[i+1]) + u32(a[i+2])     for two parts: 6 loads, 6 operations
//	after:   t = u16(a[i]) + 2*u16(a[i+1]) + u16(a[i+2])     3 loads, 3 operations
//	         s = unpack(t)
//
// The packed form is built beside the ordinary vectors, and whichever is not used is removed as dead code.

// minPackedLoads is the fewest loads in a sum that repay the unpacking.
const minPackedLoads = 3

// packedSum is a sum of bytes, held two to a 32-bit lane. The zero value means that there is none.
type packedSum struct {
	vectors []*ir.Value // one for each two parts
	most    uint64      // the largest that the sum can be
	loads   int
}

// canPack reports whether a load reads bytes that are adjacent throughout each pair of parts.
func (m *memory) canPack(s *strided) bool {
	// If both forms are used, both must see the same bytes, or an index that was proved safe could turn out wrong.
	return m.enabled(PackedSums) && s.v.Mem == ir.MemU8 && s.v.Flags == 0 && s.contiguous && m.parts%2 == 0 &&
		(s.object.Space == ir.Private || !m.gatherer.analyses.Writers().MayChange(s.v)) &&
		s.partsAreSpaced(2, int64(m.lanes))
}

// readPacked reads a load that canPack accepts. All its lanes must be safe to read.
func (s *strided) readPacked() packedSum {
	return packedSum{most: math.MaxUint8, loads: 1, vectors: tabulate(s.parts/2, func(pair int) *ir.Value {
		return s.read(s.partAddress(2*pair), ir.MemU8Pair, s.lanes, nil, 0)
	})}
}

// makeReadable makes all the lanes of a load of adjacent bytes safe to read, so that it can be packed. Where they are
// not, at the edge of a buffer with no padding, it gathers the active lanes into the frame and points the load there.
func (m *memory) makeReadable(s *strided, touched []interval) {
	inPlace := func() []*ir.Value { return s.offsets.firsts[:1] }
	first := m.choose(m.objects.readable(s.object, touched), inPlace, func() []*ir.Value {
		scratch, start := m.inFrame(m.objects.frame.Allocate(int64(m.parts*m.lanes), 64)), m.objects.start(s.object)
		for part, vector := range m.gatherer.gather(s.v) {
			m.write(scratch.plus(int64(part*m.lanes)), s.v.Mem, vector, nil, 0)
		}
		distance := m.Op(ir.OpSub, scratch.base, start.base)
		return []*ir.Value{m.With(ir.OpAdd, distance, scratch.displacement-start.displacement)}
	})[0]
	s.offsets.firsts = tabulate(m.parts, func(part int) *ir.Value { return m.With(ir.OpAdd, first, int64(part*m.lanes)) })
}

// onPackedSums adds packed sums, or multiplies one by a constant, if nothing can carry from the low half of a lane into
// the high half. It returns v's ordinary vectors if they are best made by unpacking, and otherwise nil.
func (w *values) onPackedSums(v *ir.Value) []*ir.Value {
	if v.Op != ir.OpAdd && v.Op != ir.OpMul || v.Args[0].IsFloating() {
		return nil
	}
	sum, other := w.table[v.Args[0].ID].packed, v.Args[1]
	switch {
	case sum.vectors == nil:
		return nil
	case v.Op == ir.OpMul && other.IsConst() && sum.most*other.Imm <= math.MaxUint16:
		sum.vectors, sum.most = w.each(ir.OpMul, sum.vectors, w.constant(sum.vectors, other.Imm)), sum.most*other.Imm
	case v.Op == ir.OpAdd && !other.IsFloating():
		addend := w.table[other.ID].packed
		if addend.vectors == nil || sum.most+addend.most > math.MaxUint16 {
			return nil
		}
		sum = packedSum{w.each(ir.OpAdd, sum.vectors, addend.vectors), sum.most + addend.most, sum.loads + addend.loads}
	default:
		return nil
	}
	w.table[v.ID].packed = sum
	if sum.loads < minPackedLoads {
		return nil
	}
	return tabulate(w.parts, func(part int) *ir.Value {
		return w.Make(ir.OpUnpack, ir.I32, w.lanes, uint64(part%2), sum.vectors[part/2])
	})
}
