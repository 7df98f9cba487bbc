package simt

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// regroupProducts adds a 64-bit product last, in each step of a long multiplication. A GPU multiplies and adds 64 bits
// in one instruction, which then finds its addend in a pair of registers already.
//
//	(ulong)a*b + digit + carry
//	=>
//	(ulong)a*b + (digit + carry)
func (l *lowering) regroupProducts() bool {
	isProduct := func(v *ir.Value) bool { return v.Op == ir.OpMul && v.Args[0].Op == ir.OpZExt }
	isDigit := func(v *ir.Value) bool { return v.IsExtension() || v.Op == ir.OpShrU }
	return build.Replace(l.Func, func(b *ir.Builder, v *ir.Value) ([]*ir.Value, bool) {
		inner := slices.IndexFunc(v.Args, func(arg *ir.Value) bool { return arg.Op == ir.OpAdd })
		if v.Op != ir.OpAdd || v.Type != ir.I64 || inner < 0 {
			return nil, false
		}
		terms, carry := v.Args[inner].Args, v.Args[1-inner]
		product := slices.IndexFunc(terms, isProduct)
		if product < 0 || !isDigit(terms[1-product]) || !isDigit(carry) {
			return nil, false
		}
		return []*ir.Value{b.Op(ir.OpAdd, terms[product], b.Op(ir.OpAdd, terms[1-product], carry))}, true
	})
}
