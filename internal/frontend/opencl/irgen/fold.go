package irgen

import (
	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
)

// Folder generates constant expressions into a scratch function, in which they fold to constants. So an operator
// means the same while compiling as while running. The zero value is ready for use.
type Folder struct{ g *generator }

// scratchValues is how many values the scratch function may gather before it is replaced.
const scratchValues = 4096

// Values returns the components of e, or nil if e does not have the form of a constant.
func (f *Folder) Values(e *ast.Expr) []*ir.Value {
	if !e.IsConstant() {
		return nil
	}
	if f.g == nil || f.g.NumValues() > scratchValues {
		f.g = newGenerator(nil, &ir.Func{}, &ast.Function{})
	}
	return f.g.value(e)
}

// Address works out a pointer that is a plain number or lies in a constant or global variable.
func (f *Folder) Address(e *ast.Expr) (pointer ast.DataPointer, ok bool) {
	values := f.Values(e)
	if values == nil {
		return pointer, false
	}
	base, offset := splitAddress(values[0])
	if sym, isSymbol := base.Aux.(*ast.Symbol); isSymbol {
		return ast.DataPointer{To: sym, Offset: offset}, sym.Type.Has(types.Constant | types.Global)
	}
	return ast.DataPointer{Offset: offset}, base.IsConst()
}

// splitAddress takes the constant steps off a pointer.
func splitAddress(v *ir.Value) (base *ir.Value, offset int64) {
	for {
		switch {
		case v.Op == ir.OpPtrAdd && v.Args[1].IsConst():
			offset += v.Args[1].Int()
		case v.Op != ir.OpPtrField:
			return v, offset
		}
		v = v.Args[0]
	}
}
