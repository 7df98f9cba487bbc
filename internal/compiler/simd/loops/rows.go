package loops

import (
	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/pass"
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
		opt.UnrollPartly(folder, row.Counted, row.Factor, k.Loops, k.Facts)
	}
	opt.Tidy(k.Func)
	if opt.EliminateLoads(pass.NewUnit(k.Func, k.Facts, pass.Options{})) {
		opt.Tidy(k.Func)
	}
	opt.CombineChosen(k.Func, k.Facts, walks)
	return len(walks) > 0
}
