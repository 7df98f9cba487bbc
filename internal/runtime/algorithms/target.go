package algorithms

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"sync"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/runtime/deepcopy"
	"github.com/kiln/kiln/internal/source"
)

//go:embed kernels
var files embed.FS

const (
	warp = 32
	// wideGroup is the threads of a GPU's group, in the kernels whose sub-groups work together.
	wideGroup = 256
	// residentWarps leave each thread 64 registers.
	residentWarps = 32
)

// Target is a device, with the kernels and the scratch memory that it has been given.
type Target struct {
	device.Info
	device   device.Device
	discrete device.Sequencer // nil if it shares the host's memory
	space    *deepcopy.Space
	checks   check.Level

	isGPU     bool // it gets the kernels that are written for warps
	isPlain   bool // it gets plain loops: it compiles no kernels, or is there for Go's tools to see the work
	lanes     int  // in a sub-group
	subGroups int  // in a group, where they work apart

	mu      sync.RWMutex
	kernels map[kernel]device.Executable
	scratch pool
}

type targetKey struct {
	device device.Info
	checks check.Level
}

var targets sync.Map // by targetKey

// TargetOf returns the target that all queues like this one share. It leaves checks out, since the kernels stay in
// bounds whatever their data. Those who ask for all get bounds checks: the race check does not know the sub-groups'
// barrier. isOrdinary says that the device runs kernels as ordinary Go.
func TargetOf(d device.Device, checks check.Level, isOrdinary bool) *Target {
	key := targetKey{d.Info(), check.Off}
	if checks == check.All {
		key.checks = check.Safe
	}
	made := newTarget(d, key.checks)
	made.isPlain = made.isPlain || isOrdinary
	t, _ := targets.LoadOrStore(key, made)
	return t.(*Target)
}

func newTarget(d device.Device, checks check.Level) *Target {
	t := &Target{Info: d.Info(), device: d, space: deepcopy.On(d), checks: checks, lanes: d.Info().Lanes, subGroups: 1}
	t.kernels = map[kernel]device.Executable{}
	t.discrete, _ = d.(device.Sequencer)
	switch t.isGPU = t.IsGPU && t.MaxGroupSize >= wideGroup; {
	case t.isGPU && t.discrete.HasShuffles():
		t.lanes, t.subGroups = warp, 4
	case t.isGPU:
		t.lanes = warp
	case t.discrete != nil:
		t.lanes = 1 // its collectives would each take a barrier
	case t.lanes == 1:
		t.lanes, t.isPlain = 8, true
	}
	return t
}

// hasManyRegisters reports whether a CPU has 32 vector registers, not 16.
func (t *Target) hasManyRegisters() bool { return t.lanes == 4 || t.lanes == 16 }

// kernel names a kernel in a file, and what it is compiled with.
type kernel struct {
	file, name string
	t, u       kind
	op         Op
	settings   settings
	// wide, if not zero, gives a GPU groups of wideGroup threads, and is how many should fit on a compute unit.
	wide int
}

// setting is one more macro, unless it has no name.
type setting struct {
	name  string
	value int
}

type settings [6]setting

func (t *Target) load(k kernel) (device.Executable, error) {
	t.mu.RLock()
	e := t.kernels[k]
	t.mu.RUnlock()
	if e != nil {
		return e, nil
	}
	compiled, err := t.compile(k)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.kernels[k] == nil {
		t.kernels[k], err = t.device.Load(compiled, t.checks)
	}
	return t.kernels[k], err
}

func (t *Target) compile(k kernel) (*ir.Kernel, error) {
	options := opencl.Options{Primitives: true, NoWarnings: true}
	options.ReadFile = func(path string) ([]byte, error) { return files.ReadFile(path) }
	define := func(name string, value any) { options.Defines = append(options.Defines, fmt.Sprint(name, "=", value)) }
	define("LANES", t.lanes)
	define("SUB_GROUPS", t.subGroups)
	define("GPU", flag(t.isGPU))
	define("MODE", int(k.op))
	define("T", k.t)
	define("T_BITS", 8*k.t.bytes)
	define("T_SIGNED", flag(k.t.isSigned))
	define("T_FLOAT", flag(k.t.isFloat))
	if k.u != (kind{}) {
		define("U", k.u)
	}
	for _, s := range k.settings {
		if s.name != "" {
			define(s.name, s.value)
		}
	}
	path := "kernels/" + k.file + ".cl"
	text, err := files.ReadFile(path)
	if err != nil {
		return nil, err
	}
	module, diagnostics := opencl.Compile(source.NewFile(path, text), options)
	if module == nil {
		return nil, errors.New("internal error: " + diagnostics.String())
	}
	compiled := lists.Find(module.Kernels, func(other *ir.Kernel) bool { return other.Name == k.name })
	compiled.SubGroupSize, compiled.Fitted = t.lanes, true
	compiled.Resident = cmp.Or(k.wide, residentWarps/t.subGroups)
	return compiled, nil
}
