package simd

// An output is written past the caches only where a batch fills whole lines. If a kernel's ids do not start at one,
// as in a stencil that leaves out its border, each row's batches start a few lanes early, with those lanes off.

import (
	"math/bits"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

const (
	// maxSkewedWork is the most that a work-item may do for memory to be what it waits for.
	maxSkewedWork = 120
	// minSkewedBatches is the length from which a row repays its extra batch.
	minSkewedBatches = 16
)

// storeToAlign returns a store of adjacent elements to a streamed buffer, or nil if rows are not worth skewing.
func (g *grouper) storeToAlign() *ir.Value {
	width, known := g.Facts.Input(ir.InputGlobalSize, 0)
	if g.grouped || g.tiled || !g.Facts.Narrow || g.program.Work > maxSkewedWork || g.batch.Size[0] < g.batch.Chunk ||
		!known || width < int64(minSkewedBatches*g.batch.Size[0]) {
		return nil
	}
	for _, b := range g.kernel.Blocks {
		for _, v := range b.Values {
			if v.Op != ir.OpStore || !slices.Contains(g.program.streamed, v.Access().Object) || v.Mem.Bytes() < 4 {
				continue
			}
			offset, bytes := v.Args[0], v.AccessBytes()
			if s := g.shapes.of(offset); s.kind == linear && s.step[0] == bytes && g.fromIDs[offset.ID] &&
				bytes < cacheLine && bits.OnesCount64(uint64(bytes)) == 1 {
				return v
			}
		}
	}
	return nil
}

// skewed returns where the batches of a row that starts at start should begin.
func (g *grouper) skewed(start *ir.Value) *ir.Value {
	store := g.storeToAlign()
	if store == nil {
		return start
	}
	g.place[0], g.rebuilt = start, map[*ir.Value]*ir.Value{}
	offset, bytes := g.rebuild(store.Args[0]), store.AccessBytes()
	period := min(cacheLine, bytes*int64(g.batch.Size[0]))
	if zeros := analysis.FindAlignment(g.Func, [3]uint8{64, 64, 64}).Of(offset); int(zeros) >= bits.TrailingZeros64(uint64(period)) {
		return start
	}
	base := g.EmitImm(ir.OpFixed, ir.I64, uint64(g.program.place(store.Access().Object, 0)))
	past := g.Op(ir.OpAnd, g.Op(ir.OpAdd, base, g.Emit(ir.OpFirst, ir.I64, offset)), g.Int(ir.I64, period-1))
	g.rowStart = start
	return g.Op(ir.OpSub, start, g.as(ir.I32, g.Op(ir.OpDivU, past, g.Int(ir.I64, bytes))))
}

// inSkewedRow builds the test that a lane is between the ends of its row.
func (g *grouper) inSkewedRow() *ir.Value {
	x := g.Op(ir.OpAdd, g.place[0], g.lane(0))
	return g.Op(ir.OpAnd, g.Op(ir.OpLeS, g.rowStart, x), g.Op(ir.OpLtS, x, g.boxEnd(0)))
}
