package opt

import (
	"math"
	"slices"

	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// maxVersionedCost bounds the cost of all the loops that versionLoops copies.
const maxVersionedCost = 1500

// versionLoops is for walks along memory whose bounds were loaded, and so may differ between work-items: through a raw
// pointer, or a row of a Go slice of slices. A work-item whose walks start and end inside runs a copy without tests.
//
//	for (; j < n; j++) { if (j >= length) fault(); else f(j); }
//	=>
//	if (j < length && n-1 < length) for (; j < n; j++) f(j);  ... then the original loop, which is cold
func versionLoops(u *pass.Unit) bool {
	loops, budget := u.Loops(), maxVersionedCost
	var chosen []analysis.Counted
	for _, loop := range loops.All {
		counted, ok := analysis.FindCounted(loop, loops)
		if !ok || !loop.Inner || loop.Header.Cold || counted.MayWrap() || walkTests(loop, loops) == nil {
			continue
		}
		if cost := analysis.BlocksCost(loop.Blocks); cost <= budget {
			chosen, budget = append(chosen, counted), budget-cost
		}
	}
	if chosen == nil {
		return false
	}
	folder := build.NewFolder(u.Func.Entry())
	for _, loop := range chosen {
		versionLoop(folder, loop, loops)
	}
	return true
}

// walkTests returns the blocks that end in the bounds test of a walk. It returns none unless the loop, once those pass,
// can be left only by its header and has nothing that other work-items must reach too.
func walkTests(loop *ir.Loop, loops *ir.Loops) (tests []*ir.Block) {
	for _, b := range loop.Blocks {
		if slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Suspends() || v.IsCollective() }) {
			return nil
		} else if b != loop.Header && isWalkTest(b, loop, loops) {
			tests = append(tests, b)
		} else if b != loop.Header && loops.Leaves(loop, b) {
			return nil
		}
	}
	return tests
}

func isWalkTest(b *ir.Block, loop *ir.Loop, loops *ir.Loops) bool {
	if b.Kind != ir.Branch || b.Cond.Op != ir.OpLtU || !b.Succs[1].Cold || b.Succs[0].Cold ||
		!loops.Holds(loop, b.Succs[0]) || !loops.Dominates(b, loop.Latch()) {
		return false
	}
	index, bound := b.Cond.Args[0], b.Cond.Args[1]
	step, isAffine := analysis.IterationStep(index, loop, loops)
	return isAffine && -maxWalkStep < step && step < maxWalkStep && index.Type == ir.I64 &&
		!loops.Holds(loop, bound.Block) && isLoaded(bound, 4)
}

// isLoaded reports whether v is computed from a load, as far as so many operations back show.
func isLoaded(v *ir.Value, depth int) bool {
	return v.Op == ir.OpExtract ||
		depth > 0 && slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return isLoaded(arg, depth-1) })
}

func versionLoop(b *build.Folder, loop analysis.Counted, loops *ir.Loops) {
	header, before, tests := loop.Header, loop.Preheader(), walkTests(loop.Loop, loops)
	b.Block, b.At = before, header.Pos
	iterates, trips := loop.Trips(b, loop.Start)
	walker := NewWalker(b, loop, loops, trips, 1)
	walker.Require(iterates[0])
	for _, test := range tests {
		index, bound := test.Cond.Args[0], test.Cond.Args[1]
		step, _ := analysis.IterationStep(index, loop.Loop, loops)
		walker.Require(b.With(ir.OpLtU, bound, math.MaxInt64)) // so that no walk can wrap and come back
		walker.requireBelow(walker.AtStart(index), step, bound)
	}

	copier := ir.NewCopier(b.Func, b.Func)
	copier.Copy(loop.Blocks)
	for _, test := range tests {
		copier.Block(test).TakeOnly(0)
	}
	fast, enter, skip, after, join := copier.Block(header), b.NewBlock(), b.NewBlock(), b.NewBlock(), b.NewBlock()
	before.BranchTo(walker.Safe, enter, skip)
	enter.JumpTo(fast)
	fast.Succs[1-loop.Stay].RemovePred(fast)
	fast.Succs[1-loop.Stay], after.Preds = after, []*ir.Block{fast}
	skip.JumpTo(join)
	after.JumpTo(join)
	entry := header.PredIndex(before)
	b.Block = join
	for _, phi := range header.Phis() {
		own := copier.Value(phi)
		own.Args = append(own.Args, phi.Args[entry])
		phi.Args[entry] = b.Emit(ir.OpPhi, phi.Type, phi.Args[entry], own)
	}
	join.Kind, join.Succs, header.Preds[entry] = ir.Jump, []*ir.Block{header}, join
	for _, block := range loop.Blocks[1:] {
		block.Cold = true
	}
}
