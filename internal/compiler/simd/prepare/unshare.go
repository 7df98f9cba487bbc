package prepare

import (
	"github.com/kiln/kiln/internal/compiler/simd/frame"
	"github.com/kiln/kiln/internal/compiler/simd/plan"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// UnshareAtomics is for kernels that run one work-item at a time. Nothing can then come between the load and the store
// of an update to the group's own memory.
//
//	before:  old = atomic_add(&local[i], x)
//	after:   old = local[i];  local[i] = old + x
func UnshareAtomics(k *plan.Kernel, mayWait bool) bool {
	return build.Replace(k.Func, func(b *ir.Builder, v *ir.Value) ([]*ir.Value, bool) {
		if v.Op != ir.OpAtomic || !frame.Holds(v.Access().Object) || v.Access().Object.Space == ir.Constant {
			return nil, false
		}
		var flags ir.Flags
		if mayWait {
			flags = ir.Volatile
		}
		update := func() *ir.Value {
			old := b.Load(v.Mem, 1, v.Args[0], v.Access(), flags)[0]
			b.Store(v.Mem, v.Args[0], []*ir.Value{updated(b, v, old)}, v.Access(), 0)
			return old
		}
		if !v.IsChecked() {
			return []*ir.Value{update()}, true
		}
		size, _ := k.Facts.Size(v.Access().Object)
		inside, outside, rest := build.NewBlock(b), build.NewBlock(b), build.NewBlock(b)
		b.Block.BranchTo(b.Op(ir.OpLtU, v.Args[0], b.Int(ir.I64, max(size-v.AccessBytes()+1, 0))), inside, outside)
		b.Block = inside
		old := update()
		inside.JumpTo(rest)
		outside.Cold = true
		outside.Append(b.CopyValue(v))
		outside.JumpTo(rest)
		b.Block = rest
		return []*ir.Value{b.Emit(ir.OpPhi, v.Type, old, b.Const(v.Type, 0))}, true
	})
}

// updated builds what an atomic leaves in memory.
func updated(b *ir.Builder, atomic, old *ir.Value) *ir.Value {
	switch x := atomic.Args[1]; atomic.Atomic {
	case ir.AtomicXchg:
		return x
	case ir.AtomicCmpXchg:
		return b.Op(ir.OpSelect, b.Op(ir.OpEq, old, x), atomic.Args[2], old)
	case ir.AtomicAddFloat:
		float := map[ir.Type]ir.Type{ir.I32: ir.F32, ir.I64: ir.F64}[old.Type]
		return build.Bitcast(b, old.Type, b.Op(ir.OpFAdd, build.Bitcast(b, float, old), build.Bitcast(b, float, x)))
	default:
		return b.Op(atomic.Atomic.Op(), old, x)
	}
}
