package lower

import (
	"math"
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// maxCounterDepth is how many operations are followed from a loop's test to its counter or its bound.
const maxCounterDepth = 8

// weighFaults sets ir.Site.Weight for the faults that change what a loop computes. It works on the kernel as it was
// written, so that whether a launch is stopped does not depend on the device or the optimiser.
func weighFaults(f *ir.Func) {
	loops := ir.FindLoops(f)
	if len(loops.All) == 0 && !loops.Irreducible {
		return
	}
	weights, steering, uncounted := map[*ir.Loop]uint32{}, map[*ir.Value]bool{}, map[*ir.Loop]bool{}
	if loops.Irreducible {
		weights[nil] = check.WeightUncounted
	}
	for _, loop := range loops.All {
		l := &loopWeigher{loops, loop}
		own := l.weight()
		weights[loop] = max(own, weights[loop.Parent])
		if own == check.WeightUncounted && !l.testsCounter() {
			uncounted[loop] = true
			l.markSteering(steering)
		}
	}
	for _, b := range f.Blocks {
		weight := weights[loops.Of(b)]
		for _, v := range b.Values {
			site, _ := v.Aux.(*ir.Site)
			if v.Flags&ir.Checked != 0 {
				site = v.Access().Site
			}
			switch {
			case site == nil:
			case site.Kind == check.BarrierDivergence && weight == check.WeightUncounted:
				site.Weight = check.WeightSteering
			case !slices.Contains([]string{check.OutOfBounds, check.NullPointer, check.ImageBounds, check.RawAccess},
				site.Kind):
			case steering[v], site.Kind == check.RawAccess && uncounted[loops.Of(b)]: // Its fault stands apart from its load.
				site.Weight = check.WeightSteering
			default:
				site.Weight = weight
			}
		}
	}
}

type loopWeigher struct {
	loops *ir.Loops
	loop  *ir.Loop
}

func (l *loopWeigher) holds(b *ir.Block) bool { return l.loops.Holds(l.loop, b) }

func (l *loopWeigher) isExit(b *ir.Block) bool {
	return b.Kind == ir.Branch && l.holds(b.Succs[0]) != l.holds(b.Succs[1])
}

// testsCounter reports whether the loop compares a counter with a bound anywhere, and so may end by way of a flag.
func (l *loopWeigher) testsCounter() bool {
	for v := range ir.Values(l.loop.Blocks) {
		if min(l.weighTest(v, true), l.weighTest(v, false)) < check.WeightUncounted {
			return true
		}
	}
	return false
}

// markSteering marks what the loop's exits are computed from, or all of it if it has a barrier. It leaves out the loops
// inside.
func (l *loopWeigher) markSteering(steering map[*ir.Value]bool) {
	var work []*ir.Value
	for _, b := range l.loop.Blocks {
		if slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op == ir.OpBarrier }) {
			work = slices.Collect(ir.Values(l.loop.Blocks))
			break
		}
		if l.isExit(b) {
			work = append(work, b.Cond)
		}
	}
	for ; len(work) > 0; work = work[1:] {
		if v := work[0]; !v.IsConst() && !steering[v] && l.loops.Of(v.Block) == l.loop {
			steering[v], work = true, append(work, v.Args...)
		}
	}
}

// weight is the least that is given by a test which every iteration makes.
func (l *loopWeigher) weight() uint32 {
	weight := uint32(check.WeightUncounted)
	for _, b := range l.loop.Blocks {
		isSkipped := func(latch *ir.Block) bool { return !l.loops.Dominates(b, latch) }
		if l.isExit(b) && !slices.ContainsFunc(l.loop.Latches, isSkipped) {
			analysis.EachPart(b.Cond, l.holds(b.Succs[0]), func(test *ir.Value, holds bool) {
				weight = min(weight, l.weighTest(test, holds))
			})
		}
	}
	return weight
}

// weighTest weighs a loop that goes on only while a comparison holds, or only while it does not.
func (l *loopWeigher) weighTest(test *ir.Value, holds bool) uint32 {
	if test.Op.Info().Class != ir.IntCompare {
		return check.WeightUncounted
	}
	low, high, isStrict := test.Args[0], test.Args[1], (test.Op == ir.OpLtS || test.Op == ir.OpLtU) == holds
	if !holds {
		low, high = high, low
	}
	counter, bound, direction := low, high, int64(1)
	if l.isInvariant(low, maxCounterDepth) {
		counter, bound, direction = high, low, -1
	}
	step, isConstant, found := l.stepOf(counter)
	isUnsigned := test.Op == ir.OpLtU || test.Op == ir.OpLeU
	switch {
	case !found || !l.isInvariant(bound, maxCounterDepth):
	case test.Op == ir.OpEq || test.Op == ir.OpNe:
		if (test.Op == ir.OpNe) == holds && isConstant && step*step == 1 {
			return check.WeightCounted
		}
	case isConstant && step*direction <= 0:
	case bound.IsConst() && (bound.Int() >= math.MaxInt32 || isUnsigned && bound.Int() <= 0 && !isStrict):
	case isUnsigned && bound.Op == ir.OpSub: // n - 1 is 2^32 - 1 if n is 0
		return check.WeightCounted
	case isStrict && isConstant && step == direction && counter.Type == ir.I32:
		return 0
	default:
		return check.WeightCounted
	}
	return check.WeightUncounted
}

// stepOf finds whether each iteration adds an invariant to x.
func (l *loopWeigher) stepOf(x *ir.Value) (step int64, isConstant, found bool) {
	phi, _, _ := l.phiUnder(x)
	if phi == nil {
		return 0, false, false
	}
	for i, latch := range l.loop.Latches {
		from, added, constant := l.phiUnder(phi.Args[phi.Block.PredIndex(latch)])
		if from != phi {
			return 0, false, false
		}
		step, isConstant = added, constant && (i == 0 || isConstant && added == step)
	}
	return step, isConstant, true
}

// phiUnder splits x into a phi of the loop's header and an invariant that is added to it. The phi is nil if it cannot.
func (l *loopWeigher) phiUnder(x *ir.Value) (phi *ir.Value, added int64, isConstant bool) {
	isConstant = true
	for range maxCounterDepth {
		switch x.Op {
		case ir.OpPhi:
			if x.Block == l.loop.Header {
				return x, added, isConstant
			}
		case ir.OpSExt, ir.OpZExt, ir.OpTrunc:
			x = x.Args[0]
		case ir.OpAdd, ir.OpSub:
			rest, term := x.Args[0], x.Args[1]
			if x.Op == ir.OpAdd && l.isInvariant(rest, maxCounterDepth) {
				rest, term = term, rest
			}
			switch {
			case !l.isInvariant(term, maxCounterDepth):
				return nil, 0, false
			case !term.IsConst():
				isConstant = false
			case x.Op == ir.OpAdd:
				added += term.Int()
			default:
				added -= term.Int()
			}
			x = rest
		}
	}
	return nil, 0, false
}

// isInvariant trusts that a loop does not write to the memory from which it reads its own bound or step.
func (l *loopWeigher) isInvariant(x *ir.Value, depth int) bool {
	if x.IsConst() || !l.holds(x.Block) {
		return true
	}
	return depth > 0 && x.Op != ir.OpPhi && x.Op != ir.OpAtomic && x.Flags&ir.Volatile == 0 &&
		!slices.ContainsFunc(x.Args, func(arg *ir.Value) bool { return !l.isInvariant(arg, depth-1) })
}
