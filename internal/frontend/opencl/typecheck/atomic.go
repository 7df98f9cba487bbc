package typecheck

// The rules for the atomic types, memory orders and scopes of OpenCL C 2.0.

import (
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
)

var memoryEnumerators = map[string]int64{
	"memory_order_relaxed": int64(ir.Relaxed), "memory_order_acquire": int64(ir.Acquire),
	"memory_order_release": int64(ir.Release), "memory_order_acq_rel": int64(ir.AcquireRelease),
	"memory_order_seq_cst": int64(ir.Sequential),

	"memory_scope_work_item": int64(ir.Unscoped), "memory_scope_work_group": int64(ir.GroupScope),
	"memory_scope_device": int64(ir.DeviceScope), "memory_scope_sub_group": int64(ir.SubGroupScope),
	"memory_scope_all_svm_devices": int64(ir.SystemScope), "memory_scope_all_devices": int64(ir.SystemScope),
}

func isMemoryEnumerator(name string) bool {
	_, is := memoryEnumerators[name]
	return is
}

// differAsAtomics reports whether one of two types is atomic, and the other is not that same atomic type.
func differAsAtomics(a, b *types.Type) bool {
	return (a.Has(types.Atomic) || b.Has(types.Atomic)) && (a.Has(types.Atomic) != b.Has(types.Atomic) || a.Kind != b.Kind)
}

// checkOrder warns of a constant memory order that a built-in function must not be given.
func (cc *CallChecker) checkOrder(name Name, args []*ast.Expr) {
	place, what, wrong, right := 1, "a store", ir.Acquire, "release"
	switch name.Text {
	case "atomic_flag_clear_explicit":
	case "atomic_store_explicit":
		place = 2
	case "atomic_load_explicit":
		what, wrong, right = "a load", ir.Release, "acquire"
	case "atomic_compare_exchange_strong_explicit", "atomic_compare_exchange_weak_explicit":
		place, what, wrong, right = 4, "an exchange that fails", ir.Release, "acquire"
	default:
		return
	}
	if n, ok := cc.exprs.constants.Integer(args[place]); ok && (n == int64(wrong) || n == int64(ir.AcquireRelease)) {
		cc.Warnf(args[place].Pos, "%s cannot have this memory order; use memory_order_%s, _relaxed or _seq_cst", what, right)
	}
}

// atomicHint explains why no form of a built-in atomic function takes a pointer, or is "".
func atomicHint(form *ast.Callee, given []*types.Type) string {
	if form.Library == nil || !strings.HasPrefix(form.Library.Name, "atom") || len(given) == 0 || !given[0].IsPointer() ||
		!form.Params[0].IsPointer() {
		return ""
	}
	switch wanted, elem := form.Params[0].Elem, given[0].Elem; {
	case wanted.Has(types.Atomic) && !elem.Has(types.Atomic):
		return "it takes a pointer to an atomic type, such as atomic_int: declare the memory so, or cast the pointer"
	case wanted.Has(types.Atomic):
	case elem.Has(types.Atomic):
		return "it is for plain integers; for atomic types there are atomic_fetch_add, atomic_exchange and their like"
	case elem.IsFloat():
		return "it is for integers; with -cl-std=CL3.0, atomic_fetch_add, _min and _max take an atomic_float"
	}
	return ""
}
