package simd

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// mayHaveInterior looks, with no analysis of lanes, for a long inner loop whose bare copy could save enough.
func (p *plan) mayHaveInterior(loop *ir.Loop, loops *ir.Loops) bool {
	if !loop.Inner || loop.Header.Cold {
		return false
	}
	cost := analysis.BlocksCost(loop.Blocks)
	if cost > maxInteriorCost/2 {
		return false
	}
	foreseen, saving := map[*ir.Value]bool{}, 0
	isForeseen := func(v *ir.Value) bool { return foreseen[v] || !loops.Holds(loop, v.Block) }
	for _, b := range loop.Blocks {
		for _, v := range b.Values {
			if foreseen[v] = mayBeForeseen(v, loop, loops, isForeseen); len(v.Args) > 0 && isForeseen(v.Args[0]) {
				saving += mostSavedOn(v)
			}
		}
		if b.Kind != ir.Branch {
			continue
		}
		leaves := slices.ContainsFunc(b.Succs, func(next *ir.Block) bool { return !loops.Holds(loop, next) })
		switch {
		case leaves && (!isForeseen(b.Cond) || p.endsSoon(b.Cond, loop)):
			return false
		case isForeseen(b.Cond) && (!leaves || comesFromLanes(b.Cond, 6)):
			saving += savedByMask
		}
	}
	return p.batch.Lanes() == 1 || repays(saving, cost)
}

// mayBeForeseen reports whether a value in a loop follows from its counters and from what it does not change.
func mayBeForeseen(v *ir.Value, loop *ir.Loop, loops *ir.Loops, isForeseen func(*ir.Value) bool) bool {
	switch {
	case v.Op == ir.OpPhi && v.Block == loop.Header:
		return analysis.Step(v, loop) != 0
	case v.Op == ir.OpExtract:
		offset := v.Args[0].Args[0]
		stride, _ := strideIn(offset, loop, loops, 8)
		return stride == 0 && isForeseen(offset)
	}
	return (v.Op == ir.OpPhi || v.Effect() == ir.Pure) && !v.Type.IsFloat() &&
		!slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !isForeseen(arg) })
}

func mostSavedOn(v *ir.Value) int {
	switch {
	case isChecked(v):
		return savedByCheck
	case v.Op == ir.OpEnable:
		return savedByMask
	case isClamp(v):
		return savedByClamp
	case isDivision(v):
		return savedByDivision
	case v.IsExtension() && v.Flags&ir.Narrow == 0:
		return savedByScalar
	}
	return 0
}

// comesFromLanes reports whether a lane's place in its batch goes into v, as far as so many steps back show.
func comesFromLanes(v *ir.Value, depth int) bool {
	return v.Op == ir.OpLane || depth > 0 && slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return comesFromLanes(arg, depth-1) })
}

// endsSoon reports whether a test ends a loop after a few rounds, as far as constants and the range show.
func (p *plan) endsSoon(test *ir.Value, loop *ir.Loop) bool {
	if test.Op.Info().Class != ir.IntCompare || len(loop.Header.Preds) != 2 {
		return false
	}
	for i, arg := range test.Args {
		counter, _ := splitConstant(arg)
		if counter == nil || analysis.Step(counter, loop) == 0 {
			continue
		}
		few := minInteriorRounds * abs(analysis.Step(counter, loop))
		start, end := counter.Args[1-loop.Header.PredIndex(loop.Latches[0])], test.Args[1-i]
		if start.IsConst() && end.IsConst() {
			return abs(end.Int()-start.Int()) < few
		}
		for d := range 3 {
			if end.Op == ir.OpFixed && end.Imm == uint64(FrameBoxEnd+8*d) {
				count, known := p.Facts.Input(p.boxCounts(), d)
				return p.tiled || known && count < few
			}
		}
	}
	return false
}
