package lower

import (
	"cmp"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// resolveOrders takes the orders and scopes out of the arguments of atomics and fences. Inlining has made nearly all of
// them constants. Any other counts as the strongest, which serves for every value that it may have.
//
//	x = atomic_load(p, order, scope); fence(flags, relaxed, scope);
//	=>
//	x = volatile load(p) with that order and scope;
func resolveOrders(f *ir.Func) {
	isUnresolved := func(v *ir.Value) bool {
		return v.Op == ir.OpAtomic && len(v.Args) > 3 || v.Op == ir.OpFence && len(v.Args) > 0
	}
	if !ir.ContainsFunc(f.Blocks, isUnresolved) {
		return
	}
	build.Replace(f, func(b *ir.Builder, v *ir.Value) ([]*ir.Value, bool) {
		switch {
		case !isUnresolved(v):
			return nil, false
		case v.Op == ir.OpAtomic:
			return resolveAtomic(b, v)
		}
		flags := uint8(constantOr(v.Args[0], ir.FenceLocal|ir.FenceGlobal))
		if order := orderOf(v.Args[1]); order != ir.Relaxed {
			b.Fence(ir.Fence{Order: order, Scope: scopeOf(v.Args[2]), Flags: flags})
		}
		return nil, true
	})
	f.Cleanup()
}

func resolveAtomic(b *ir.Builder, v *ir.Value) (results []*ir.Value, replaced bool) {
	access, given := *v.Access(), v.Args[len(v.Args)-3:]
	access.Ordering = ir.Ordering{Order: orderOf(given[0]), Scope: cmp.Or(scopeOf(given[2]), ir.GroupScope)}
	switch v.Atomic {
	case ir.AtomicLoad:
		return b.Load(v.Mem, 1, v.Args[0], &access, v.Flags|ir.Volatile), true
	case ir.AtomicStore:
		b.Store(v.Mem, v.Args[0], v.Args[1:2], &access, v.Flags|ir.Volatile)
		return zeros(b.Func, v.Type, 1), true
	case ir.AtomicCmpXchg:
		access.Failure = orderOf(given[1])
	}
	v.Args, v.Aux = v.Args[:len(v.Args)-3], &access
	return nil, false
}

func constantOr(v *ir.Value, otherwise uint64) uint64 {
	if v = v.Resolve(); v.IsConst() {
		return v.Imm
	}
	return otherwise
}

func orderOf(v *ir.Value) ir.Order {
	return ir.Order(min(constantOr(v, uint64(ir.Sequential)), uint64(ir.Sequential)))
}

func scopeOf(v *ir.Value) ir.Scope {
	scope := constantOr(v, uint64(ir.DeviceScope))
	if scope == uint64(ir.SubGroupScope) {
		return ir.GroupScope
	}
	return ir.Scope(min(scope, uint64(ir.DeviceScope)))
}
