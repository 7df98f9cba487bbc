//go:build amd64 || arm64

package jit

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// nextHandlers has, by signal, the handler that takes what is no fault of generated code.
var nextHandlers [unix.SIGSEGV + 1]uintptr

func handlerAddress() uintptr

// installHandler keeps the flags, mask and restorer that the runtime has chosen.
func installHandler() {
	const maskBytes = 8
	for _, signal := range []uintptr{uintptr(unix.SIGSEGV), uintptr(unix.SIGBUS)} {
		var action struct{ handler, flags, restorer, mask uintptr }
		_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, signal, 0, uintptr(unsafe.Pointer(&action)), maskBytes, 0, 0)
		const withInfo = 4 // SA_SIGINFO, without which the handler would not be given the registers
		if errno == 0 && action.handler > 1 && action.flags&withInfo != 0 {
			nextHandlers[signal], action.handler = action.handler, handlerAddress()
			_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, signal, uintptr(unsafe.Pointer(&action)), 0, maskBytes, 0, 0)
		}
	}
}
