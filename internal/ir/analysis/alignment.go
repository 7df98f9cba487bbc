package analysis

import (
	"math/bits"

	"github.com/kiln/kiln/internal/ir"
)

// Alignment holds, for each integer value, how many of its low bits are always zero.
type Alignment []uint8

const allZero = 64

// FindAlignment works out the alignment of f's values, taking lane's word for that of ir.OpLane in each dimension.
func FindAlignment(f *ir.Func, lane [3]uint8) Alignment {
	a := make(Alignment, f.NumValues())
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			a[v.ID] = allZero
		}
	}
	for changed := true; changed; {
		changed = false
		for _, b := range f.Blocks {
			for _, v := range b.Values {
				var zeros uint8
				if v.Op == ir.OpLane {
					zeros = lane[v.Imm]
				} else if v.Type.IsInt() {
					zeros = a.transfer(v)
				}
				if zeros < a[v.ID] {
					a[v.ID], changed = zeros, true
				}
			}
		}
	}
	return a
}

// Of is the number of low bits of v that are always zero.
func (a Alignment) Of(v *ir.Value) uint8 {
	switch {
	case v.IsConst():
		return uint8(bits.TrailingZeros64(v.Imm))
	case v.Block == nil || int(v.ID) >= len(a):
		return 0
	}
	return a[v.ID]
}

func (a Alignment) transfer(v *ir.Value) uint8 {
	least := func(args []*ir.Value) uint8 {
		zeros := uint8(allZero)
		for _, arg := range args {
			zeros = min(zeros, a.Of(arg))
		}
		return zeros
	}
	switch v.Op {
	case ir.OpPhi, ir.OpAdd, ir.OpSub, ir.OpOr, ir.OpXor, ir.OpMinS, ir.OpMinU, ir.OpMaxS, ir.OpMaxU, ir.OpRemS,
		ir.OpRemU, ir.OpSExt, ir.OpZExt, ir.OpTrunc:
		return least(v.Args)
	case ir.OpSelect:
		return least(v.Args[1:])
	case ir.OpMul:
		return min(a.Of(v.Args[0])+a.Of(v.Args[1]), allZero)
	case ir.OpAnd:
		return max(a.Of(v.Args[0]), a.Of(v.Args[1]))
	case ir.OpShl:
		return a.Of(v.Args[0])
	}
	return 0
}

// SettleGrain spells out the grain of an access that may straddle an end of its object, so that its Mem may change.
// An access whose alignment shows it to be wholly inside or wholly outside becomes one grain.
func (a Alignment) SettleGrain(v *ir.Value, facts *Facts) {
	if !v.MayStraddle() {
		return
	}
	access, zeros := *v.Access(), bits.Len64(uint64(v.AccessBytes()-1))
	access.Grain = v.Grain()
	if size, known := facts.Size(access.Object); known && size%(1<<zeros) == 0 && int(a.Of(v.Args[0])) >= zeros {
		access.Grain = v.AccessBytes()
	}
	if access.Grain != v.Access().Grain {
		v.Aux = &access
	}
}
