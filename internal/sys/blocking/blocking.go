// Package blocking tells Go's runtime that the calling thread is as good as in a system call, so that the runtime
// neither waits for it nor preempts it.
//
// The function that calls Enter or EnterLong must also call Exit. It, and all that it calls in between, must be
// marked go:nosplit. The runtime has undertaken to keep the three functions behind these (go.dev/issue/67401).
package blocking

import _ "unsafe" // for go:linkname

// Enter keeps the goroutine's processor until the runtime notices that the call is taking long.
//
//go:linkname Enter runtime.entersyscall
func Enter()

// EnterLong gives the processor to other goroutines at once.
//
//go:linkname EnterLong runtime.entersyscallblock
func EnterLong()

// Exit waits for a processor, and returns to ordinary Go.
//
//go:linkname Exit runtime.exitsyscall
func Exit()
