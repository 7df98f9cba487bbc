package simd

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

// canPair reports whether a load reads adjacent bytes that can be taken as pairs.
func (z *vectorizer) canPair(v *ir.Value, l line, p *pattern) bool {
	if v.Mem != ir.MemU8 || v.Flags != 0 || !p.contiguous || z.chunks%2 != 0 || !z.unit.Enabled(passPairs) {
		return false
	}
	// If both forms are used, both must see the same bytes, or a proven index could turn out wrong.
	if z.program.writers.MayChange(v) {
		return false
	}
	for chunk := 0; chunk < z.chunks; chunk += 2 {
		if l.firsts[chunk+1] != z.With(ir.OpAdd, l.firsts[chunk], int64(z.chunk)) {
			return false
		}
	}
	return true
}

// liesEndToEnd reports whether each byte of a line follows the one before.
func (z *vectorizer) liesEndToEnd(l line) bool {
	for chunk, first := range l.firsts {
		if first != z.With(ir.OpAdd, l.firsts[0], int64(chunk*z.chunk)) {
			return false
		}
	}
	return true
}

// readableLine takes a line of bytes that lie end to end, and returns one whose lanes are all safe to read. At the very
// edge of memory without slack, it leads to a copy in the frame.
func (z *vectorizer) readableLine(v *ir.Value, l line, bytes []stretch) line {
	object := v.Access().Object
	first := z.choose(z.readable(object, bytes), true, func() []*ir.Value { return l.firsts[:1] }, func() []*ir.Value {
		room, start := z.inFrame(z.program.allocate(int64(z.chunks*z.chunk), 64)), z.start(object)
		for chunk, part := range z.gather(v) {
			z.write(room.plus(int64(chunk*z.chunk)), v.Mem, part, nil)
		}
		return []*ir.Value{z.With(ir.OpAdd, z.Op(ir.OpSub, room.base, start.base), room.displacement-start.displacement)}
	})[0]
	l.firsts = make([]*ir.Value, z.chunks)
	for chunk := range l.firsts {
		l.firsts[chunk] = z.With(ir.OpAdd, first, int64(chunk*z.chunk))
	}
	return l
}

// readPairs reads a load as pairs, or returns nothing. All its lanes must be safe to read.
func (z *vectorizer) readPairs(v *ir.Value, l line, p *pattern) paired {
	if !z.canPair(v, l, p) {
		return paired{}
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
