package alloc

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func mapPages(size int) ([]byte, error) {
	start, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&start)), size), nil
}

func unmapPages(mapping []byte) {
	_ = windows.VirtualFree(address(mapping), 0, windows.MEM_RELEASE) // If this fails, the pages merely stay mapped.
}
