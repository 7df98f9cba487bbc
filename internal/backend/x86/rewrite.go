package x86

import (
	"slices"

	"github.com/kiln/kiln/internal/backend/isel"
	"github.com/kiln/kiln/internal/ir"
)

// rewriteForAVX2 splits the values for which AVX2 needs several instructions, where the parts can be shared or
// absorbed.
func rewriteForAVX2(f *ir.Func) {
	for _, b := range f.Blocks {
		if !slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return lackedByAVX2(v) || isZip(v) }) {
			continue
		}
		values, unpacked := b.Values, map[[2]*ir.Value][2]*ir.Value{}
		b.Values = make([]*ir.Value, 0, len(values)+8)
		for _, v := range values {
			if isZip(v) {
				splitZip(v, unpacked)
			} else if lackedByAVX2(v) && !adjustConstant(f, v) {
				exposeNegation(v)
			}
			b.Append(v)
		}
	}
}

// isZip reports whether v takes lanes from each source in turn, through the low or the high half of both.
func isZip(v *ir.Value) bool {
	if v.Op != ir.OpShuffle || int(v.Lanes)*v.Type.Bytes() != 32 || v.Args[0] == v.Args[1] {
		return false
	}
	lanes, n := v.Aux.([]uint64), uint64(v.Lanes)
	for i, lane := range lanes {
		if lane != lanes[0]+uint64(i/2)+uint64(i%2)*n {
			return false
		}
	}
	return lanes[0] == 0 || lanes[0] == n/2
}

// splitZip zips within each 128 bits, which serves both halves, and leaves v to choose among the results.
func splitZip(v *ir.Value, unpacked map[[2]*ir.Value][2]*ir.Value) {
	n, sources := int(v.Lanes), [2]*ir.Value(v.Args)
	lanes := func(from func(i int) int) []uint64 {
		list := make([]uint64, n)
		for i := range list {
			list[i] = uint64(from(i))
		}
		return list
	}
	pair, known := unpacked[sources]
	for k := 0; k < len(pair) && !known; k++ {
		pair[k] = v.Block.Append(v.Block.Func.CopyValue(v))
		pair[k].Aux = lanes(func(i int) int { return i - i%(n/2) + i%(n/2)/2 + k*n/4 + i%2*n })
	}
	unpacked[sources] = pair
	first := int(v.Aux.([]uint64)[0])
	v.Aux = lanes(func(i int) int { return first + i%(n/2) + i/(n/2)*n })
	v.SetArgs(pair[:]...)
}

// exposeNegation makes a comparison the OpNot of its opposite, which most users of a mask take for nothing.
func exposeNegation(v *ir.Value) {
	opposite := v.Block.Append(v.Block.Func.CopyValue(v))
	opposite.Op = oppositeOf(v.Op)
	opposite.SetArgs(v.Args[1], v.Args[0])
	v.Op = ir.OpNot
	v.SetArgs(opposite)
}

func lackedByAVX2(v *ir.Value) bool {
	if v.Lanes == 0 || v.Op < ir.OpNe || v.Op > ir.OpLeU {
		return false
	}
	t := v.Args[0].Type
	return v.Op == ir.OpNe && t != ir.Bool || v.Op == ir.OpLeS || v.Op == ir.OpLtU && t == ir.I32 ||
		v.Op == ir.OpLeU && t == ir.I64
}

// oppositeOf is the comparison that fails when op holds, given the operands the other way around.
func oppositeOf(op ir.Op) ir.Op {
	return [...]ir.Op{ir.OpNe, ir.OpEq, ir.OpLeS, ir.OpLtS, ir.OpLeU, ir.OpLtU}[op-ir.OpEq]
}

// adjustConstant turns x <= 4 into x < 5, and so on, if the constant does not wrap.
func adjustConstant(f *ir.Func, v *ir.Value) bool {
	t := v.Args[0].Type
	least := uint64(0)
	if v.Op == ir.OpLeS {
		least = t.SignBit()
	}
	for i, arg := range v.Args {
		step, limit := uint64(1), (least-1)&t.Ones()
		if (i == 0) != (v.Op == ir.OpLtU) {
			step, limit = allOnes, least
		}
		if n, known := isel.ConstantOf(arg); known && n != limit && v.Op != ir.OpNe {
			v.Op, v.Args[i] = oppositeOf(v.Op), f.Floating(ir.OpConst, t, arg.Lanes, n+step)
			return true
		}
	}
	return false
}
