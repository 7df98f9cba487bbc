package loops

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/compiler/simd/match"
	"github.com/kiln/kiln/internal/compiler/simd/plan"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// The cost model of index-set splitting. A survey guesses, from the code alone, whether a loop may repay a fast copy,
// so that most kernels are spared a uniformity analysis and the building of guards.

const (
	// minIterations is the trip count from which a loop repays its guards.
	minIterations = 6
	// maxCopiedCost bounds the cost of all the loops that are copied, for the sake of compile time.
	maxCopiedCost = 1200
)

// What an iteration of the copy saves by each thing that it does without, in the units of analysis.Cost.
const (
	savedByMask     = 4
	savedByCheck    = 2
	savedByClamp    = 3
	savedByDivision = 6
	savedByScalar   = 1
)

// repays reports whether to copy a loop whose iterations have some cost: the saving must be a twelfth of that.
func repays(saving, cost int) bool { return saving >= 3 && 12*saving >= cost }

type survey struct {
	plan  *plan.Plan
	facts *analysis.Facts
	nest  *ir.Loops
}

// isPromising reports whether a loop is a long inner one, whose exits can be predicted and whose copy may save enough.
func (s survey) isPromising(loop *ir.Loop) bool {
	if !loop.Inner || loop.Header.Cold {
		return false
	}
	cost := analysis.BlocksCost(loop.Blocks)
	if cost > maxCopiedCost/2 {
		return false
	}
	predictable, saving := map[*ir.Value]bool{}, 0
	isPredictable := func(v *ir.Value) bool { return predictable[v] || !s.nest.Holds(loop, v.Block) }
	for _, b := range loop.Blocks {
		for _, v := range b.Values {
			predictable[v] = s.mayPredict(v, loop, isPredictable)
			if len(v.Args) > 0 && isPredictable(v.Args[0]) {
				saving += mostSavedOn(v)
			}
		}
		switch leaves := s.nest.Leaves(loop, b); {
		case b.Kind != ir.Branch:
		case leaves && (!isPredictable(b.Cond) || s.endsSoon(b.Cond, loop)):
			return false
		case isPredictable(b.Cond) && (!leaves || usesLane(b.Cond, 6)):
			saving += savedByMask
		}
	}
	return s.plan.IsScalar() || repays(saving, cost)
}

// mayPredict reports whether a value in a loop follows from the loop's counters and invariants.
func (s survey) mayPredict(v *ir.Value, loop *ir.Loop, isPredictable func(*ir.Value) bool) bool {
	switch {
	case v.Op == ir.OpPhi && v.Block == loop.Header:
		return analysis.Step(v, loop) != 0
	case v.Op == ir.OpExtract:
		offset := v.Args[0].Args[0]
		step, _ := analysis.IterationStep(offset, loop, s.nest)
		return step == 0 && isPredictable(offset)
	}
	return (v.Op == ir.OpPhi || v.Effect() == ir.Pure) && !v.Type.IsFloat() &&
		!slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !isPredictable(arg) })
}

func mostSavedOn(v *ir.Value) int {
	switch {
	case v.IsChecked():
		return savedByCheck
	case v.Op == ir.OpEnable:
		return savedByMask
	case match.IsClamp(v):
		return savedByClamp
	case dividesSeldom(v, 4):
		return savedByDivision
	case v.IsExtension() && v.Flags&ir.Narrow == 0:
		return savedByScalar
	}
	return 0
}

// usesLane reports whether v depends on a lane's place in its gang, as far as so many operations back show.
func usesLane(v *ir.Value, depth int) bool {
	return v.Op == ir.OpLane ||
		depth > 0 && slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return usesLane(arg, depth-1) })
}

// endsSoon reports whether an exit test ends a loop within minIterations, as far as constants and the range show.
func (s survey) endsSoon(test *ir.Value, loop *ir.Loop) bool {
	if test.Op.Info().Class != ir.IntCompare || len(loop.Header.Preds) != 2 {
		return false
	}
	for i, arg := range test.Args {
		counter, _ := match.PlusConstant(arg)
		if counter == nil || analysis.Step(counter, loop) == 0 {
			continue
		}
		short := minIterations * abs(analysis.Step(counter, loop))
		start, end := loop.Start(counter), test.Args[1-i]
		if start.IsConst() && end.IsConst() {
			return abs(end.Int()-start.Int()) < short
		}
		for d := range 3 {
			if end.Op == ir.OpFixed && end.Imm == uint64(abi.FrameEnd+8*d) {
				size, known := s.facts.Input(s.plan.RangeInput(), d)
				return s.plan.Tiled || known && size < short
			}
		}
	}
	return false
}
