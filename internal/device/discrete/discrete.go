// Package discrete is what the devices with memory of their own share: it compiles a kernel for each kind of launch,
// brings its data over, covers its range with the hardware's grids, and turns its log into findings. What is left to
// a Driver is to speak to the vendor's library.
package discrete

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/kiln/kiln/internal/backend/clc"
	"github.com/kiln/kiln/internal/backend/ptx"
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/compiler/simt"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

// Language is what a driver compiles.
type Language struct {
	simt.Traits
	Write func(*simt.Program) string

	typicalSpareBytes int64 // the Hardware.SpareLocalBytes that Text assumes; the opencl device offers none
}

// The languages.
var (
	PTX     = Language{ptx.Traits, ptx.Write, 48 << 10}
	OpenCLC = Language{clc.Traits, clc.Write, 0}
)

// Hardware describes a driver's device.
type Hardware struct {
	device.Info
	Language Language
	MaxBlock [3]int    // threads each way
	MaxGrid  [3]uint64 // blocks each way
	// The private memory of a thread, and of all the threads of a block.
	MaxPrivateBytes, MaxBlockPrivateBytes int64
	// SpareLocalBytes is how much of a compute unit's local memory is better used for private arrays than left idle.
	SpareLocalBytes int64
	// MaxBuffers, if more than the language's MaxParameters, is how many buffers the driver lets a kernel have.
	MaxBuffers int
	// GridWork is the work, in the units of analysis.Cost, that takes it about half a second.
	GridWork uint64
	// PrintBytes, if not zero, is the room for the records of one grid's printf calls.
	PrintBytes int64
}

// Driver is one device of a vendor's library. It may be used from many goroutines.
type Driver interface {
	// Allocate returns storage that is also a launch.Copier and a Clearer.
	Allocate(size int64) (launch.Storage, error)
	Build(p *simt.Program, text string) (Code, error)
	NewStream() (Stream, error)
}

// Clearer is storage that can set its first bytes, a multiple of four, to zero.
type Clearer interface{ Clear(size int64) error }

// Code is a program that a driver has compiled.
type Code interface{ Free() }

// Place is where a buffer starts. Its Storage is nil for a null or empty one. With simt.Traits.AddsStarts, the code
// adds Offset itself.
type Place struct {
	Storage launch.Storage
	Offset  int64
}

// Stream runs one grid at a time, alongside other streams and copies.
type Stream interface {
	// Run returns when the grid has ended. It calls meanwhile first or, if it can, once the grid is on its way.
	Run(code Code, blocks [3]uint64, buffers []Place, inputs []uint64, meanwhile func()) error
	Signal() Signal
	Free()
}

// Signal is the memory for simt.ArgSignal.
type Signal struct {
	Storage launch.Storage
	Words   *[2]atomic.Uint32
	// Live says that each side is sure to see what the other writes.
	Live bool
}

type gpu struct {
	Hardware
	driver  Driver
	options pass.Options

	mu      sync.Mutex
	idle    []*channel
	shadows []shadow // that are idle, the latest last
}

// New returns the device that runs on a driver.
func New(driver Driver, hardware Hardware, options pass.Options) device.Discrete {
	hardware.PrintBytes = cmp.Or(hardware.PrintBytes, defaultPrintBytes)
	return &gpu{Hardware: hardware, driver: driver, options: options}
}

func (d *gpu) Info() device.Info { return d.Hardware.Info }

func (d *gpu) Allocate(size int64) (launch.Storage, error) {
	if size < 0 || size > d.MaxBufferBytes {
		return nil, device.Failuref("out of memory on %s: it allows %d MiB in one buffer, and %d MiB are needed", d.Name,
			d.MaxBufferBytes>>20, (size-1)>>20+1)
	}
	storage, err := d.driver.Allocate(max(size, 1))
	if err != nil && d.trimShadows(0) {
		return d.driver.Allocate(max(size, 1))
	}
	return storage, err
}

func (d *gpu) Load(kernel *ir.Kernel, checks check.Level) (device.Executable, error) {
	if checks == check.All {
		return newSanitized(d, kernel), nil
	}
	return newExecutable(d, kernel, checks), nil
}

// Text returns the code that a typical GPU would be given for a launch. It needs no driver.
func Text(language Language, kernel *ir.Kernel, checks check.Level, l *launch.Launch) (string, error) {
	info := device.Info{Name: "GPU", IsGPU: true, Threads: 64, MaxGroupSize: 1024, MaxLocalBytes: launch.MaxLocalBytes}
	executable, err := New(nil, Hardware{
		Info: info, Language: language, MaxBlock: [3]int{1024, 1024, 64}, SpareLocalBytes: language.typicalSpareBytes,
		MaxPrivateBytes: launch.MaxPrivateBytes, MaxBlockPrivateBytes: 1024 * launch.MaxPrivateBytes,
	}, pass.Options{}).Load(kernel, checks)
	if err != nil {
		return "", err
	}
	return executable.(device.Lister).Assembly(l)
}
