package foreign

import "golang.org/x/sys/windows"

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
