package args

// This file describes parameters and their types.

import (
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/workbench/array"
)

// DeclaredType spells a parameter's type with its address space or access.
func DeclaredType(param *ir.Param) string {
	switch {
	case param.Kind == ir.ParamImage && param.CanRead && param.CanWrite:
		return "read_write " + param.TypeName
	case param.Kind == ir.ParamImage && param.CanWrite:
		return "write_only " + param.TypeName
	case param.Kind == ir.ParamImage:
		return "read_only " + param.TypeName
	case param.Kind != ir.ParamBuffer && param.Kind != ir.ParamLocal, param.Pos.IsGo():
		return param.TypeName
	case param.Const && param.Object.Space != ir.Constant:
		return param.Object.Space.String() + " const " + param.TypeName
	}
	return param.Object.Space.String() + " " + param.TypeName
}

// IsInput reports whether a buffer or image is declared to be only read.
func IsInput(param *ir.Param) bool {
	if param.Kind == ir.ParamImage {
		return !param.CanWrite
	}
	return param.Const || param.Object.Space == ir.Constant
}

// ScalarType is the type of a scalar or of a vector's components. Anything else is a record of its size.
func ScalarType(t *ir.DataType) array.Type {
	if t == nil {
		return array.Type{Kind: array.Record, Size: 1}
	}
	kind, name := array.Int, t.Scalar
	if signed, isUnsigned := strings.CutPrefix(name, "u"); isUnsigned {
		kind, name = array.Uint, signed
	}
	if i := slices.Index([]string{"char", "short", "int", "long"}, name); i >= 0 && t.Elem == nil {
		return array.Type{Kind: kind, Size: 1 << i}
	}
	if i := slices.Index([]string{"half", "float", "double"}, name); i >= 0 && t.Elem == nil {
		return array.Type{Kind: array.Float, Size: 2 << i}
	}
	return array.Type{Kind: array.Record, Size: ElementSize(t)}
}

// ElementSize is the step of a pointer to t. That of a pointer to void is a byte.
func ElementSize(t *ir.DataType) int64 {
	if t == nil {
		return 1
	}
	return max(t.Size, 1)
}
