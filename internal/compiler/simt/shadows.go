package simt

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// moveShadows keeps the largest shadows of local memory in global memory, until the rest fit beside their data.
//
//	local ulong writer[N]; writer[i] = tag;
//	=>
//	global ulong writer[BLOCKS][N]; writer[block][i] = tag;
func (l *lowering) moveShadows() {
	sizeOf := func(object *ir.Object) int64 {
		size, _ := l.Facts.Size(object)
		return padded(size)
	}
	objects := slices.DeleteFunc(l.Func.Objects(), func(object *ir.Object) bool { return object.Space != ir.Local })
	slices.SortStableFunc(objects, func(a, b *ir.Object) int { return cmp.Compare(sizeOf(b), sizeOf(a)) })
	excess, places := -l.MaxLocalBytes, map[*ir.Object]int64{}
	for _, object := range objects {
		excess += sizeOf(object)
	}
	for _, object := range objects {
		if object.IsShadow && l.MaxLocalBytes > 0 && l.ShadowBytes < excess {
			places[object] = l.ShadowBytes
			l.ShadowBytes += sizeOf(object)
		}
	}
	if l.ShadowBytes == 0 {
		return
	}
	memory := l.extraObject("shadows", ArgShadows)
	build.Rewrite(l.Func, func(b *ir.Builder, v *ir.Value) {
		if v.IsAccess() {
			if place, isMoved := places[v.Access().Object]; isMoved {
				start := build.ArithImm(b, ir.OpMul, l.blockInGrid(b), l.ShadowBytes)
				v.Args[0] = b.Op(ir.OpAdd, build.ArithImm(b, ir.OpAdd, start, place), v.Args[0])
				v.Aux = &ir.Access{Object: memory, Align: v.Access().Align}
			}
		}
		b.Block.Append(v)
	})
}

// blockInGrid is the block's linear number among those that the hardware was given together, an I64.
func (l *lowering) blockInGrid(b *ir.Builder) *ir.Value {
	id := func(d int) *ir.Value { return build.Resize(b, ir.I64, b.EmitImm(ir.OpBlockID, ir.I32, uint64(d))) }
	number := id(2)
	for d := 1; d >= 0; d-- {
		number = b.Op(ir.OpAdd, b.Op(ir.OpMul, number, l.setting(b, SettingGridSize+8*d)), id(d))
	}
	return number
}
