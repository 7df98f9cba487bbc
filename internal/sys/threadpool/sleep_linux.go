package threadpool

import (
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"github.com/kiln/kiln/internal/sys/blocking"
)

// The operations of futex(2), on a word that no other process sees.
const (
	futexWaitPrivate = 128
	futexWakePrivate = 129
)

// sleep returns when woken, after the time, on a signal, or at once if the word does not hold value.
func sleep(word *atomic.Uint32, value uint32, most time.Duration) {
	limit := syscall.NsecToTimespec(most.Nanoseconds())
	blockOnFutex(word, value, &limit)
}

// blockOnFutex gives its processor to other goroutines first. In an ordinary system call they would go without it
// until the runtime noticed, up to 20 ms later.
//
//go:nosplit
//go:norace
//go:nocheckptr
func blockOnFutex(word *atomic.Uint32, value uint32, limit *syscall.Timespec) {
	blocking.EnterLong()
	_, _, _ = syscall.RawSyscall6(syscall.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWaitPrivate, uintptr(value),
		uintptr(unsafe.Pointer(limit)), 0, 0)
	blocking.Exit()
}

func wake(word *atomic.Uint32) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWakePrivate, 1)
}

// yield lets another thread have this core, if one is waiting for it.
func yield() { _, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) }
