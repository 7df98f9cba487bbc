package opencl

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// goFlags are SA_ONSTACK and SA_RESTART, which Go's handlers have and a driver's do not.
const goFlags = 0x08000000 | 0x10000000

// action is the kernel's struct sigaction.
type action struct{ handler, flags, restorer, mask uint64 }

func swapAction(signal int, next *action) (previous action) {
	// It fails only for the signals that have no handlers.
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(next)),
		uintptr(unsafe.Pointer(&previous)), 8, 0, 0)
	return previous
}

// keepSignalHandlers returns a function that puts back the handlers that a driver has taken from Go meanwhile.
// Drivers built on LLVM install their own, and Ctrl-C or a nil pointer would then kill the process.
func keepSignalHandlers() (restore func()) {
	var before [32]action
	for signal := 1; signal < len(before); signal++ {
		before[signal] = swapAction(signal, nil)
	}
	return func() {
		for signal := 1; signal < len(before); signal++ {
			if before[signal].flags&goFlags == goFlags && swapAction(signal, nil).flags&goFlags != goFlags {
				swapAction(signal, &before[signal])
			}
		}
	}
}
