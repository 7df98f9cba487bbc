//go:build (linux || darwin || (freebsd && cgo)) && (amd64 || arm64 || loong64 || ppc64le || riscv64)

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

// Call returns the function's result. Go memory whose address is converted in the call's own arguments stays put.
//
//go:uintptrescapes
func (f Func) Call(args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(uintptr(f), args...)
	return result
}
