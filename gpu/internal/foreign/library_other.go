//go:build !((linux || darwin || windows || (freebsd && cgo)) && (amd64 || arm64 || loong64 || ppc64le || riscv64))

package foreign

import (
	"errors"
	"runtime"
)

// Library cannot be made on this system, so neither can a Func.
type Library uintptr

// Open fails.
func Open(string) (Library, error) {
	return 0, errors.New("drivers cannot be loaded on " + runtime.GOOS + "/" + runtime.GOARCH)
}

// Find finds nothing.
func (Library) Find(string) Func { return 0 }

// Call cannot be reached.
func (Func) Call(...uintptr) uintptr { panic(errors.ErrUnsupported) }
