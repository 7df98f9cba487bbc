package lanes

import (
	"math"

	"github.com/kiln/kiln/internal/ir"
)

// minPaired is the fewest loads in a sum for which pairs repay being taken apart again.
const minPaired = 3

// paired is a sum of bytes that fits in 16 bits, held two to a lane, so that one register does for two chunks.
// It is built beside the ordinary vectors, and whichever form is not used goes away.
type paired struct {
	parts []*ir.Value
	most  uint64 // the largest that it can be
	loads int
}

// readPairs reads a load of adjacent bytes as pairs, or returns nothing. All its lanes must be safe to read.
func (z *vectorizer) readPairs(v *ir.Value, l line, p *pattern) paired {
	if v.Mem != ir.MemU8 || v.Flags != 0 || !p.contiguous || z.chunks%2 != 0 || !z.runner.Enabled(passPairs) {
		return paired{}
	}
	// If both forms are used, both must see the same bytes, or a proven index could turn out wrong.
	if z.program.writers.MayChange(v) {
		return paired{}
	}
	for chunk := 0; chunk < z.chunks; chunk += 2 {
		if l.firsts[chunk+1] != z.With(ir.OpAdd, l.firsts[chunk], int64(z.chunk)) {
			return paired{}
		}
	}
	pairs := paired{most: math.MaxUint8, loads: 1}
	for chunk := 0; chunk < z.chunks; chunk += 2 {
		pairs.parts = append(pairs.parts, z.read(ir.OpRead, z.addressOf(v.Access().Object, l.firsts[chunk]), ir.MemU8Pair, z.chunk, nil))
	}
	return pairs
}

// onPairs does an addition or a multiplication by a constant on pairs, if nothing can carry from one half of a lane
// into the other. It returns v's vectors if those are best taken from the pairs.
func (z *vectorizer) onPairs(v *ir.Value) []*ir.Value {
	if v.Op != ir.OpAdd && v.Op != ir.OpMul || v.Args[0].IsFloating() {
		return nil
	}
	sum, other := z.values[v.Args[0].ID].pairs, v.Args[1]
	switch {
	case sum.parts == nil:
		return nil
	case v.Op == ir.OpMul && other.IsConst() && sum.most*other.Imm <= math.MaxUint16:
		sum.parts, sum.most = z.each(ir.OpMul, sum.parts, z.constant(sum.parts, other.Imm)), sum.most*other.Imm
	case v.Op == ir.OpAdd && !other.IsFloating():
		addend := z.values[other.ID].pairs
		if addend.parts == nil || sum.most+addend.most > math.MaxUint16 {
			return nil
		}
		sum = paired{z.each(ir.OpAdd, sum.parts, addend.parts), sum.most + addend.most, sum.loads + addend.loads}
	default:
		return nil
	}
	if z.values[v.ID].pairs = sum; sum.loads < minPaired {
		return nil
	}
	parts := make([]*ir.Value, z.chunks)
	for chunk := range parts {
		parts[chunk] = z.Make(ir.OpUnpack, ir.I32, z.chunk, uint64(chunk%2), sum.parts[chunk/2])
	}
	return parts
}
