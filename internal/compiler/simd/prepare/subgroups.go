package prepare

import (
	"maps"
	"math/bits"

	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// FitSubGroups makes each sub-group a gang, which must fill a register, and finds out how far its lanes keep in step.
//
//	before:  if (ballot(true) != all) fault();  y = shuffle(x, j)
//	after:   y = shuffle(x, j)
func FitSubGroups(u *pass.Unit, lanes int) {
	size := opt.SubGroupSize(u.Func)
	if size == 0 || u.Facts.Fitted {
		return
	}
	var group [3]int
	for d := range group {
		extent, _ := u.Facts.Input(ir.InputLocalSize, d)
		group[d] = int(extent)
	}
	items := group[0] * group[1] * group[2]
	size = min(size, max(lanes, 1<<bits.Len(uint(items-1))))
	box, areFull := analysis.SubGroupBox(size, group)
	if !areFull {
		if items != group[0] {
			flatten(u, group)
		}
		box, areFull = [3]int{size, 1, 1}, items%size == 0
	}
	convergence := opt.FindConvergence(u, box)
	for v := range ir.Values(u.Func.Blocks) {
		if v.IsCollective() {
			v.Imm = uint64(size)
		}
	}
	u.Facts.SubGroup, u.Facts.MasksSubGroups = box, !areFull || convergence != opt.InStep
	if !u.Facts.MasksSubGroups {
		opt.AssumeInStep(u)
	}
	if u.Facts.GathersSubGroups = convergence == opt.MayScatter; u.Facts.GathersSubGroups {
		opt.RankCollectives(u.Func)
		u.Invalidate()
	}
}

// flatten makes the group one row, whose local id is the linear one.
func flatten(u *pass.Unit, group [3]int) {
	below := [3]int64{1, int64(group[0]), int64(group[0] * group[1])}
	build.Replace(u.Func, func(b *ir.Builder, v *ir.Value) ([]*ir.Value, bool) {
		if v.Op != ir.OpLocalID && v.Op != ir.OpGlobalID {
			return nil, false
		}
		d, extent := int(v.Imm), int64(group[v.Imm])
		id := build.ArithImm(b, ir.OpDivU, b.EmitImm(ir.OpLocalID, ir.I32, 0), below[d])
		id = build.ResizeNarrow(b, v.Type, build.ArithImm(b, ir.OpRemU, id, extent))
		if v.Op == ir.OpGlobalID {
			start := b.Input(v.Type, ir.Input{Kind: ir.InputGlobalOffset, Index: uint16(d)})
			if offset, known := u.Facts.Input(ir.InputGlobalOffset, d); known {
				start = b.Int(v.Type, offset)
			}
			start = build.Arith(b, ir.OpAdd, build.ArithImm(b, ir.OpMul, b.EmitImm(ir.OpGroupID, v.Type, v.Imm), extent), start)
			id = build.Arith(b, ir.OpAdd, start, id)
		}
		return []*ir.Value{id}, true
	})
	u.Facts.Inputs, u.Facts.FlatGroups = maps.Clone(u.Facts.Inputs), true
	for d, extent := range [3]int{group[0] * group[1] * group[2], 1, 1} {
		u.Facts.Inputs[ir.Input{Kind: ir.InputLocalSize, Index: uint16(d)}] = uint64(extent)
	}
	u.Func.Cleanup()
	opt.Tidy(u.Func)
	u.Invalidate()
}
