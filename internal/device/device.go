// Package device is the interface between the runtime and whatever runs kernels.
package device

import (
	"context"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

// Device runs kernels. It may be used from many goroutines.
type Device interface {
	Info() Info
	// Load prepares a kernel. Compiling that depends on the launch is left to Executable.Run.
	Load(kernel *ir.Kernel, checks check.Level) (Executable, error)
}

// Executable is a kernel on a device. It may be run from many goroutines at once.
type Executable interface {
	// Run checks the launch, chooses its group size if it has none, and runs it to its end, using the calling
	// thread too. When ctx passes its deadline, or the launch its timeout, it stops with a timeout finding; when
	// ctx is cancelled it stops with ctx's error. Findings are not errors, and may come with one.
	Run(ctx context.Context, l *launch.Launch) ([]check.Finding, error)
	// Usage is the memory that the kernel's own variables need.
	Usage() launch.Usage
	// Release gives back the kernel's code. Launches that are running finish first.
	Release()
}

// Discrete is a Device with memory of its own.
type Discrete interface {
	Device
	// Allocate returns storage whose contents are unspecified.
	Allocate(size int64) (launch.Storage, error)
}

// Sequencer is a Discrete device with what a series of short launches needs to be quick.
type Sequencer interface {
	Discrete
	NewSequence() Sequence
	// AllocateResult is Allocate for a little that kernels only write, and that the host then downloads.
	AllocateResult(size int64) (launch.Storage, error)
	// HasShuffles reports whether a sub-group of 32 has collectives in hardware, apart from the rest of its group.
	HasShuffles() bool
}

// Sequence runs one goroutine's launches in order.
type Sequence interface {
	// Run is Executable.Run, but may return before a launch that can have no findings has ended.
	Run(ctx context.Context, e Executable, l *launch.Launch) ([]check.Finding, error)
	// Wait returns when all the launches have ended. It must follow the last Run.
	Wait() error
}

// Remote is an Executable of a Discrete device.
type Remote interface {
	Executable
	// Device is where its launches' storage must come from.
	Device() Discrete
	// MayWrite reports whether the launches so far can have changed the memory given for a parameter.
	MayWrite(param int) bool
}

// Lister is an Executable that can show its code for a launch.
type Lister interface {
	Assembly(l *launch.Launch) (string, error)
}

// Info describes a device.
type Info struct {
	Name        string // as --device spells it
	Description string // "AMD EPYC, 2 cores, AVX-512"
	Threads     int    // or a GPU's compute units
	Lanes       int    // 32-bit lanes in a vector register

	// The rest is zero for the devices that run in this process, whose limits are those of package launch.
	IsGPU                                      bool
	Vendor, Driver                             string
	MaxGroupSize                               int
	MaxLocalBytes, MaxBufferBytes, MemoryBytes int64
}
