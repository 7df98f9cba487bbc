package simd

import (
	"math"
	"math/bits"
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// line is an integer whose lanes lie at fixed distances within each chunk, provided that the guards hold.
type line struct {
	firsts    []*ir.Value // in each chunk's first lane
	distances []int64     // of each lane from that
	guards    []*ir.Value
}

func (l line) reach() (least, most int64) { return slices.Min(l.distances), slices.Max(l.distances) }

func (l line) isFlat() bool {
	least, most := l.reach()
	return least == most
}

// distancesBy builds a line's distances in type t. They are nil if any is too large to be of use.
func (z *vectorizer) distancesBy(t ir.Type, inLane func(lane int) int64) []int64 {
	distances := make([]int64, z.chunk)
	for lane := range distances {
		if distances[lane] = ir.Signed(t, uint64(inLane(lane)-inLane(0))); abs(distances[lane]) >= maxReach/maxChunks ||
			distances[lane] == math.MinInt64 {
			return nil
		}
	}
	return distances
}

// lineOf gives an access's offsets as a line, and the registers' worth of memory that cover it. The pattern is nil
// if the access must go lane by lane.
func (z *vectorizer) lineOf(v *ir.Value) (line, *pattern) {
	offset := v.Args[0]
	if !z.unit.Enabled(passContiguous) || z.of(offset).kind == varying && !z.unit.Enabled(passSpeculate) {
		return line{}, nil
	}
	s := speculation{vectorizer: z}
	// An index that wrapped between lanes would be far outside a small object, so the check is guard enough.
	if index, _, constant := soleIndex(offset); index != nil && isChecked(v) && z.isSmall(v.Access().Object) &&
		(index.Op == ir.OpSExt || constant <= 0) {
		s.trusted = index
	}
	l, ok := s.line(offset, 10)
	if l.guards = s.guards; !ok {
		return l, nil
	}
	return l, z.patternOf(v, l)
}

// speculation finds the line that a varying integer follows most of the time: when nothing in it wraps, no clamp
// bites and no remainder starts again within a chunk. Tests on scalars show whether this is such a time.
type speculation struct {
	*vectorizer
	trusted *ir.Value // an extension that needs no guard
	guards  []*ir.Value
}

func (s *speculation) line(v *ir.Value, depth int) (line, bool) {
	if shape := s.of(v); shape.kind != varying {
		distances := s.distancesBy(v.Type, func(lane int) int64 { return s.batch.offset(shape.step, lane) })
		return line{firsts: s.firsts(v), distances: distances}, distances != nil
	}
	if v.Op == ir.OpSelect && depth > 0 {
		return s.selection(v, depth)
	}
	if depth == 0 || !v.Type.IsInt() || v.Op.Info().Class == ir.Special || !v.Args[0].Type.IsInt() {
		return line{}, false
	}
	x, ok := s.line(v.Args[0], depth-1)
	y := x
	if ok && len(v.Args) > 1 {
		y, ok = s.line(v.Args[1], depth-1)
	}
	if !ok {
		return line{}, false
	}
	if _, linear := combineSteps(v, [3]int64{}, [3]int64{}); linear || x.isFlat() && y.isFlat() {
		distances := s.distancesBy(v.Type, func(lane int) int64 {
			step, _ := combineSteps(v, [3]int64{x.distances[lane]}, [3]int64{y.distances[lane]})
			return step[0]
		})
		return line{firsts: s.onFirsts(v, x, y), distances: distances}, distances != nil
	}
	if l, ok := s.lowBits(v, x, y); ok {
		return l, true
	}
	if v.Op.Info().Commutes && x.isFlat() {
		x, y = y, x
	}
	if v.Args[0].Type != ir.I32 {
		return line{}, false
	}
	switch v.Op {
	case ir.OpSExt, ir.OpZExt:
		if v != s.trusted && v.Flags&ir.Narrow == 0 {
			s.guardNarrow(x, v.Op == ir.OpZExt)
		}
		for i, first := range x.firsts {
			x.firsts[i] = s.Widen(first)
		}
		return x, true
	case ir.OpMinS, ir.OpMinU, ir.OpMaxS, ir.OpMaxU:
		return s.clamped(v.Op, x, y)
	}
	return s.divided(v, x, y)
}

// lowBits follows the masks and shifts that pair lanes off in sorts and transforms. It needs no guard where
// a chunk's lanes differ only in low bits that are zero in its first.
func (s *speculation) lowBits(v *ir.Value, x, y line) (line, bool) {
	least, most := x.reach()
	zeros, constant := s.alignment.Of(v.Args[0]), v.Args[len(v.Args)-1]
	if v.Op != ir.OpAnd && v.Op != ir.OpOr && v.Op != ir.OpXor && v.Op != ir.OpShrU && v.Op != ir.OpShrS ||
		!constant.IsConst() || least < 0 || bits.Len64(uint64(most)) > int(zeros) {
		return line{}, false
	}
	l := line{firsts: s.onFirsts(v, x, y), distances: s.distancesBy(v.Type, func(lane int) int64 {
		return int64(ir.Eval(v.Op, v.Type, v.Type, uint64(x.distances[lane]), constant.Imm, 0))
	})}
	if v.Op == ir.OpAnd && bits.Len64(constant.Imm) <= int(zeros) {
		l.firsts = s.constant(l.firsts, 0)
	}
	return l, l.distances != nil
}

func (s *speculation) onFirsts(v *ir.Value, x, y line) []*ir.Value {
	results := make([]*ir.Value, s.chunks)
	for i := range results {
		results[i] = s.Make(v.Op, v.Type, 0, 0, []*ir.Value{x.firsts[i], y.firsts[i]}[:len(v.Args)]...)
	}
	return results
}

func (s *speculation) stretches(x line) []stretch {
	least, most := x.reach()
	return stretches(x.firsts, least, most)
}

// guardNarrow demands that all of an I32 line is far from wrapping and, if asked, not negative.
func (s *speculation) guardNarrow(x line, natural bool) {
	for _, stretch := range s.stretches(x) {
		if lowest := s.lowest(stretch, ir.I32); natural {
			s.guards = append(s.guards, s.With(ir.OpLtU, lowest, narrowLimit))
		} else {
			s.guards = append(s.guards, s.With(ir.OpLtU, s.With(ir.OpAdd, lowest, narrowLimit), 2*narrowLimit))
		}
	}
}

func (s *speculation) clamped(op ir.Op, x, bound line) (line, bool) {
	if !bound.isFlat() {
		return line{}, false
	}
	compare := ir.OpLeS
	if op == ir.OpMinU || op == ir.OpMaxU {
		compare = ir.OpLeU
	}
	s.guardNarrow(x, compare == ir.OpLeU)
	least, most := x.reach()
	for i, first := range x.firsts {
		if op == ir.OpMinS || op == ir.OpMinU {
			s.guards = append(s.guards, s.Op(compare, s.With(ir.OpAdd, first, most), bound.firsts[i]))
		} else {
			s.guards = append(s.guards, s.Op(compare, bound.firsts[i], s.With(ir.OpAdd, first, least)))
		}
	}
	return x, true
}

// divided follows a quotient or remainder, also one written as a shift or a mask, between two of its jumps.
func (s *speculation) divided(v *ir.Value, x, y line) (line, bool) {
	least, most := x.reach()
	if !y.isFlat() || least < 0 {
		return line{}, false
	}
	remainders := make([]*ir.Value, s.chunks)
	for i, divisor := range y.firsts {
		switch {
		case v.Op == ir.OpAnd && divisor.IsConst() && bits.OnesCount64(divisor.Imm+1) == 1:
			divisor = s.With(ir.OpAdd, divisor, 1)
		case (v.Op == ir.OpShrS || v.Op == ir.OpShrU) && divisor.IsConst():
			divisor = s.Op(ir.OpShl, s.Like(divisor, 1), divisor)
		case v.Op != ir.OpDivS && v.Op != ir.OpDivU && v.Op != ir.OpRemS && v.Op != ir.OpRemU:
			return line{}, false
		}
		if divisor.IsConst() && divisor.Int() < 8*most*int64(s.chunks) {
			return line{}, false
		}
		remainders[i] = s.Op(ir.OpRemU, x.firsts[i], divisor)
		s.guards = append(s.guards, s.Op(ir.OpLtS, s.With(ir.OpAdd, remainders[i], most), divisor))
	}
	s.guardNarrow(x, true)
	if v.Op == ir.OpAnd || v.Op == ir.OpRemS || v.Op == ir.OpRemU {
		return line{firsts: remainders, distances: x.distances}, true
	}
	return line{firsts: s.onFirsts(v, x, y), distances: y.distances}, true
}

// selection follows the side of a selection that differs between lanes, when the other is a value for the edge.
func (s *speculation) selection(v *ir.Value, depth int) (line, bool) {
	if !s.followsIDs(v.Args[0], 4) {
		return line{}, false
	}
	for side, arm := range v.Args[1:] {
		if s.isFlat(s.of(v.Args[2-side])) {
			s.guards = append(s.guards, s.all(s.where(nil, s.vector(v.Args[0]), side == 0)))
			return s.line(arm, depth-1)
		}
	}
	return line{}, false
}
