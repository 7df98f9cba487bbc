package typecheck

// The signatures of the functions that have no body: work-item functions, barrier, as_TYPE and the library's
// primitives.

import (
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
)

// intrinsic checks a call to a function that has no body. It returns nil for any other name.
func (cc *CallChecker) intrinsic(name Name, args []*ast.Expr) *ast.Expr {
	if c := workItemFunction(name.Text); c != nil {
		if name.Text == "work_group_barrier" && len(args) == 2 {
			if cc.exprs.Version >= 200 {
				return nil // The library has this form.
			}
			c.Params = append(c.Params, types.Uint) // the scope, which can only be the group
		}
		return cc.callTo(c, name, args)
	}
	if target, ok := strings.CutPrefix(name.Text, "as_"); ok {
		if t := types.Predeclared(target); t != nil && t.IsNumeric() && t.Kind != types.KindBool {
			cc.checkCount(name, args, 1)
			return cc.exprs.Reinterpret(args[0], t, name.Pos)
		}
	}
	if stem, ok := strings.CutPrefix(name.Text, "__ir_"); ok && cc.exprs.hasPrimitives {
		return cc.callTo(cc.primitive(name, stem, args), name, args)
	}
	if stem, ok := strings.CutPrefix(name.Text, "__builtin_"); ok {
		return cc.clangBuiltin(name, stem, args)
	}
	if isSpaceFunction(name.Text) && cc.exprs.Version >= 200 {
		return cc.spaceCall(name, args)
	}
	if name.Text == "printf" {
		return cc.printf(name, args)
	}
	return cc.imageCall(name, args)
}

// signature describes an intrinsic of package irgen.
func signature(intrinsic string, aux any, result *types.Type, params ...*types.Type) *ast.Callee {
	return &ast.Callee{Intrinsic: intrinsic, Aux: aux, Result: result, Params: params}
}

func workItemFunction(name string) *ast.Callee {
	byDimension := func(what any) *ast.Callee { return signature("dimension", what, types.Ulong, types.Uint) }
	switch name {
	case "get_global_id":
		return byDimension(ir.OpGlobalID)
	case "get_local_id":
		return byDimension(ir.OpLocalID)
	case "get_group_id":
		return byDimension(ir.OpGroupID)
	case "get_global_size":
		return byDimension(ir.InputGlobalSize)
	case "get_enqueued_local_size":
		return byDimension(ir.InputEnqueuedSize)
	case "get_local_size":
		return byDimension(ir.InputLocalSize)
	case "get_num_groups":
		return byDimension(ir.InputNumGroups)
	case "get_global_offset":
		return byDimension(ir.InputGlobalOffset)
	case "get_global_linear_id", "get_local_linear_id":
		return signature(name, nil, types.Ulong)
	case "get_work_dim":
		return signature("input", ir.InputWorkDim, types.Uint)
	case "barrier", "work_group_barrier":
		return signature("barrier", nil, types.Void, types.Uint)
	}
	return nil
}

func isSpaceFunction(name string) bool {
	return name == "to_global" || name == "to_local" || name == "to_private" || name == "get_fence"
}

// spaceCall checks a call of a function that asks for the address space behind a generic pointer.
func (cc *CallChecker) spaceCall(name Name, args []*ast.Expr) *ast.Expr {
	cc.checkCount(name, args, 1)
	given := args[0].Type
	if !given.IsPointer() || given.Elem.Has(types.Constant) {
		cc.Failf(args[0].Pos, "%s needs a pointer to global, local or private memory, but this is %s",
			name.Text, types.Describe(given))
	}
	if name.Text == "get_fence" {
		return cc.callTo(signature("get_fence", nil, types.Uint, given), name, args)
	}
	target := types.WithoutSpace(given.Elem).Qualified(types.QualifierNamed(name.Text[len("to_"):]))
	return cc.callTo(signature("to_space", target.Space(), types.PointerTo(target), given), name, args)
}

// primitive gives the signature of __ir_STEM, which package builtin describes.
func (cc *CallChecker) primitive(name Name, stem string, args []*ast.Expr) *ast.Callee {
	switch kind, isAtomic := strings.CutPrefix(stem, "atomic_"); {
	case isAtomic:
		t, atomic := args[0].Type.Elem.Plain(), ir.AtomicKind(slices.Index(ir.AtomicNames[:], kind))
		params := []*types.Type{args[0].Type, t}
		if atomic == ir.AtomicCmpXchg {
			params = append(params, t)
		}
		if len(args) > len(params) {
			params = append(params, types.Int, types.Int, types.Int)
		}
		return signature("atomic", atomic, t, params...)
	case stem == "fence":
		return signature(stem, nil, types.Void, types.Uint, types.Int, types.Int)
	case stem == "subgroupsize":
		return signature("input", ir.InputSubGroupSize, types.Uint)
	case stem == "requiredsubgroupsize":
		return signature("input", ir.InputRequiredSubGroupSize, types.Uint)
	case strings.HasPrefix(stem, "readbits"), strings.HasPrefix(stem, "writebits"):
		return imageBits(stem, args[0].Type)
	case stem == "vload":
		n, _ := cc.exprs.constants.Integer(args[1])
		return signature(stem, nil, types.VectorOf(args[0].Type.Elem, int(n)), args[0].Type, types.Int)
	case stem == "vstore", stem == "store_padded":
		return signature(stem, nil, types.Void, args[0].Type.Plain(), args[1].Type)
	}
	op := ir.OpNamed(stem)
	switch op {
	case ir.OpSubGroupBarrier:
		return signature("collective", op, types.Void, []*types.Type{types.Uint}[:min(len(args), 1)]...)
	case ir.OpSubGroupBallot:
		return signature("collective", op, types.Uint, types.Int)
	case ir.OpSubGroupShuffle, ir.OpSubGroupPartition:
		return signature("collective", op, args[0].Type.Plain(), args[0].Type.Plain(), types.Int)
	}
	if op.Info().Class == ir.Special || len(args) == 0 {
		cc.Failf(name.Pos, "there is no primitive %s", name.Text)
	}
	return operation(op, types.Promoted(args[0].Type))
}

// imageBits gives the signature of a primitive such as readbits16.
func imageBits(stem string, image *types.Type) *ast.Callee {
	verb, bits, _ := strings.Cut(stem, "bits")
	texel := map[string]ir.Texel{"8": ir.TexelBits8, "16": ir.TexelBits16, "32": ir.TexelBits32}[bits]
	access := &ir.ImageAccess{Kind: ir.Image2D, Texel: texel}
	at, pixel := types.VectorOf(types.Int, 2), types.VectorOf(types.Uint, 4)
	if verb == "read" {
		return signature("read_image", access, pixel, image, at)
	}
	return signature("write_image", access, types.Void, image, at, pixel)
}

// operation gives the signature of an IR operation on values of type t.
func operation(op ir.Op, t *types.Type) *ast.Callee {
	c := signature("operation", op, t, slices.Repeat([]*types.Type{t}, op.Info().Args)...)
	switch class := op.Info().Class; {
	case op == ir.OpHalfToFloat:
		c.Result, c.Params[0] = types.Float, types.Uint
	case op == ir.OpFloatToHalf:
		c.Result, c.Params[0] = types.Uint, types.Float
	case class == ir.IntCompare || class == ir.FloatCompare:
		c.Result = types.Int
	}
	return c
}
