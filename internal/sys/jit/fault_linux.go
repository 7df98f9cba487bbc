//go:build amd64 || arm64

package jit

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// nextHandlers has, by signal, the handler that takes what is no fault of generated code.
var nextHandlers [unix.SIGPROF + 1]uintptr

func handlerAddress() uintptr

func installHandler() {
	for _, signal := range []unix.Signal{unix.SIGSEGV, unix.SIGBUS} {
		handle(signal, func(handler uintptr) bool { return handler > 1 })
	}
}

// handle puts the handler in front of one that suits. It keeps the runtime's flags, mask and restorer.
func handle(signal unix.Signal, suits func(handler uintptr) bool) {
	const maskBytes = 8
	const withInfo = 4 // SA_SIGINFO, without which the handler would not be given the registers
	var action struct{ handler, flags, restorer, mask uintptr }
	number := uintptr(signal)
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, number, 0, uintptr(unsafe.Pointer(&action)), maskBytes, 0, 0)
	if errno == 0 && action.flags&withInfo != 0 && suits(action.handler) {
		nextHandlers[signal], action.handler = action.handler, handlerAddress()
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, number, uintptr(unsafe.Pointer(&action)), 0, maskBytes, 0, 0)
	}
}
