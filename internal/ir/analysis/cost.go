package analysis

import "github.com/kiln/kiln/internal/ir"

// Cost is roughly the cycles for which v keeps a vector unit busy.
func Cost(v *ir.Value) int {
	switch v.Op {
	case ir.OpPhi, ir.OpExtract, ir.OpCopy, ir.OpBitcast:
		return 0
	case ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU:
		if v.Args[1].IsConst() {
			return 6
		}
		return 24
	case ir.OpFDiv, ir.OpSqrt, ir.OpRsqrt:
		return 8
	case ir.OpLoad, ir.OpStore, ir.OpAtomic:
		return 2 * int(max(v.Count, 1))
	}
	return 1
}

// BlocksCost is the Cost of all that blocks hold, with their ends.
func BlocksCost(blocks []*ir.Block) int {
	cost := len(blocks)
	for _, b := range blocks {
		for _, v := range b.Values {
			cost += Cost(v)
		}
	}
	return cost
}
