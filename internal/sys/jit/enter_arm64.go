//go:build linux || darwin

package jit

import "unsafe"

const hasTrampoline = true

// switchStacks is empty, since the assembly does that here.
var switchStacks [0]byte

// call starts the code at entry on the stack that ends at link, or resumes it if entry is zero.
func call(link unsafe.Pointer, entry uintptr, frame unsafe.Pointer) (request uint32)

// publish makes instruction fetches on every core see what was written to code.
func publish(code []byte)
