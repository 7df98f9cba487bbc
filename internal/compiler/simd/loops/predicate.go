package loops

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/simd/match"
	"github.com/kiln/kiln/internal/ir"
)

// predicates turns comparisons that must hold throughout a fast copy into guards on its first iteration, and into the
// number of iterations for which they go on holding. For 8 lanes and a step of 8, the bounds check i+3 < n gives
//
//	guards:      i+3 < n  and  n - (i+3) >= 8         with i in the first lane
//	iterations:  (n - (i+3) - 8) / 8 + 1
type predicates struct {
	*fastCopy
	gang      ir.Gang
	pending   []predicate // not yet guarded, so that neighbours such as i+2 < n can join them
	headrooms []headroom
}

// predicate says that every integer from root+least to root+most stays on one side of a bound.
type predicate struct {
	comparison
	least, most int64
}

// comparison is what predicates must have in common to be guarded as one.
type comparison struct {
	order       ir.Op // one of the four comparisons for "less" and "less or equal"
	below       bool  // the integers are its first argument, and the bound its second
	root, bound *ir.Value
	step        int64 // by which root grows in each iteration
}

// headroom is how far, as an unsigned I64, all that moves by a step of this size may go before a predicate fails.
type headroom struct {
	step     int64
	distance *ir.Value
}

// order adds the predicate that x is less than y, by some order. One of the two must be invariant.
func (p *predicates) order(order ir.Op, x, y operand) {
	below := y.form.IsInvariant()
	if !below {
		x, y = y, x
	}
	root, constant := match.PlusConstant(x.first)
	if root == nil {
		root = p.Int(x.first.Type, 0)
	}
	least, most := p.gang.OffsetBounds(x.stride(), p.gang.Lanes())
	added := predicate{comparison{order, below, root, y.first, x.step()}, constant + least, constant + most}
	i := slices.IndexFunc(p.pending, func(other predicate) bool { return other.comparison == added.comparison })
	if i >= 0 {
		p.pending[i].least, p.pending[i].most = min(p.pending[i].least, added.least), max(p.pending[i].most, added.most)
	} else {
		p.pending = append(p.pending, added)
	}
}

// equality guards that two invariants are equal or differ, or that an affine integer differs from an invariant.
func (p *predicates) equality(op ir.Op, x, y operand) {
	if x.isInvariant() {
		x, y = y, x
	}
	if x.isInvariant() {
		p.require(p.Op(op, x.first, y.first))
		return
	}
	// x != y just when x-y-1 is below the greatest unsigned integer. It is guarded by itself: joined with its neighbours,
	// it would also rule out the values between theirs.
	shifted := p.With(ir.OpAdd, p.Op(ir.OpSub, x.first, y.first), -1)
	least, most := p.gang.OffsetBounds(x.stride(), p.gang.Lanes())
	p.guard(predicate{comparison{ir.OpLtU, true, shifted, p.Int(shifted.Type, -1), x.step()}, least, most})
}

// flush guards the pending predicates.
func (p *predicates) flush() {
	for _, pending := range p.pending {
		p.guard(pending)
	}
	p.pending = nil
}

// guard tests a predicate in the first iteration, and notes its headroom. It compares the integer that is furthest from
// the bound, and then asks that the others fit in the gap, so that nothing in the test wraps.
func (p *predicates) guard(d predicate) {
	t := d.root.Type
	var lowest uint64 // of the type, by the predicate's order
	if d.order == ir.OpLtS || d.order == ir.OpLeS {
		lowest = t.SignBit()
	}
	far := p.With(ir.OpAdd, d.root, d.least)
	low, high, untilWrap := far, d.bound, p.Op(ir.OpSub, far, p.Const(t, lowest))
	if !d.below {
		far = p.With(ir.OpAdd, d.root, d.most)
		low, high, untilWrap = d.bound, far, p.Op(ir.OpSub, p.Int(t, int64(lowest)-1), far)
	}
	width, gap := d.most-d.least, p.Op(ir.OpSub, high, low)
	if d.order == ir.OpLtS || d.order == ir.OpLtU {
		width++
	}
	p.require(p.Op(d.order, low, high))
	if d.least < d.most {
		p.require(p.Op(ir.OpLeU, p.Int(t, width), gap))
	}
	switch approaches := d.step > 0 == d.below; {
	case d.step == 0:
	case approaches:
		p.addMargin(abs(d.step), p.With(ir.OpAdd, gap, -width))
	default:
		p.addMargin(abs(d.step), untilWrap)
	}
}

func (p *predicates) addMargin(step int64, distance *ir.Value) {
	if distance.Type == ir.I32 {
		distance = p.Convert(ir.OpZExt, ir.I64, distance)
	}
	if i := slices.IndexFunc(p.headrooms, func(m headroom) bool { return m.step == step }); i >= 0 {
		p.headrooms[i].distance = p.Op(ir.OpMinU, p.headrooms[i].distance, distance)
	} else {
		p.headrooms = append(p.headrooms, headroom{step, distance})
	}
}

// safeIterations builds how many iterations, one at least, meet all the predicates that have been guarded.
func (p *predicates) safeIterations() *ir.Value {
	more := p.Int(ir.I64, maxIterations-1)
	for _, m := range p.headrooms {
		more = p.Op(ir.OpMinU, more, p.With(ir.OpDivU, m.distance, m.step))
	}
	return p.With(ir.OpAdd, more, 1)
}
