package jit

import (
	"unsafe"

	"github.com/kiln/kiln/internal/sys/blocking"
)

// Refiller makes a frame ready for another call, or reports that there is to be none.
//
// It runs inside what the runtime takes for a system call. So Refill, and all that it calls, must be
// marked go:nosplit, and must not allocate, block, panic, store a pointer or convert an unsafe one. The methods of
// sync/atomic's types are not so marked; its functions are.
type Refiller interface{ Refill() bool }

// enter runs code for as long as it makes no request and there is a refill, and a profile needs no lines. To the
// runtime that is one system call, so it neither waits for the code nor preempts it.
//
// A long run gives up its processor at once. Otherwise the runtime would keep waking to look at it and take it back,
// which costs a tenth of the time of two cores.
//
//go:nosplit
func enter(link unsafe.Pointer, entry uintptr, frame unsafe.Pointer, more Refiller, r *Routine) (request uint32) {
	if more == nil {
		blocking.Enter()
	} else {
		blocking.EnterLong()
	}
	request = call(link, entry, frame)
	for request == 0 && more != nil && !r.areWanted() && more.Refill() {
		request = call(link, entry, frame)
	}
	blocking.Exit()
	return request
}
