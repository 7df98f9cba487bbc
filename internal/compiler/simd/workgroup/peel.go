package workgroup

import (
	"math/bits"

	"github.com/kiln/kiln/internal/compiler/simd/plan"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// Alignment peeling. A store bypasses the caches only where a gang fills whole cache lines. If a row's first element
// does not start one, as in a stencil that leaves out its border, the row's gangs start early, with some lanes off.
//
//	before:  for x = 1, 17, 33, ... { out[x + lane] = ... }
//	after:   for x = 0, 16, 32, ... { if x+lane >= 1 { out[x + lane] = ... } }

const (
	// maxPeeledWork is the most that a work-item may cost for memory to be what it waits for.
	maxPeeledWork = 120
	// minPeeledGangs is the length from which a row repays its extra gang.
	minPeeledGangs = 16
)

// storeToAlign returns a store of adjacent elements to a streamed buffer, or nil if rows are not worth peeling.
func (c *copier) storeToAlign() *ir.Value {
	width, known := c.facts.Input(ir.InputGlobalSize, 0)
	if c.plan.Grouped || c.plan.Tiled || !c.facts.Narrow || c.plan.Work > maxPeeledWork ||
		c.gang.Size[0] < c.gang.PartLanes || !known || width < int64(minPeeledGangs*c.gang.Size[0]) {
		return nil
	}
	for v := range ir.Values(c.kernel.Func.Blocks) {
		if v.Op != ir.OpStore || !c.plan.IsStreamed(v.Access().Object) || v.Mem.Bytes() < 4 {
			continue
		}
		offset, size := v.Args[0], v.AccessBytes()
		if c.kernel.Of(offset).Stride[0] == size && c.kernel.fromIDs[offset.ID] && size < plan.CacheLine &&
			bits.OnesCount64(uint64(size)) == 1 {
			return v
		}
	}
	return nil
}

// peel returns where the gangs of a row should begin, if the row begins at start.
func (c *copier) peel(start *ir.Value) *ir.Value {
	store := c.storeToAlign()
	if store == nil {
		return start
	}
	c.position[0] = start
	offset, size := c.rematerialise(store.Args[0]), store.AccessBytes()
	period := min(plan.CacheLine, size*int64(c.gang.Size[0]))
	if int(analysis.FindAlignment(c.Func, [3]uint8{64, 64, 64}).Of(offset)) >= bits.TrailingZeros64(uint64(period)) {
		return start
	}
	c.rowStart = start
	base := c.EmitImm(ir.OpFixed, ir.I64, uint64(c.frame.Place(store.Access().Object, 0)))
	misalignment := c.with(ir.OpAnd, c.Op(ir.OpAdd, base, c.Emit(ir.OpFirst, ir.I64, offset)), period-1)
	return c.Op(ir.OpSub, start, c.as(ir.I32, c.with(ir.OpDivU, misalignment, size)))
}
