package ir

// The memory orders and scopes of atomics and fences. They are numbered as Clang numbers OpenCL C's.

// Order is a memory order of C11.
type Order uint8

// The orders.
const (
	Relaxed Order = iota
	_
	Acquire
	Release
	AcquireRelease
	Sequential
)

var orderNames = []string{"relaxed", "consume", "acquire", "release", "acq_rel", "seq_cst"}

// Acquires reports whether later accesses stay after a read of this order.
func (o Order) Acquires() bool { return o != Relaxed && o != Release }

// Releases reports whether earlier accesses stay before a write of this order.
func (o Order) Releases() bool { return o >= Release }

// Scope is the work-items towards which an operation is atomic and has its order.
type Scope uint8

// The scopes.
const (
	// Unscoped is for plain accesses, and for the atomics and fences of languages that name no scope.
	Unscoped Scope = iota
	GroupScope
	DeviceScope
	// These are only arguments in StageFront. The device serves for the first, and the group for the second.
	SystemScope
	SubGroupScope
)

var scopeNames = []string{"none", "group", "device"}

// The flags of an OpBarrier or OpFence, which name the memory that it orders.
const (
	FenceLocal  = 1
	FenceGlobal = 2
	FenceImage  = 4
)

// Ordering is how an atomic orders the accesses around it.
type Ordering struct {
	Order   Order
	Failure Order // of a compare-and-swap that changes nothing
	Scope   Scope
}

// Fence describes an OpFence, whose Imm it is. The zero Fence is a full fence of the compiler's own.
type Fence struct {
	Order Order
	Scope Scope
	Flags uint8
}

// Pack gives an OpFence's Imm.
func (f Fence) Pack() uint64 { return uint64(f.Order) | uint64(f.Scope)<<8 | uint64(f.Flags)<<16 }

// Fence describes an OpFence.
func (v *Value) Fence() Fence { return Fence{Order(v.Imm), Scope(v.Imm >> 8), uint8(v.Imm >> 16)} }

// IsFull reports whether the fence also keeps a later load after an earlier store.
func (f Fence) IsFull() bool { return f.Order == Relaxed || f.Order == Sequential }

// IsScopedFence reports whether v is one of C11's fences.
func (v *Value) IsScopedFence() bool { return v.Op == OpFence && v.Fence().Scope != Unscoped }

// Fence appends an OpFence.
func (b *Builder) Fence(f Fence) { b.EmitImm(OpFence, Void, f.Pack()) }

// IsAtomic reports whether v is an OpAtomic, or an atomic load or store. Those two are Volatile, and have a scope.
func (v *Value) IsAtomic() bool {
	return v.Op == OpAtomic || v.Flags&Volatile != 0 && v.IsAccess() && v.Access().Scope != Unscoped
}
