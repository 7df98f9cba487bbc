package prepare

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// WidenLimbs keeps the limbs of long multiplication in 64 bits from one iteration to the next. To pack vectors of them
// into 32-bit lanes, and to unpack them again, costs as much as the arithmetic.
//
//	before:  t = phi(0, u);  s = a*b + zext t;  u = trunc s
//	after:   w = phi(0, s);  s = a*b + zext trunc w             which is one AND
func WidenLimbs(f *ir.Func) (changed bool) {
	isLimb := func(v *ir.Value) bool { return v.Op == ir.OpTrunc && v.Args[0].AddsWideProduct() }
	for _, b := range f.Blocks {
		var wide []*ir.Value
		for _, phi := range b.Phis() {
			if !slices.ContainsFunc(phi.Args, isLimb) {
				continue
			}
			w := f.NewValue(ir.OpPhi, ir.I64, phi.Args...)
			for i, arg := range w.Args {
				if w.Args[i] = f.NewValue(ir.OpZExt, ir.I64, arg); isLimb(arg) {
					w.Args[i] = arg.Args[0]
				}
			}
			w.Block, wide = b, append(wide, w)
			phi.ReplaceWith(f.NewValue(ir.OpTrunc, ir.I32, w))
		}
		if wide != nil {
			b.Values, changed = append(wide, b.Values...), true
		}
	}
	return changed
}
