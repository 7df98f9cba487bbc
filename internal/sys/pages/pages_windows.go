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
