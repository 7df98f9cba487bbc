//go:build linux && cgo && (amd64 || arm64)

package main

// #cgo LDFLAGS: -Wl,--wrap=sigaction -Wl,--wrap=pthread_create -Wl,--wrap=mmap -Wl,--wrap=malloc
// #include "host.h"
import "C"

import (
	"runtime"
	"slices"
	"sync"
	"syscall"
	"unsafe"

	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
	"github.com/kiln/kiln/internal/sys/jit"
)

// address is a pointer into the host program's memory, or a function of its own.
type address uintptr

// lowestAddress is the end of the page that no system maps.
const lowestAddress = 4096

// hostHasFaults reports whether touching a bad pointer would go to the host, and not come back as a panic.
func hostHasFaults() bool { return bool(C.kiln_host_has_faults) }

// catchKernelFaults lets a kernel, like Go code, survive memory that the host has unmapped or protected.
var catchKernelFaults = sync.OnceFunc(func() {
	if !hostHasFaults() {
		jit.CatchFaults()
		C.kiln_note_fault_handler()
	}
})

// kilnAttach is a thread's first call, in which Go's runtime sets the thread up.
//
//export kilnAttach
func kilnAttach() { catchKernelFaults() }

// array is the n values at a, which is not null unless n is 0.
func array[T any](a address, n uint64) []T {
	if n == 0 {
		return nil
	}
	size := uintptr(n) * unsafe.Sizeof(*new(T))
	if a < lowestAddress || hostHasFaults() && !bool(C.kiln_is_readable(C.kiln_word(a), C.size_t(size))) {
		refuse(cl.INVALID_VALUE, "%#x is given as a pointer, but that memory is not mapped", a)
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
	for end := a; ; {
		page := array[byte](end, uint64(lowestAddress-end%lowestAddress)) // the next one may not be mapped
		if n := slices.Index(page, 0); n >= 0 {
			return string(array[byte](a, uint64(end-a)+uint64(n)))
		}
		end += address(len(page))
	}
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

// inCallback reports whether the current call was made inside callBack.
func inCallback() bool { return bool(C.kiln_in_callback()) }

// tell calls a context's callback. The message stays in Go's heap, since C.CString aborts the host if malloc fails.
func tell(function address, message string, userData address) {
	terminated := unsafe.SliceData([]byte(message + "\x00"))
	var pinner runtime.Pinner
	pinner.Pin(terminated)
	defer pinner.Unpin()
	callBack(function, address(unsafe.Pointer(terminated)), 0, 0, userData)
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

func dispatchTable() address { return address(C.kiln_roots[0]) }
