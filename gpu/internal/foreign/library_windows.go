//go:build amd64 || arm64

package foreign

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// Library is a shared library, which stays loaded.
type Library windows.Handle

// Open loads one of the system's libraries by its name.
func Open(name string) (Library, error) {
	handle, err := windows.LoadLibraryEx(name, 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	return Library(handle), err
}

// Find returns a function, or zero if the library has none of that name.
func (l Library) Find(name string) Func {
	address, _ := windows.GetProcAddress(windows.Handle(l), name)
	return Func(address)
}

// Call returns the function's result. Go memory whose address is converted in the call's own arguments stays put.
//
//go:uintptrescapes
func (f Func) Call(args ...uintptr) uintptr {
	result, _, _ := syscall.SyscallN(uintptr(f), args...)
	return result
}
