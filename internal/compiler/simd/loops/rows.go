package loops

import (
	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/simd/plan"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// UnrollRows unrolls the kernel's RowLoops, and joins the adjacent accesses that result. Each lane then moves a record
// of several elements, which widening does by transposition where it would have gathered. opt.Tidy must follow.
//
//	before:  for (k = 0; k < n; k++) sum += a[row*n + k]
//	after:   for (k = 0; k+4 <= n; k += 4) { x = load4 a[row*n + k];  sum += x0;  sum += x1;  ... }
//	         for (; k < n; k++) sum += a[row*n + k]
func UnrollRows(k *plan.Kernel) bool {
	folder, walks := build.NewFolder(k.Func.Entry()), map[*ir.Access]bool{}
	for _, row := range k.RowLoops() {
		for _, v := range row.Walks {
			own := *v.Access() // Its copies will share this, and so can be told from other accesses.
			v.Aux, walks[&own] = &own, true
		}
		unrollRow(folder, k, row)
	}
	opt.Tidy(k.Func)
	opt.CombineChosen(k.Func, k.Facts, walks)
	return len(walks) > 0
}

// unrollRow checks the loop's walks at their two ends, so that the copies need no checks and can be joined. If any lane
// would stray, the whole gang leaves its rows to the original loop, which reports the faults.
func unrollRow(b *build.Folder, k *plan.Kernel, row plan.RowLoop) {
	var inside []*ir.Value
	opt.UnrollPartly(b, row.Counted, row.Factor, func(trips *ir.Value) *ir.Value {
		w := opt.NewWalker(b, row.Counted, k.Loops, trips, int64(row.Factor))
		for _, v := range row.Latch().Values {
			if step, isWalk := opt.WalkStep(v, row.Loop, k.Loops); isWalk && v.IsChecked() {
				w.RequireInside(v, w.AtStart(v.Args[0]), step, k.Facts)
				inside, v.Flags = append(inside, v), v.Flags&^ir.Checked // only while it is copied
			}
		}
		if inside == nil {
			return b.Bool(true)
		}
		return b.Emit(ir.OpEvery, ir.Bool, w.Safe)
	})
	for _, v := range inside {
		v.Flags |= ir.Checked
	}
}
