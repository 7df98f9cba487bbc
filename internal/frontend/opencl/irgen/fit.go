package irgen

// The operations whose result OpenCL C leaves undefined unless it fits its type.

import (
	"math"

	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
)

// fitting is integer arithmetic in type t, or the conversion of a float to t. It flags what a strict launch checks, and
// leaves that unfolded where its constants may overflow. The library's arithmetic wraps on purpose.
func (b *builder) fitting(op ir.Op, t *types.Type, args ...*ir.Value) *ir.Value {
	v, isConversion := b.conversion(op, t.ValueType(), args...), len(args) == 1
	if b.linker == nil || !isConversion && (b.Library || !t.IsSigned()) {
		return v
	}
	if v.IsConst() {
		if b.Library || surelyFits(op, t, args) {
			return v
		}
		v = b.Emit(op, v.Type, args...)
	}
	if v.Flags |= ir.Fits; t.Size() < 4 {
		v.Mem = t.Mem()
	}
	return v
}

func surelyFits(op ir.Op, t *types.Type, constants []*ir.Value) bool {
	x := constants[0]
	switch x.Type {
	case ir.F32:
		return types.Holds(t, float64(math.Float32frombits(uint32(x.Imm))))
	case ir.F64:
		return types.Holds(t, math.Float64frombits(x.Imm))
	}
	y := constants[1]
	return types.FitsIn(types.Int, x.Int()) && types.FitsIn(types.Int, y.Int()) &&
		types.FitsIn(t, int64(ir.Eval(op, ir.I64, ir.I64, uint64(x.Int()), uint64(y.Int()), 0)))
}
