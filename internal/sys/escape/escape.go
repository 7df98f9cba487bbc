// Package escape lets a function read an interface's value without making its callers move that value to the heap.
package escape

import (
	"reflect"
	"unsafe"
)

// Hide returns p by a way that escape analysis cannot follow. What p points to may then lie on a stack, which can move:
// the result may be kept only in local variables, unless IsOnStack says otherwise.
//
//go:nosplit
//go:nocheckptr
func Hide[T any](p *T) *T {
	address := uintptr(unsafe.Pointer(p))
	return *(**T)(unsafe.Pointer(&address))
}

// Contents makes all that the value at p points to escape to the heap, though not that value itself.
func Contents(p unsafe.Pointer) {
	if never.happens {
		never.kept = *(**byte)(p)
	}
}

var never struct {
	happens bool
	kept    *byte
}

// Word is the second word of an interface: the address of its value, or the value itself if its type IsDirect.
func Word(v any) *byte { return (*[2]*byte)(unsafe.Pointer(&v))[1] }

// IsDirect reports whether t is no more than one pointer, so that an interface holds its values, not their addresses.
func IsDirect(t reflect.Type) bool { return Word(reflect.Zero(t).Interface()) == nil }

// IsOnStack reports whether p points into a goroutine's stack.
//
//go:nosplit
func IsOnStack(p *byte) bool {
	base, span, _ := findObject(uintptr(unsafe.Pointer(p)), 0, 0)
	return span != 0 && base == 0
}

// findObject gives a span for all the memory that the runtime manages, and a base only for the heap's. The runtime has
// undertaken to keep it (go.dev/issue/67401).
//
//go:linkname findObject runtime.findObject
func findObject(p, refBase, refOffset uintptr) (base, span, index uintptr)
