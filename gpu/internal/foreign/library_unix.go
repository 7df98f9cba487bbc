//go:build unix

package foreign

import "github.com/ebitengine/purego"

// Library is a shared library, which stays loaded.
type Library uintptr

// Open loads a library by its name or path.
func Open(name string) (Library, error) {
	handle, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
	return Library(handle), err
}

// Find returns a function, or zero if the library has none of that name.
func (l Library) Find(name string) Func {
	address, _ := purego.Dlsym(uintptr(l), name)
	return Func(address)
}
