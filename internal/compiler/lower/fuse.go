package lower

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// fuse turns a*b+c into one operation where the product and the sum are in one expression, preferring the left
// product, as Clang does. It leaves nothing Fusable.
//
//	y = a*b + c;
//	=>
//	y = fma(a, b, c);
func fuse(f *ir.Func) {
	isProduct := func(v *ir.Value) bool {
		return v.Op == ir.OpFMul && v.Flags&ir.Fusable != 0 && (!v.Args[0].IsConst() || !v.Args[1].IsConst())
	}
	build.Rewrite(f, func(b *ir.Builder, v *ir.Value) {
		if v.Flags&ir.Fusable != 0 && (v.Op == ir.OpFAdd || v.Op == ir.OpFSub) {
			signed := func(x *ir.Value) *ir.Value {
				if v.Op == ir.OpFSub {
					return build.Arith(b, ir.OpFNeg, x)
				}
				return x
			}
			if left, right := v.Args[0], v.Args[1]; isProduct(left) {
				v.SetArgs(left.Args[0], left.Args[1], signed(right))
				v.Op = ir.OpFma
			} else if isProduct(right) {
				v.SetArgs(signed(right.Args[0]), right.Args[1], left)
				v.Op = ir.OpFma
			}
		}
		b.Block.Append(v)
	})
	for v := range ir.Values(f.Blocks) {
		v.Flags &^= ir.Fusable
	}
}
