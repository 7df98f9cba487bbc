package taint

// Races that are certain once two of a kernel's slices overlap, as in Y[i] = X[i] where X is Y[1:]. Only accesses whose
// addresses and conditions are linear in the global id count, so a launch is never refused on a guess.

import (
	"math"
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

const (
	maxStrided     = 64
	maxLinearDepth = 12
)

// Inputs gives the value of an input in some launch.
type Inputs func(ir.Input) int64

// linear is constant + slope*id + the sum of its terms, where id is the global id in the first dimension.
type linear struct {
	constant, slope int64
	terms           []term
}

type term struct {
	input  ir.Input
	factor int64
}

func (a linear) plus(factor int64, b linear) linear {
	sum := linear{a.constant + factor*b.constant, a.slope + factor*b.slope, slices.Clone(a.terms)}
	for _, t := range b.terms {
		sum.terms = append(sum.terms, term{t.input, factor * t.factor})
	}
	return sum
}

// atZero is the value for an id of zero.
func (a *linear) atZero(inputs Inputs) int64 {
	sum := a.constant
	for _, t := range a.terms {
		sum += t.factor * inputs(t.input)
	}
	return sum
}

// linearOf leaves out the start of a parameter's memory, since the input that is added to it has the whole address.
func linearOf(v *ir.Value, depth int) (result linear, ok bool) {
	switch {
	case v.Op == ir.OpAddress:
		return result, v.Aux.(*ir.Object).IsParam
	case v.Op == ir.OpInput && (v.Type == ir.I64 || v.Type == ir.F64):
		return linear{terms: []term{{ir.UnpackInput(v.Imm), 1}}}, ir.UnpackInput(v.Imm).Kind != ir.InputLocalSize
	case depth == 0 || v.Type != ir.I64 && v.Type != ir.Ptr:
		return result, false
	case v.IsConst():
		return linear{constant: int64(v.Imm)}, true
	case v.Op == ir.OpGlobalID:
		return linear{slope: 1}, v.Imm == 0
	case v.Op == ir.OpBitcast:
		return linearOf(v.Args[0], depth-1)
	case len(v.Args) != 2:
		return result, false
	}
	a, isLeft := linearOf(v.Args[0], depth-1)
	b, isRight := linearOf(v.Args[1], depth-1)
	switch ok = isLeft && isRight; {
	case v.Op == ir.OpAdd, v.Op == ir.OpPtrAdd:
		return a.plus(1, b), ok
	case v.Op == ir.OpSub:
		return a.plus(-1, b), ok
	case v.Op == ir.OpMul && v.Args[1].IsConst():
		return result.plus(b.constant, a), ok
	case v.Op == ir.OpMul && v.Args[0].IsConst():
		return result.plus(a.constant, b), ok
	case v.Op == ir.OpShl && v.Args[1].IsConst():
		return result.plus(1<<(b.constant&63), a), ok
	}
	return result, false
}

// boundsOf returns what cannot be negative if a condition has an outcome. That is all that the outcome says.
func boundsOf(cond *ir.Value, outcome bool) (bounds []linear, ok bool) {
	if cond.Op == ir.OpNot {
		return boundsOf(cond.Args[0], !outcome)
	} else if cond.Op != ir.OpLtS && cond.Op != ir.OpLeS && (cond.Op != ir.OpLtU || !outcome) {
		return nil, false
	}
	a, isLeft := linearOf(cond.Args[0], maxLinearDepth)
	b, isRight := linearOf(cond.Args[1], maxLinearDepth)
	room := b.plus(-1, a)
	if cond.Op != ir.OpLeS {
		room.constant--
	}
	if !outcome {
		room = linear{constant: -1}.plus(-1, room)
	}
	if bounds = []linear{room}; cond.Op == ir.OpLtU {
		bounds = append(bounds, a)
	}
	isSteep := func(bound linear) bool { return bound.slope < -1 || bound.slope > 1 }
	return bounds, isLeft && isRight && !slices.ContainsFunc(bounds, isSteep)
}

// Strided is a load or store that each work-item within some bounds makes, unless it ends with a fault.
type Strided struct {
	*ir.Value
	Start   ir.Input // has the address of its slice
	address linear
	bounds  []linear
}

// StridedAccesses finds none in a kernel with barriers, which may order them.
func (k *Kernel) StridedAccesses() (found []Strided) {
	if ir.ContainsFunc(k.Func.Blocks, func(v *ir.Value) bool {
		return v.Op == ir.OpBarrier || v.Op == ir.OpCall && v.Aux.(*ir.Func).Name == "sub_group_barrier"
	}) {
		return nil
	}
	joins, seen := postDominators(k.Func), map[*ir.Block]bool{}
	var follow func(b, end *ir.Block, bounds []linear)
	follow = func(b, end *ir.Block, bounds []linear) {
		for ; b != nil && b != end && !seen[b]; b = joins[b.ID] {
			seen[b] = true
			for _, v := range b.Values {
				if v.Op != ir.OpLoad && v.Op != ir.OpStore || len(found) == maxStrided {
					continue
				}
				if at, ok := linearOf(v.Args[0], maxLinearDepth); ok && at.slope != 0 && len(at.terms) > 0 {
					found = append(found, Strided{v, at.terms[0].input, at, bounds})
				}
			}
			for i := 0; b.Kind == ir.Branch && i < 2; i++ {
				if more, ok := boundsOf(b.Cond, i == 0); ok && faults(b.Succs[1-i]) {
					bounds = slices.Concat(bounds, more)
				} else if ok {
					follow(b.Succs[i], joins[b.ID], slices.Concat(bounds, more))
				}
			}
		}
	}
	follow(k.Func.Entry(), nil, nil)
	return found
}

// ids narrows the ids of a launch to those that make the access.
func (s *Strided) ids(first, last int64, inputs Inputs) (int64, int64) {
	for i := range s.bounds {
		switch bound, value := &s.bounds[i], s.bounds[i].atZero(inputs); {
		case bound.slope < 0:
			last = min(last, value)
		case bound.slope > 0:
			first = max(first, -value)
		case value < 0:
			return math.MaxInt32, math.MinInt32
		}
	}
	return first, last
}

// Meets returns two different ids from first to last for which s and another access have one address.
func (s *Strided) Meets(other *Strided, first, last int64, inputs Inputs) (own, others int64, found bool) {
	slope, distance := s.address.slope, s.address.atZero(inputs)-other.address.atZero(inputs)
	if slope != other.address.slope || distance == 0 || distance%slope != 0 {
		return 0, 0, false
	}
	shift := distance / slope
	from, to := s.ids(first, last, inputs)
	otherFrom, otherTo := other.ids(first, last, inputs)
	own = max(from, otherFrom-shift)
	return own, own + shift, otherFrom <= otherTo && own <= min(to, otherTo-shift)
}
