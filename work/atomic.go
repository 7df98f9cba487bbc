package work

import (
	"sync/atomic"
	"unsafe"
)

// AtomicAdd adds x to *p in one step, and returns the old value.
func AtomicAdd[T Number](p *T, x T) T { return AtomicUpdate(p, func(old T) T { return old + x }) }

// AtomicMin lowers *p to x if that is less, in one step, and returns the old value.
func AtomicMin[T Integer](p *T, x T) T { return AtomicUpdate(p, func(old T) T { return min(old, x) }) }

// AtomicMax raises *p to x if that is greater, in one step, and returns the old value.
func AtomicMax[T Integer](p *T, x T) T { return AtomicUpdate(p, func(old T) T { return max(old, x) }) }

// AtomicAnd clears the bits of *p that x does not have, in one step, and returns the old value.
func AtomicAnd[T Integer](p *T, x T) T { return AtomicUpdate(p, func(old T) T { return old & x }) }

// AtomicOr sets the bits of x in *p, in one step, and returns the old value.
func AtomicOr[T Integer](p *T, x T) T { return AtomicUpdate(p, func(old T) T { return old | x }) }

// AtomicSwap sets *p to x, in one step, and returns the old value.
func AtomicSwap[T Integer](p *T, x T) T { return AtomicUpdate(p, func(T) T { return x }) }

// AtomicLoad reads *p, which other work-items may be changing atomically.
func AtomicLoad[T Integer](p *T) T { return AtomicOr(p, 0) }

// AtomicCompareAndSwap sets *p to x if it equals old, in one step, and reports whether it did.
func AtomicCompareAndSwap[T Integer](p *T, old, x T) bool {
	return old == AtomicUpdate(p, func(found T) T {
		if found == old {
			return x
		}
		return found
	})
}

// AtomicUpdate sets *p to change(*p) in one step, and returns the old value. It calls change again whenever another
// work-item has come between, so change should only compute.
func AtomicUpdate[T Number](p *T, change func(old T) T) T {
	if unsafe.Sizeof(*p) == 4 {
		return updateBits(p, change, atomic.LoadUint32, atomic.CompareAndSwapUint32)
	}
	return updateBits(p, change, atomic.LoadUint64, atomic.CompareAndSwapUint64)
}

func updateBits[T, Bits any](p *T, change func(T) T, load func(*Bits) Bits, swap func(p *Bits, old, x Bits) bool) T {
	for word := (*Bits)(unsafe.Pointer(p)); ; {
		bits := load(word)
		old := *(*T)(unsafe.Pointer(&bits))
		if changed := change(old); swap(word, bits, *(*Bits)(unsafe.Pointer(&changed))) {
			return old
		}
	}
}
