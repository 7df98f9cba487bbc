package ptx

// PTX's min and max pass over a NaN, as OpenCL C's fmin and fmax do, in one instruction where the IR takes four. But
// they put -0 below +0, where the IR gives its second argument.

import (
	"math"

	"github.com/kiln/kiln/internal/ir"
)

func isMinOrMax(v *ir.Value) bool { return v.Op == ir.OpFMin || v.Op == ir.OpFMax }

// findSigned finds the floats for which the sign of a zero may matter. It does not for those that are only compared.
func findSigned(f *ir.Func) []bool {
	signed := make([]bool, f.NumValues())
	passesOn := func(v *ir.Value) bool {
		return isMinOrMax(v) || v.Op == ir.OpSelect || v.Op == ir.OpPhi || v.Op == ir.OpFNeg
	}
	var work []*ir.Value
	for v := range ir.Values(f.Blocks) {
		if !passesOn(v) && v.Op != ir.OpFAbs && v.Op.Info().Class != ir.FloatCompare {
			work = append(work, v.Args...)
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		if !signed[v.ID] && passesOn(v) {
			work = append(work, v.Args...)
		}
		signed[v.ID] = true
	}
	return signed
}

// minimum writes v as one min or max, if that gives the same.
func (w *writer) minimum(v *ir.Value) (done bool) {
	extreme := v
	if v.Op == ir.OpSelect { // y != y ? x : min(x, y)
		test := v.Args[0]
		extreme = v.Args[2]
		if !isMinOrMax(extreme) || test.Op != ir.OpFNe || v.Args[1] != extreme.Args[0] ||
			test.Args[0] != extreme.Args[1] || test.Args[1] != extreme.Args[1] {
			return false
		}
	} else if !isMinOrMax(v) || !v.Args[1].IsConst() || math.IsNaN(number(v.Args[1])) {
		return false
	}
	x, y, isMin := extreme.Args[0], extreme.Args[1], extreme.Op == ir.OpFMin
	// A constant settles it if it is not zero, or is the zero that both would choose.
	settles := func(c *ir.Value, isChosen bool) bool {
		return c.IsConst() && (number(c) != 0 || math.Signbit(number(c)) == isMin && isChosen)
	}
	if w.signed[v.ID] && !settles(x, false) && !settles(y, true) {
		return false
	}
	w.line("%s.f%d %s, %s, %s", extreme.Op.String()[1:], bits(v.Type), name(v), name(x), name(y))
	return true
}

func number(c *ir.Value) float64 {
	if c.Type == ir.F32 {
		return float64(math.Float32frombits(uint32(c.Imm)))
	}
	return math.Float64frombits(c.Imm)
}
