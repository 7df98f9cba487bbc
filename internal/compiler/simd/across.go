package simd

// Where a launch has too few work-items to fill the lanes, each runs alone, and the lanes take the rounds of its inner
// loops instead. That is done in a loop's bare copy, if no round depends on another but through integer sums and the like.

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// maxAcrossStride is the most elements that a round may move an access by, for it to move whole registers.
const maxAcrossStride = 4

// strideOf is how far each round of a loop moves an offset, if that is known.
type strideOf func(offset *ir.Value) (stride int64, steady bool)

// hasOnlyIndependentLoops reports whether the lanes are likely to take the rounds of every inner loop.
func (p *plan) hasOnlyIndependentLoops() bool {
	loops := p.shapes.loops
	return p.Enabled(passAcross) && len(loops.All) > 0 && !slices.ContainsFunc(loops.All, func(loop *ir.Loop) bool {
		_, counted := analysis.FindCounted(loop, loops)
		return loop.Inner && !(counted && analysis.BlocksCost(loop.Blocks) <= maxStretchedCost &&
			areIndependent(loop, p.Facts, func(offset *ir.Value) (int64, bool) { return strideIn(offset, loop, loops, 8) }))
	})
}

// areIndependent reports whether a loop's rounds may run side by side, and would gain by it.
func areIndependent(loop *ir.Loop, facts *analysis.Facts, stride strideOf) bool {
	var accesses []*ir.Value
	gathers := 0
	for _, b := range loop.Blocks {
		for _, v := range b.Values {
			switch {
			case v.Op == ir.OpPhi && b == loop.Header && analysis.Step(v, loop) == 0 && foldedBy(v, loop) == ir.OpInvalid:
				return false
			case (v.Op == ir.OpLoad || v.Op == ir.OpStore) && v.Flags&ir.Volatile == 0:
				if by, steady := stride(v.Args[0]); !steady || abs(by) > maxAcrossStride*v.AccessBytes() {
					gathers += int(v.Count)
				}
				accesses = append(accesses, v)
			case v.Effect() != ir.Pure && v.Op != ir.OpPhi && v.Op != ir.OpExtract && v.Op != ir.OpPoll:
				return false
			}
		}
	}
	return gathers*costPerGather <= analysis.BlocksCost(loop.Blocks) && !slices.ContainsFunc(accesses, func(v *ir.Value) bool {
		return v.Op == ir.OpStore && !staysInItsRound(v, accesses, facts, stride)
	})
}

// staysInItsRound reports whether no other round touches what a store writes.
func staysInItsRound(store *ir.Value, accesses []*ir.Value, facts *analysis.Facts, stride strideOf) bool {
	by, steady := stride(store.Args[0])
	root, at := splitConstant(store.Args[0])
	return steady && !slices.ContainsFunc(accesses, func(other *ir.Value) bool {
		if other.Access().Steady || !facts.MayOverlap(store.Access().Object, other.Access().Object) {
			return false
		}
		otherRoot, otherAt := splitConstant(other.Args[0])
		return other.Access().Object != store.Access().Object || otherRoot != root ||
			max(at+store.AccessBytes(), otherAt+other.AccessBytes())-min(at, otherAt) > abs(by)
	})
}

// foldedBy returns the operation by which a loop folds integers into a phi of its header, in an order that does not
// matter. It is OpInvalid if the loop does anything else with it.
func foldedBy(phi *ir.Value, loop *ir.Loop) ir.Op {
	op, partial := ir.OpInvalid, map[*ir.Value]bool{phi: true}
	for _, b := range loop.Blocks {
		for _, v := range b.Values {
			count := 0
			for _, arg := range v.Args {
				if partial[arg] {
					count++
				}
			}
			switch step := foldingOp(v, partial); {
			case count == 0 || v == phi:
				continue
			case v.Op == ir.OpPhi && b != loop.Header && count == len(v.Args), v.Op == ir.OpSelect && count == 2:
			case count == 1 && step != ir.OpInvalid && (op == ir.OpInvalid || op == step):
				op = step
			default:
				return ir.OpInvalid
			}
			partial[v] = true
		}
	}
	next := phi.Args[loop.Header.PredIndex(loop.Latches[0])]
	if !phi.Type.IsInt() || !partial[next] || slices.ContainsFunc(loop.Header.Phis(), func(other *ir.Value) bool {
		return other != phi && slices.ContainsFunc(other.Args, func(arg *ir.Value) bool { return partial[arg] })
	}) {
		return ir.OpInvalid
	}
	return op
}

func foldingOp(v *ir.Value, partial map[*ir.Value]bool) ir.Op {
	switch {
	case v.Op == ir.OpSub && partial[v.Args[0]]:
		return ir.OpAdd
	case v.Op == ir.OpAdd || v.Op == ir.OpAnd || v.Op == ir.OpOr || v.Op == ir.OpXor || isClamp(v):
		return v.Op
	}
	return ir.OpInvalid
}

// canGoAcross reports, once the usual path has been followed, whether lanes can take the bare rounds.
func (c *interior) canGoAcross() bool {
	for _, b := range c.loop.Blocks {
		for _, v := range b.Values {
			// A report would not know whose it is.
			if v.Op == ir.OpPoll || isChecked(v) && !c.trendOf(v.Args[0]).holds {
				return false
			}
		}
	}
	can := areIndependent(c.loop, c.facts, func(offset *ir.Value) (int64, bool) {
		if !c.trendOf(offset).holds {
			return 0, false
		}
		return c.moving(offset).stride, true
	})
	c.testDemands()
	return can
}

// insertAcross is insertCopy with a round in each lane. The rounds that would not fill them all are left.
func (c *interior) insertAcross(top *ir.Block, copier *ir.Copier, lanes int64) {
	rounds := c.With(ir.OpDivU, c.rounds(), lanes)
	c.test(c.With(ir.OpNe, rounds, 0))
	c.Emit(ir.OpEnable, ir.Void, c.Bool(true))
	lane, before := c.Make(ir.OpLane, ir.I32, 0, 0), c.Block
	latch, ends := c.copyLoop(copier, rounds)
	after := c.Block
	for i, phi := range c.loop.Header.Phis() {
		copied, start := copier.Value(phi), c.starts[phi]
		if step := analysis.Step(phi, c.loop); step != 0 {
			c.Block = before
			copied.Args[1] = c.Op(ir.OpAdd, start, c.With(ir.OpMul, resize(&c.Builder, phi.Type, lane), step))
			ends[i] = c.Op(ir.OpAdd, start, c.With(ir.OpMul, resize(&c.Builder, phi.Type, rounds), lanes*step))
			c.Block = latch
			copied.Args[0] = c.With(ir.OpAdd, copied, lanes*step)
			continue
		}
		c.Block = after
		op := foldedBy(phi, c.loop)
		ends[i] = c.EmitImm(ir.OpAcross, phi.Type, uint64(op), ends[i])
		if op == ir.OpAdd || op == ir.OpXor { // The others do not mind taking the start in every lane.
			copied.Args[1], ends[i] = c.Int(phi.Type, 0), c.Op(op, ends[i], start)
		}
	}
	c.Block = after
	c.Emit(ir.OpEnable, ir.Void, c.With(ir.OpEq, lane, 0))
	detour{top, after, c.refused}.precede(c.loop.Header, c.starts, ends)
}
