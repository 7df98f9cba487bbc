package algorithms

import (
	"context"
	"os"
	"strings"
	"testing"

	_ "github.com/kiln/kiln/gpu"
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/cpu"
	"github.com/kiln/kiln/internal/device/discrete"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/testkit/gpusim"
	_ "github.com/kiln/kiln/internal/testkit/nocache"
)

// rig is a Queue for tests.
type rig struct {
	device  device.Device
	checks  check.Level
	lengths []int
	// isThorough asks for every type of element. Elsewhere compiling or running takes too long for more than a few.
	isThorough bool
}

func init() {
	Perform = func(_ context.Context, q Queue, _ []Use, run func(device.Device, check.Level) error) error {
		return run(q.(*rig).device, q.(*rig).checks)
	}
}

var (
	simulatedLengths = []int{0, 1, 33, 700, 4500}
	shortLengths     = []int{0, 1, 2, 7, 31, 64, 65, 130, 257, 513, 1000, 4096, 4097, 9001}
	realLengths      = []int{0, 1, 5, 160, 300, 2049, 8193, 70_001, 600_011}
)

func simulated(name string, language discrete.Language) device.Device {
	found := gpusim.Threads(language)
	found.Hardware.Name, found.Hardware.IsGPU = name, true
	return gpusim.Open(found)
}

// onEachDevice runs a test with short inputs cut into many parts and with bounds checks, and where that is quick enough
// also as a program would. KILN_TEST_NEEDS names the GPUs that must be there, and has them take every type.
func onEachDevice(t *testing.T, test func(*testing.T, *rig)) {
	run := func(name string, isEager bool, r rig) {
		t.Run(name, func(t *testing.T) {
			eager = isEager
			defer func() { eager = false }()
			test(t, &r)
		})
	}
	run("plain", false, rig{interp.New(), check.Safe, append(shortLengths, 20_000), true})
	run("interp", true, rig{interp.New(), check.All, simulatedLengths, false})
	run("simulated-ptx", true, rig{simulated("ptx", discrete.PTX), check.Safe, simulatedLengths, false})
	run("simulated-opencl", true, rig{simulated("clc", discrete.OpenCLC), check.Safe, simulatedLengths[:4], false})
	for _, isa := range cpu.ISAs() {
		d, err := cpu.New(cpu.Options{ISA: isa, Threads: 3, Passes: pass.Options{Verify: true}})
		if err != nil {
			t.Fatal(err)
		}
		run(isa+"-checked", true, rig{d, check.All, shortLengths, false})
		run(isa+"-short", true, rig{d, check.Safe, shortLengths, true})
		run(isa+"-long", false, rig{d, check.Safe, realLengths, false})
	}
	for _, name := range []string{"cuda", "opencl"} {
		d, err := registry.Open(name)
		isNeeded := strings.Contains(os.Getenv("KILN_TEST_NEEDS"), name)
		switch {
		case err != nil && isNeeded:
			t.Fatal(err)
		case err != nil:
			t.Run(name, func(t *testing.T) { t.Skip(err) })
		default:
			run(name+"-long", false, rig{d, check.Safe, realLengths, isNeeded && name == "cuda"})
		}
	}
}
