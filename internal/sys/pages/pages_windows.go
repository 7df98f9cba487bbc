package pages

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func mapPages(size int) ([]byte, error) {
	start, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, start)), size), nil
}

func unmapPages(memory []byte) error {
	return windows.VirtualFree(uintptr(unsafe.Pointer(&memory[0])), 0, windows.MEM_RELEASE)
}

// Protect changes the access to pages that Map returned.
func Protect(memory []byte, access Access) error {
	flags := [...]uint32{None: windows.PAGE_NOACCESS, ReadExecute: windows.PAGE_EXECUTE_READ}[access]
	return windows.VirtualProtect(uintptr(unsafe.Pointer(&memory[0])), uintptr(len(memory)), flags, new(uint32))
}

// Reserve returns size bytes of addresses, at the given one if it can. They may not be touched before Commit.
func Reserve(address uintptr, size int) ([]byte, error) {
	start, err := windows.VirtualAlloc(address, uintptr(size), windows.MEM_RESERVE, windows.PAGE_NOACCESS)
	if err != nil && address != 0 {
		return Reserve(0, size)
	} else if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, start)), size), nil
}

// Release gives back what Reserve returned.
func Release(memory []byte) { Unmap(memory) }

// Commit lets reserved pages be read and written. Those that are new to that are zeros.
func Commit(memory []byte) error {
	_, err := windows.VirtualAlloc(uintptr(unsafe.Pointer(&memory[0])), uintptr(len(memory)), windows.MEM_COMMIT,
		windows.PAGE_READWRITE)
	return err
}

// Discard sets committed pages to zeros.
func Discard(memory []byte) { clear(memory) }
