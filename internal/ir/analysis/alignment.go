package analysis

import (
	"math/bits"
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// Alignment holds, for each integer value, how many of its low bits are always zero.
type Alignment []uint8

const allZero = 64

// FindAlignment works out the alignment of f's values. lane has that of ir.OpLane in each dimension.
func FindAlignment(f *ir.Func, lane [3]uint8) Alignment {
	return findAlignment(f, lane, [3]uint8{}, [3]uint8{})
}

// findAlignment is also given that of the ids.
func findAlignment(f *ir.Func, lane, localID, globalID [3]uint8) Alignment {
	a := make(Alignment, f.NumValues())
	for v := range ir.Values(f.Blocks) {
		a[v.ID] = allZero
	}
	for changed := true; changed; {
		changed = false
		for v := range ir.Values(f.Blocks) {
			var zeros uint8
			switch {
			case v.Op == ir.OpLane:
				zeros = lane[v.Imm]
			case v.Op == ir.OpLocalID:
				zeros = localID[v.Imm]
			case v.Op == ir.OpGlobalID:
				zeros = globalID[v.Imm]
			case v.Type.IsInt():
				zeros = lowZeros(v, a.Of)
			}
			if zeros < a[v.ID] {
				a[v.ID], changed = zeros, true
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

// IsMultiple reports whether an integer is a multiple of a power of two. It searches only a few operations back, and so
// serves while a function is being rewritten.
func IsMultiple(x *ir.Value, power int64) bool {
	effort := 64
	var entered []*ir.Value // a phi is as aligned as all that flows into it from elsewhere
	var of func(v *ir.Value) uint8
	of = func(v *ir.Value) uint8 {
		v, effort = v.Resolve(), effort-1
		switch {
		case v.IsConst():
			return Alignment(nil).Of(v)
		case v.Op == ir.OpMul && v.Args[1].IsConst() && v.Args[1].Int()%power == 0: // saves effort
			return of(v.Args[1])
		case effort < 0 || v.Op == ir.OpPhi && len(v.Args) < max(len(v.Block.Preds), 2): // the phi is unfinished
			return 0
		case slices.Contains(entered, v):
			return allZero
		}
		entered = append(entered, v)
		defer func() { entered = entered[:len(entered)-1] }()
		return lowZeros(v, of)
	}
	return int(of(x)) >= bits.TrailingZeros64(uint64(power))
}

// lowZeros gives the alignment of an integer operation, from that of its arguments.
func lowZeros(v *ir.Value, of func(*ir.Value) uint8) uint8 {
	least := func(args []*ir.Value) uint8 {
		zeros := uint8(allZero)
		for _, arg := range args {
			zeros = min(zeros, of(arg))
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
		return min(of(v.Args[0])+of(v.Args[1]), allZero)
	case ir.OpAnd:
		return max(of(v.Args[0]), of(v.Args[1]))
	case ir.OpShl:
		if count := v.Args[1]; count.IsConst() {
			return min(of(v.Args[0])+uint8(count.Int()&(v.Type.Bits()-1)), allZero)
		}
		return of(v.Args[0])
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
