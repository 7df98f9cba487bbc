//go:build linux && cgo && (amd64 || arm64)

package main

// #include <stdlib.h>
// #include "host.h"
import "C"

import (
	"syscall"
	"unsafe"

	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
)

// address is a pointer into the host program's memory, or a function of its own.
type address uintptr

// lowestAddress is the end of the page that no system maps.
const lowestAddress = 4096

// array is the n values at a, which is not null unless n is 0.
func array[T any](a address, n uint64) []T {
	if n == 0 {
		return nil
	}
	if a < lowestAddress {
		refuse(cl.INVALID_VALUE, "%#x is given as a pointer", a)
	}
	return unsafe.Slice((*T)(unsafe.Add(nil, a)), n)
}

func load[T any](a address) T { return array[T](a, 1)[0] }

// store writes a result that the caller may have declined with a null pointer.
func store[T any](a address, value T) {
	if a != 0 {
		array[T](a, 1)[0] = value
	}
}

func addressOf(bytes []byte) address { return address(unsafe.Pointer(unsafe.SliceData(bytes))) }

// text is the C string at a, or "" for null.
func text(a address) string {
	if a == 0 {
		return ""
	}
	var n uint64
	for load[byte](a+address(n)) != 0 { // in Go, where a fault can be recovered from
		n++
	}
	return string(array[byte](a, n))
}

// hostBytes is the size bytes at a, which the argument called name points to. A wrong pointer or size usually shows
// at one end or the other, so both are read now, while the call can still be refused.
func hostBytes(status cl.Status, name string, a address, size uint64) []byte {
	need(name, a)
	if size > 1<<47 {
		refuse(status, "%s would have to span %d bytes, which is more than an address space holds", name, size)
	}
	if size > 0 && !isReadable(a, size) {
		refuse(status, "%s (%#x) does not point to %d bytes of mapped memory", name, a, size)
	}
	return array[byte](a, size)
}

func isReadable(a address, size uint64) (readable bool) {
	defer func() { readable = recover() == nil }()
	touch(load[byte](a), load[byte](a+address(size-1)))
	return
}

//go:noinline
func touch(_, _ byte) {}

// callBack calls a function of the host's that takes up to four integers or pointers.
func callBack(function address, args ...address) {
	var a [4]C.kiln_word
	for i, arg := range args {
		a[i] = C.kiln_word(arg)
	}
	C.kiln_call_back(C.kiln_word(function), a[0], a[1], a[2], a[3])
}

// inCallback reports whether this thread is inside callBack.
func inCallback() bool { return C.kiln_in_callback() != 0 }

// tell calls a context's callback.
func tell(function address, message string, userData address) {
	terminated := C.CString(message)
	defer C.free(unsafe.Pointer(terminated))
	C.kiln_tell(C.kiln_word(function), terminated, C.kiln_word(userData))
}

// stream is one of the host's standard streams.
type stream C.int

const (
	standardOutput stream = iota
	standardError
)

func (s stream) Write(bytes []byte) (int, error) {
	if number := C.kiln_print(C.int(s), unsafe.Pointer(unsafe.SliceData(bytes)), C.size_t(len(bytes))); number != 0 {
		return 0, syscall.Errno(number)
	}
	return len(bytes), nil
}

func dispatchTable() address { return address(C.kiln_dispatch_table()) }
