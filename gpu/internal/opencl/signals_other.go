//go:build !linux

package opencl

// keepSignalHandlers has nothing to do where no driver is loaded.
func keepSignalHandlers() (restore func()) { return func() {} }
