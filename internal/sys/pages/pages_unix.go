//go:build unix

package pages

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

func mapPages(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

func unmapPages(memory []byte) error { return unix.Munmap(memory) }

// Protect changes the access to pages that Map returned.
func Protect(memory []byte, access Access) error {
	return unix.Mprotect(memory, [...]int{None: unix.PROT_NONE, ReadExecute: unix.PROT_READ | unix.PROT_EXEC}[access])
}

// Reserve returns size bytes of addresses, at the given one if it can. They may not be touched before Commit.
func Reserve(address uintptr, size int) ([]byte, error) {
	start, err := unix.MmapPtr(-1, 0, unsafe.Add(nil, address), uintptr(size), unix.PROT_NONE,
		unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(start), size), nil
}

// Release gives back what Reserve returned.
func Release(memory []byte) { _ = unix.MunmapPtr(unsafe.Pointer(&memory[0]), uintptr(len(memory))) }

// Commit lets reserved pages be read and written. Those that are new to that are zeros.
func Commit(memory []byte) error { return unix.Mprotect(memory, unix.PROT_READ|unix.PROT_WRITE) }

// Discard sets committed pages to zeros, and where it can lets the system have their memory.
func Discard(memory []byte) {
	if runtime.GOOS != "linux" || unix.Madvise(memory, unix.MADV_DONTNEED) != nil {
		clear(memory)
	}
}
