package simt

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// A GPU keeps a private array in main memory, with its threads' elements side by side. Threads that use different
// indices then touch a cache line each. In local memory each thread can have a bank to itself, whatever its index.

// indexedArrays lists the private objects that have computed offsets, smallest first. The driver keeps the others in
// registers.
func (l *lowering) indexedArrays() (arrays []*ir.Object) {
	for v := range ir.Values(l.Func.Blocks) {
		if v.IsAccess() && v.Access().Object.Space == ir.Private && !v.Args[0].IsConst() &&
			!slices.Contains(arrays, v.Access().Object) {
			arrays = append(arrays, v.Access().Object)
		}
	}
	slices.SortStableFunc(arrays, func(a, b *ir.Object) int { return cmp.Compare(a.Size, b.Size) })
	return arrays
}

// localRoom is how much local memory a block can have without keeping others from running beside it.
func (l *lowering) localRoom() int64 {
	const enoughThreads = 512 // to hide the latency of memory, for the most part
	threads := int64(l.blockSize())
	blocks := min(l.blocksPerUnit(), max(enoughThreads/threads, 1))
	if l.isTableBound {
		blocks = 1
	}
	room := l.SpareLocalBytes / blocks
	for _, object := range l.Func.Objects() {
		if size, _ := l.Facts.Size(object); object.Space == ir.Local {
			room -= padded(size)
		}
	}
	return room
}

// movePrivate keeps private arrays in the block's local memory, as far as that has room to spare.
//
//	int stack[24]; stack[i] = x;
//	=>
//	local int stack[24][THREADS]; stack[i][thread] = x;
func (l *lowering) movePrivate() bool {
	threads, room := int64(l.blockSize()), l.localRoom()
	moved, units := map[*ir.Object]*ir.Object{}, map[*ir.Object]int64{}
	for _, array := range l.indexedArrays() {
		if room -= padded(array.Size) * threads; room >= 0 {
			moved[array] = &ir.Object{Name: array.Name, Space: ir.Local, Size: padded(array.Size) * threads}
		}
	}
	for v := range ir.Values(l.Func.Blocks) {
		if v.IsAccess() {
			units[v.Access().Object] = max(units[v.Access().Object], int64(v.Mem.Bytes()))
		}
	}
	return build.Replace(l.Func, func(b *ir.Builder, v *ir.Value) (results []*ir.Value, replaced bool) {
		if !v.IsAccess() || moved[v.Access().Object] == nil {
			return nil, false
		}
		object, unit, size := moved[v.Access().Object], units[v.Access().Object], int64(v.Mem.Bytes())
		own := build.Resize(b, ir.I64, build.ArithImm(b, ir.OpMul, l.thread(b), unit))
		for i := range int64(v.Count) {
			row, column := build.ArithImm(b, ir.OpAdd, v.Args[0], i*size), own
			if size < unit {
				row, column = build.ArithImm(b, ir.OpAnd, row, -unit), b.Op(ir.OpAdd, own, build.ArithImm(b, ir.OpAnd, row, unit-1))
			}
			offset := b.Op(ir.OpAdd, build.ArithImm(b, ir.OpMul, row, threads), column)
			if v.Op == ir.OpStore {
				guarded(store(b, object, v.Mem, offset, Operands(v)[i], 0), Guard(v))
			} else {
				results = append(results, load(b, object, v.Mem, offset, 0))
				guarded(results[i].Args[0], Guard(v))
			}
		}
		return results, true
	})
}
