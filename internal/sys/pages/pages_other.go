//go:build !unix && !windows

package pages

// WebAssembly has no mappings, so the Go heap stands in for them.

import (
	"errors"
	"sync"
	"unsafe"
)

const pageSize = 4096

// mapped holds the first byte of each mapping, so that the collector leaves it until Unmap.
var mapped sync.Map

func mapPages(size int) ([]byte, error) {
	memory := make([]byte, size+pageSize)
	memory = memory[-uintptr(unsafe.Pointer(&memory[0]))%pageSize:][:size:size]
	mapped.Store(&memory[0], nil)
	return memory, nil
}

func unmapPages(memory []byte) error {
	mapped.Delete(&memory[0])
	return nil
}

// Protect fails, since all memory has the same access here.
func Protect([]byte, Access) error { return errors.ErrUnsupported }

// Reserve fails, since all addresses have memory here.
func Reserve(uintptr, int) ([]byte, error) { return nil, errors.ErrUnsupported }

// Release is for what Reserve returned.
func Release([]byte) {}

// Commit is for what Reserve returned.
func Commit([]byte) error { return errors.ErrUnsupported }

// Discard is for what Reserve returned.
func Discard([]byte) {}
