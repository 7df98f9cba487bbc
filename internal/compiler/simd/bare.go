package simd

// What the passes share that run some rounds of a loop in a bare copy, before each round of the loop itself.

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// countRounds makes a copy with no way out go round so many times, one at least, and goes on in a block after it.
// The header must have its latch as the first of two predecessors. It returns the count, an I64 from zero.
func countRounds(f *build.Folder, header, latch *ir.Block, rounds *ir.Value) (round *ir.Value) {
	f.Block = latch
	round = f.NewValue(ir.OpPhi, ir.I64)
	round.Block, header.Values = header, slices.Insert(header.Values, 0, round)
	round.SetArgs(f.With(ir.OpAdd, round, 1), f.Int(ir.I64, 0))
	latch.Kind, latch.Cond = ir.Branch, f.Op(ir.OpLtU, round.Args[0], rounds)
	f.Block = f.NewBlock()
	latch.Succs, f.Block.Preds = append(latch.Succs, f.Block), []*ir.Block{latch}
	return round
}

// detour is the tests and the copy. It begins at top, and ends in after or, if a test fails, in refused.
type detour struct{ top, after, refused *ir.Block }

// precede has each round of a loop take the detour first. The header's phis become ends after the copy, and starts
// after a refusal.
func (d detour) precede(header *ir.Block, starts map[*ir.Value]*ir.Value, ends []*ir.Value) {
	d.top.Preds, header.Preds = header.Preds, nil
	for _, pred := range d.top.Preds {
		pred.Succs[0] = d.top
	}
	d.after.JumpTo(header)
	d.refused.JumpTo(header)
	for i, phi := range header.Phis() {
		phi.SetArgs(ends[i], starts[phi])
	}
}

// roomIn builds the number of offsets at which an access fits in its object.
func roomIn(f *build.Folder, facts *analysis.Facts, access *ir.Value) *ir.Value {
	object := access.Access().Object
	size, known := facts.Size(object)
	bytes := f.Int(ir.I64, size)
	if !known {
		bytes = f.Make(ir.OpInput, ir.I64, 0, ir.Input{Kind: ir.InputSize, Index: uint16(object.Param)}.Pack())
	}
	return f.With(ir.OpMaxS, f.With(ir.OpAdd, bytes, 1-access.AccessBytes()), 0)
}
