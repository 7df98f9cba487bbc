package lower

// What a strict launch adds while calls are inlined: the check for overflow, and what package sanitize needs to find
// the origins of NaNs.

import (
	"math"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/lists"
)

var (
	operators    = map[ir.Op]string{ir.OpAdd: "+", ir.OpSub: "-", ir.OpMul: "*", ir.OpDivS: "/", ir.OpRemS: "%"}
	narrowTypes  = map[ir.Mem]string{ir.MemS8: "char", ir.MemU8: "uchar", ir.MemS16: "short", ir.MemU16: "ushort"}
	integerTypes = map[ir.Type]string{ir.I32: "int", ir.I64: "long"}
)

// checkFit takes ir.Fits off a copied value, and appends the check that it asks for.
//
//	z = x + y;
//	=>
//	if (((x ^ z) & (y ^ z)) < 0) fault(x, y); z = x + y;
func (in *inliner) checkFit(v, original *ir.Value, it *instance) {
	if in.isStrict() && in.shallow {
		return // It is left for the copies of the prepared body.
	}
	narrow, file := v.Mem, original.Pos.File
	v.Flags, v.Mem = v.Flags&^ir.Fits, ir.MemNone
	if !in.isStrict() || it.library && !it.converts || !it.library && file != nil && file.IsLibrary && !file.IsBinary {
		return
	}
	b, x := in.b, v.Args[0]
	site := &ir.Site{Kind: check.Overflow, Pos: v.Pos, Note: operators[v.Op], Hint: narrowTypes[narrow],
		Bytes: int64(x.Type.Bytes())}
	if narrow == ir.MemNone {
		if site.Hint = integerTypes[v.Type]; v.Op == ir.OpFToU {
			site.Hint = "u" + site.Hint
		}
	}
	if x.Type.IsFloat() {
		build.Fault(b, leavesRange(b, v, narrow), site, build.Bitcast(b, intType(site.Bytes), x))
	} else {
		build.Fault(b, overflows(b, v, narrow), site, v.Args...)
	}
}

// overflows appends the test that the exact result of signed arithmetic does not fit.
func overflows(b *ir.Builder, v *ir.Value, narrow ir.Mem) *ir.Value {
	op := func(op ir.Op, x, y *ir.Value) *ir.Value { return build.Arith(b, op, x, y) }
	x, y, zero := v.Args[0], v.Args[1], b.Int(v.Type, 0)
	if narrow == ir.MemNone && (v.Op == ir.OpDivS || v.Op == ir.OpRemS) {
		return op(ir.OpAnd, op(ir.OpEq, x, b.Const(v.Type, v.Type.SignBit())), build.ArithImm(b, ir.OpEq, y, -1))
	}
	switch z := op(v.Op, x, y); {
	case narrow != ir.MemNone:
		return op(ir.OpNe, z, build.LowElement(b, narrow, z))
	case v.Op == ir.OpAdd:
		return op(ir.OpLtS, op(ir.OpAnd, op(ir.OpXor, x, z), op(ir.OpXor, y, z)), zero)
	case v.Op == ir.OpSub:
		return op(ir.OpLtS, op(ir.OpAnd, op(ir.OpXor, x, z), op(ir.OpXor, x, y)), zero)
	default:
		return op(ir.OpNe, op(ir.OpMulHiS, x, y), build.ArithImm(b, ir.OpShrS, z, v.Type.Bits()-1))
	}
}

// leavesRange appends the test that the float of a conversion is a NaN, or has a whole part that does not fit.
func leavesRange(b *ir.Builder, v *ir.Value, narrow ir.Mem) *ir.Value {
	bits, x := int(v.Type.Bits()), v.Args[0]
	if narrow != ir.MemNone {
		bits = 8 * narrow.Bytes()
	}
	least, end := -math.Ldexp(1, bits-1), math.Ldexp(1, bits-1)
	if v.Op == ir.OpFToU || narrow == ir.MemU8 || narrow == ir.MemU16 {
		least, end = 0, 2*end
	}
	above := build.Arith(b, ir.OpFLe, b.Float(x.Type, least), build.Arith(b, ir.OpFTrunc, x))
	return build.Arith(b, ir.OpNot, build.Arith(b, ir.OpAnd, above, build.Arith(b, ir.OpFLt, x, b.Float(x.Type, end))))
}

// checkBuiltinCall appends the checks of a built-in function's arguments, and says which its own instance needs.
func (in *inliner) checkBuiltinCall(builtin *ir.Func, caller, it *instance) {
	name := builtin.Name
	it.converts = (!caller.library || caller.converts) && strings.HasPrefix(name, "convert_") &&
		!strings.Contains(name, "_sat")
	it.isNamed = caller.isNamed || computesFloats(builtin)
	if caller.library || name != "mul24" && name != "mad24" {
		return
	}
	b, bias := in.b, int64(1<<23)
	site := &ir.Site{Kind: check.Overflow, Pos: b.At, Note: name, Hint: "int", Bytes: 4}
	if strings.Contains(builtin.Pos.File.Name, "(uint") { // Only the name of its source has the signature.
		site.Hint, bias = "uint", 0
	}
	x, y := it.args[0], it.args[1]
	both := build.Arith(b, ir.OpOr, build.ArithImm(b, ir.OpAdd, x, bias), build.ArithImm(b, ir.OpAdd, y, bias))
	build.Fault(b, build.Arith(b, ir.OpLeU, b.Int(ir.I32, 1<<24), both), site, x, y)
}

// computesFloats reports whether a built-in works its floats out from its float arguments alone, and does not merely
// move them. Its insides may then make and drop NaNs as they please.
func computesFloats(builtin *ir.Func) bool {
	moves := func(word string) bool { return strings.Contains(builtin.Name, word) }
	return slices.ContainsFunc(builtin.Params, ir.Type.IsFloat) && slices.ContainsFunc(builtin.Results, ir.Type.IsFloat) &&
		!slices.ContainsFunc([]string{"__", "group", "atom", "image", "select", "shuffle"}, moves)
}

// nameResults ties the results of a built-in to its arguments.
func (in *inliner) nameResults(builtin *ir.Func, it *instance, results []*ir.Value) {
	floats := lists.Filter(it.args, func(arg *ir.Value) bool { return arg.Type.IsFloat() })
	in.b.At = it.call
	for i, result := range results {
		results[i] = in.b.Emit(ir.OpReturned, result.Type, append([]*ir.Value{result}, floats...)...)
		results[i].Aux = builtin.Name
	}
}
