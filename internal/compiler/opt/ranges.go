package opt

import "github.com/kiln/kiln/internal/ir"

// refineDepth is how far into a value's arguments the conditions of branches are looked for.
const refineDepth = 12

// ranges bounds each integer of a normalized function. It walks down the dominator tree and keeps what the branches
// on the way have shown, so a value can have a tighter span where it is used than where it is defined.
type ranges struct {
	facts     *Facts
	loops     *ir.Loops
	alignment Alignment
	values    []valueRange
	undo      []assumption
	epoch     int32    // changes whenever the assumptions do
	trips     []uint64 // for each loop, the most times that its header runs; 0 if unknown
}

type valueRange struct {
	known   span // where the walk is now, from its definition and from assumptions about it
	refined span // from its arguments too, as of epoch
	epoch   int32
	defined bool
}

type assumption struct {
	value  *ir.Value
	before span
}

// walkRanges calls visit on each value, at a point where r.at gives the spans that hold there.
func walkRanges(f *ir.Func, loops *ir.Loops, facts *Facts, visit func(r *ranges, v *ir.Value)) *ranges {
	r := &ranges{facts: facts, loops: loops, alignment: FindAlignment(f, [3]uint8{}), epoch: 1,
		values: make([]valueRange, f.NumValues()), trips: make([]uint64, len(loops.All))}
	marks := make([]int, f.NumBlocks())
	loops.Walk(func(b *ir.Block) {
		marks[b.ID] = len(r.undo)
		if len(b.Preds) == 1 {
			r.assumeEdge(b.Preds[0], b)
		}
		if loop := loops.HeadedBy(b); loop != nil {
			r.boundCounters(loop)
		}
		for _, v := range b.Values {
			if v.Op != ir.OpPhi && isBounded(v.Type) {
				r.define(v, r.transfer(v, refineDepth))
			}
			visit(r, v)
		}
		for _, next := range b.Succs {
			r.feedPhis(b, next)
		}
	}, func(b *ir.Block) { r.rollBack(marks[b.ID]) })
	return r
}

// Trips returns, for each loop of a normalized function, the most times that it can go round; 0 if that is unknown.
func Trips(f *ir.Func, loops *ir.Loops, facts *Facts) []uint64 {
	if len(loops.All) == 0 {
		return nil
	}
	return walkRanges(f, loops, facts, func(*ranges, *ir.Value) {}).trips
}

func isBounded(t ir.Type) bool { return t == ir.Bool || t.IsInt() }

func (r *ranges) define(v *ir.Value, s span) {
	s = s.aligned(r.alignment.Of(v))
	r.values[v.ID] = valueRange{known: s, refined: s, epoch: r.epoch, defined: true}
}

// feedPhis widens next's phis to hold what the edge from b brings. Edges back to a header are left to boundCounters.
func (r *ranges) feedPhis(b, next *ir.Block) {
	phis := next.Phis()
	if len(phis) == 0 || r.loops.Dominates(next, b) {
		return
	}
	mark, i := len(r.undo), next.PredIndex(b)
	r.assumeEdge(b, next)
	for _, phi := range phis {
		if isBounded(phi.Type) {
			s := r.at(phi.Args[i])
			if r.values[phi.ID].defined {
				s = s.union(r.values[phi.ID].known)
			}
			r.define(phi, s)
		}
	}
	r.rollBack(mark)
}

// at is v's span where the walk is now.
func (r *ranges) at(v *ir.Value) span { return r.within(v, refineDepth) }

func (r *ranges) within(v *ir.Value, depth int) span {
	if v.IsConst() && isBounded(v.Type) {
		return exactly(v.Int())
	}
	if int(v.ID) >= len(r.values) || !r.values[v.ID].defined {
		return anyOf(v.Type)
	}
	state := &r.values[v.ID]
	if state.epoch == r.epoch {
		return state.refined
	}
	if depth == 0 || v.Effect() != ir.Pure {
		return state.known
	}
	state.refined = state.known.intersect(r.transfer(v, depth-1)).aligned(r.alignment.Of(v))
	state.epoch = r.epoch
	return state.refined
}

func (r *ranges) transfer(v *ir.Value, depth int) span {
	switch v.Op {
	case ir.OpExtract:
		return memSpan(v.Args[0].Mem)
	case ir.OpSelect:
		return r.selectionSpan(v, depth)
	case ir.OpGlobalID, ir.OpLocalID, ir.OpGroupID, ir.OpInput:
		return r.facts.spanOf(v)
	}
	if v.Op.Info().Class == ir.Special || !isBounded(v.Args[0].Type) {
		return anyOf(v.Type)
	}
	a, b := r.within(v.Args[0], depth), exactly(0)
	if len(v.Args) > 1 {
		b = r.within(v.Args[1], depth)
	}
	if v.Op == ir.OpSub {
		return spanOf(v.Op, v.Type, a, b).intersect(r.lessOwnRemainder(v, depth))
	}
	return spanOf(v.Op, v.Type, a, b)
}

