package plan

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// A part has as many lanes as a register has 32-bit values, so each 64-bit value takes two registers. Where those
// would spill, a gang of half as many lanes does the same work with half the registers.

// minParallelism is how many operations must be independent, on average, for one register of lanes to keep the vector
// units busy.
const minParallelism = 4

// hottest is the blocks of the costliest inner loop, or else of the whole kernel.
func (k *Kernel) hottest() []*ir.Block {
	blocks, most := k.Func.Blocks, analysis.BlocksCost(k.Func.Blocks)/8
	for _, loop := range k.Loops.All {
		if cost := analysis.BlocksCost(loop.Blocks); loop.Inner && cost > most {
			blocks, most = loop.Blocks, cost
		}
	}
	return blocks
}

// spillsWideValues reports whether the kernel computes mostly in 64 bits, on more values than the registers hold.
func (k *Kernel) spillsWideValues() bool {
	blocks, wide, all := k.hottest(), 0, 0
	for v := range ir.Values(blocks) {
		if k.IsVarying(v) && v.Type != ir.Tuple && v.Type != ir.Void {
			all += analysis.Cost(v)
			wide += analysis.Cost(v) * (v.Type.Bytes() / 8)
		}
	}
	return k.Enabled(HalfGangs) && 3*wide > 2*all && k.registerPressure(blocks) > k.Target.Registers
}

// isParallel reports whether blocks have much to do beside their longest chain of operations.
func (k *Kernel) isParallel(blocks []*ir.Block) bool {
	cost, chain := k.longestChain(blocks)
	return cost >= minParallelism*chain
}
