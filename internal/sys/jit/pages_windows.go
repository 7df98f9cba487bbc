package jit

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func mapPages(size int) ([]byte, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size), nil
}

func addressOf(memory []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(memory))) }

func unmapPages(memory []byte) error {
	return windows.VirtualFree(addressOf(memory), 0, windows.MEM_RELEASE)
}

func protect(memory []byte, access uint32) error {
	var old uint32
	return windows.VirtualProtect(addressOf(memory), uintptr(len(memory)), access, &old)
}

func makeExecutable(memory []byte) error { return protect(memory, windows.PAGE_EXECUTE_READ) }

func makeGuard(memory []byte) error { return protect(memory, windows.PAGE_NOACCESS) }
