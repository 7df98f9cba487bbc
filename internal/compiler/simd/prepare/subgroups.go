package prepare

import (
	"math/bits"

	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// FitSubGroups makes each sub-group a gang, if it has a gang's shape and its lanes can run in lock step. Otherwise it
// emulates the collectives.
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
	if items == group[0] {
		box = [3]int{size, 1, 1}
	}
	convergence := opt.MayScatter
	if size >= lanes && (areFull || items == group[0]) {
		convergence = opt.FindConvergence(u, box)
	}
	if convergence == opt.MayScatter {
		opt.EmulateCollectives(u, group, opt.Waiting{Yields: true})
		return
	}
	for v := range ir.Values(u.Func.Blocks) {
		if v.IsCollective() {
			v.Imm = uint64(size)
		}
	}
	u.Facts.SubGroup, u.Facts.MasksSubGroups = box, !areFull || convergence != opt.InStep
	if !u.Facts.MasksSubGroups {
		opt.AssumeInStep(u)
	}
}
