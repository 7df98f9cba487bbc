package typecheck

// Clang's __builtin_ functions, as far as real kernels use them.

import (
	"math"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
)

// clangBuiltin checks a call to __builtin_STEM.
func (cc *CallChecker) clangBuiltin(name Name, stem string, args []*ast.Expr) *ast.Expr {
	if c := bitFunction(stem); c != nil {
		return cc.callTo(c, name, args)
	}
	switch stem {
	case "expect":
		cc.checkCount(name, args, 2)
		return cc.expectation(args[0], args[1], name)
	case "assume", "unreachable", "prefetch":
		return cc.exprs.Cast(cc.exprs.Integer(types.Int, 0, name.Pos), types.Void, name.Pos)
	case "constant_p":
		cc.checkCount(name, args, 1)
		return cc.exprs.truthValue(args[0].IsConstant(), name.Pos)
	case "inf", "huge_val":
		return cc.exprs.Float(types.Double, math.Inf(1), name.Pos)
	case "inff", "huge_valf":
		return cc.exprs.Float(types.Float, math.Inf(1), name.Pos)
	case "nan":
		return cc.exprs.Float(types.Double, math.Float64frombits(0x7ff8<<48), name.Pos)
	case "nanf":
		return cc.exprs.Float(types.Float, math.Float64frombits(0x7ff8<<48), name.Pos)
	case "shufflevector":
		return cc.shuffleVector(name, args)
	case "memcpy", "memset":
		return cc.memoryFunction(name, stem, args)
	}
	return cc.mathFunction(name, stem, args)
}

// expectation is x as a long, with a note of whether it is likely to hold.
func (cc *CallChecker) expectation(x, expected *ast.Expr, name Name) *ast.Expr {
	if !x.Type.IsInteger() {
		x = cc.exprs.Cast(x, types.Long, name.Pos)
	}
	e := cc.exprs.Cast(x, types.Long, name.Pos)
	if n, ok := cc.exprs.constants.Integer(expected); ok && n == 0 {
		e.Odds = ast.Unlikely
	} else if ok {
		e.Odds = ast.Likely
	}
	return e
}

// TypesCompatible is __builtin_types_compatible_p.
func (cc *CallChecker) TypesCompatible(name Name, a, b *types.Type) *ast.Expr {
	return cc.exprs.truthValue(types.Same(a, b), name.Pos)
}

// ConvertVector is __builtin_convertvector.
func (cc *CallChecker) ConvertVector(name Name, x *ast.Expr, t *types.Type) *ast.Expr {
	if !x.Type.IsVector() || !t.IsVector() || t.Length != x.Type.Length {
		cc.Failf(name.Pos, "%s needs two vectors of one length, but has %s and %s",
			name.Text, types.Describe(x.Type), types.Describe(t))
	}
	return cc.exprs.node(ast.Expr{Op: ast.Convert, Type: t.Plain(), Pos: name.Pos, X: x})
}

// OffsetOf is __builtin_offsetof. designate applies the fields and indices to a t that lies at address 0.
func (cc *CallChecker) OffsetOf(name Name, t *types.Type, designate func(*ast.Expr) *ast.Expr) *ast.Expr {
	null := cc.exprs.convert(cc.exprs.Integer(types.Int, 0, name.Pos), types.PointerTo(t))
	part := designate(cc.exprs.Dereference(null, name.Pos))
	offset := cc.exprs.fold(cc.exprs.convert(cc.exprs.AddressOf(part, name.Pos), types.Ulong))
	if offset == nil {
		cc.Failf(name.Pos, "the indices in %s must be constants", name.Text)
	}
	return offset
}

func (cc *CallChecker) shuffleVector(name Name, args []*ast.Expr) *ast.Expr {
	if len(args) < 2 || !args[0].Type.IsVector() || !types.Same(args[0].Type, args[1].Type) ||
		!types.IsVectorLength(len(args)-2) {
		cc.Failf(name.Pos, "%s takes two vectors of one type, then 2, 3, 4, 8 or 16 indices", name.Text)
	}
	t, lanes := args[0].Type, make([]uint8, len(args)-2)
	for i, arg := range args[2:] {
		n, ok := cc.exprs.constants.Integer(arg)
		if !ok || n < -1 || n >= 2*t.Length {
			cc.Failf(arg.Pos, "this index must be a constant from -1 to %d", 2*t.Length-1)
		}
		lanes[i] = uint8(n)
	}
	return cc.callTo(signature("shufflevector", lanes, types.VectorOf(t.Elem, len(lanes)), t, t), name, args[:2])
}

// mathFunction serves names such as __builtin_sqrtf and __builtin_isnan from the library.
func (cc *CallChecker) mathFunction(name Name, stem string, args []*ast.Expr) *ast.Expr {
	t := types.Double
	if len(cc.library.Overloads(stem)) == 0 {
		stem, t = strings.TrimSuffix(stem, "f"), types.Float
	}
	for _, c := range cc.library.formsOfWidth(stem, 1) {
		if len(c.Params) > 0 && c.Params[0] == t {
			return cc.callTo(c, name, args)
		}
	}
	cc.Failf(name.Pos, "kiln does not have %s; use one of OpenCL C's own functions", name.Text)
	return nil
}

// bitFunction gives the signature of one of the functions on the bits of an integer, or nil.
func bitFunction(name string) *ast.Callee {
	switch stem := strings.TrimRight(name, "l"); stem {
	case "clz", "ctz", "popcount", "parity", "ffs":
		if stem != name {
			return signature(stem, nil, types.Int, types.Ulong)
		}
		return signature(stem, nil, types.Int, types.Uint)
	}
	stem := strings.TrimRight(name, "0123456789")
	size := slices.Index([]string{"16", "32", "64"}, name[len(stem):])
	switch t := types.IntegerOfSize(1<<(size+1), false); {
	case name == "abs":
		return operation(ir.OpAbs, types.Int)
	case name == "labs", name == "llabs":
		return operation(ir.OpAbs, types.Long)
	case size >= 0 && (stem == "bswap" || stem == "bitreverse"):
		return signature(stem, nil, t, t)
	case size > 0 && stem == "rotateleft":
		return operation(ir.OpRotl, t)
	case size > 0 && stem == "rotateright":
		return signature(stem, nil, t, t, t)
	}
	return nil
}

// memoryFunction checks memcpy or memset.
func (cc *CallChecker) memoryFunction(name Name, stem string, args []*ast.Expr) *ast.Expr {
	cc.checkCount(name, args, 3)
	to, from := args[0].Type, args[1].Type
	if stem == "memset" {
		from = types.Uchar
	}
	if !to.IsPointer() || to.Elem.Space() == ir.Constant || stem == "memcpy" && !from.IsPointer() {
		cc.Failf(name.Pos, "%s needs pointers, the first to memory that can be written", name.Text)
	}
	result := types.PointerTo(types.Void.Qualified(to.Elem.Quals & types.Spaces))
	return cc.callTo(signature(stem, nil, result, to, from, types.Ulong), name, args)
}
