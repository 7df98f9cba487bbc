package launch

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"unsafe"
)

// BadAddress is the error of touching an argument's memory where the system does not allow it.
type BadAddress uintptr

func (a BadAddress) Error() string {
	return fmt.Sprintf("memory is not mapped, or is read-only, at address %#x", uintptr(a))
}

// IsReadable reports whether the memory is there, so that it must have been a write that failed.
func (a BadAddress) IsReadable() bool {
	return CatchBadAddress(func() { runtime.KeepAlive(**(**byte)(unsafe.Pointer(&a))) }) == nil
}

// Is makes all bad addresses match each other.
func (BadAddress) Is(target error) bool {
	_, isBad := target.(BadAddress)
	return isBad
}

// CatchBadAddress calls run, and returns a BadAddress if it touches one. Other panics go on.
func CatchBadAddress(run func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		if fault, ok := cause.(interface{ Addr() uintptr }); ok {
			err = BadAddress(fault.Addr())
		} else if cause != nil {
			panic(cause)
		}
	}()
	run()
	return nil
}