// lessOwnRemainder bounds k*x - x%n, which rises with x. Sorts and transforms pair their elements off that way.
func (r *ranges) lessOwnRemainder(v *ir.Value, depth int) span {
	x, k, scaled := withConst(v.Args[0], ir.OpMul)
	if !scaled {
		k = 1
	}
	y, n, divided := withConst(v.Args[1], ir.OpRemU)
	if !divided {
		y, n, divided = withConst(v.Args[1], ir.OpAnd)
		n++
		divided = divided && n&(n-1) == 0
	}
	if s := r.within(x, depth); divided && x == y && n > 0 && k > 0 && k <= 1<<15 && s.within(span{0, narrow.hi / k}) {
		return span{k*s.lo - s.lo%n, k*s.hi - s.hi%n}
	}
	return anyOf(v.Type)
}

func (r *ranges) selectionSpan(v *ir.Value, depth int) span {
	cond := v.Args[0]
	var arms [2]span
	for side := range arms {
		arm := v.Args[1+side]
		arms[side] = r.within(arm, depth)
		if c, ok := comparisonOf(cond, side == 0); ok && (arm == c.a || arm == c.b) {
			a, b := given(c.op, r.within(c.a, depth), r.within(c.b, depth))
			if arms[side] = b; arm == c.a {
				arms[side] = a
			}
		}
	}
	if truth := r.within(cond, depth); truth.lo == truth.hi {
		return arms[1-truth.lo]
	}
	return arms[0].union(arms[1])
}

// comparison says that op holds between the integers a and b.
type comparison struct {
	op   ir.Op
	a, b *ir.Value
}

func comparisonOf(cond *ir.Value, holds bool) (comparison, bool) {
	if cond.Op.Info().Class != ir.IntCompare {
		return comparison{}, false
	}
	c := comparison{cond.Op, cond.Args[0], cond.Args[1]}
	if !holds {
		var swap bool
		if c.op, swap = Opposite(c.op); swap {
			c.a, c.b = c.b, c.a
		}
	}
	return c, true
}

// EachPart takes apart the statement that cond holds, or that it does not, into smaller ones that together say
// the same.
func EachPart(cond *ir.Value, holds bool, visit func(cond *ir.Value, holds bool)) {
	eachPart(cond, holds, 8, visit)
}

func eachPart(cond *ir.Value, holds bool, depth int, visit func(cond *ir.Value, holds bool)) {
	switch {
	case depth > 0 && cond.Op == ir.OpNot:
		eachPart(cond.Args[0], !holds, depth-1, visit)
	case depth > 0 && (cond.Op == ir.OpAnd && holds || cond.Op == ir.OpOr && !holds):
		eachPart(cond.Args[0], holds, depth-1, visit)
		eachPart(cond.Args[1], holds, depth-1, visit)
	default:
		visit(cond, holds)
	}
}

func (r *ranges) assumeEdge(from, to *ir.Block) {
	if from.Kind != ir.Branch {
		return
	}
	EachPart(from.Cond, from.Succs[0] == to, func(cond *ir.Value, holds bool) {
		if c, ok := comparisonOf(cond, holds); ok {
			a, b := given(c.op, r.at(c.a), r.at(c.b))
			r.assume(c.a, a, 3)
			r.assume(c.b, b, 3)
		}
		if holds {
			r.assume(cond, exactly(1), 0)
		} else {
			r.assume(cond, exactly(0), 0)
		}
	})
}

// assume narrows v to s, and v's arguments to what can give that.
func (r *ranges) assume(v *ir.Value, s span, depth int) {
	if v.Block == nil || !r.values[v.ID].defined {
		return
	}
	state := &r.values[v.ID]
	if s = state.known.intersect(s).aligned(r.alignment.Of(v)); s == state.known {
		return
	}
	r.undo = append(r.undo, assumption{v, state.known})
	state.known = s
	r.epoch++
	switch {
	case depth == 0:
	case v.Op == ir.OpSExt, v.Op == ir.OpZExt && s.within(anyOf(ir.I32)):
		r.assume(v.Args[0], s, depth-1)
	case v.Op == ir.OpAdd:
		terms := [2]span{r.at(v.Args[0]), r.at(v.Args[1])}
		if sum, ok := terms[0].plus(terms[1]); ok && sum.within(anyOf(v.Type)) {
			for i, arg := range v.Args {
				if rest, ok := s.minus(terms[1-i]); ok {
					r.assume(arg, rest, depth-1)
				}
			}
		}
	}
}

func (r *ranges) rollBack(mark int) {
	for ; len(r.undo) > mark; r.undo = r.undo[:len(r.undo)-1] {
		last := r.undo[len(r.undo)-1]
		r.values[last.value.ID].known = last.before
		r.epoch++
	}
}
