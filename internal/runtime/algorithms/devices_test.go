package algorithms

import (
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
	effort  effort
	target  *Target
}

// effort is how many types and layouts a device is given, since compiling or running takes long on some.
type effort int

const (
	least effort = iota
	usual
	thorough
)

func init() {
	TargetFor = func(q Queue) (*Target, error) {
		r := q.(*rig)
		if r.target == nil {
			r.target = TargetOf(r.device, r.checks, false)
		}
		return r.target, nil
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

// onEachDevice runs a test with short inputs cut into many spans and with bounds checks, and where that is quick enough
// also as a program would. KILN_TEST_NEEDS names the GPUs that must be there.
func onEachDevice(t *testing.T, test func(*testing.T, *rig)) {
	run := func(name string, isEager bool, d device.Device, checks check.Level, lengths []int, e effort) {
		t.Run(name, func(t *testing.T) {
			eager = isEager
			defer func() { eager = false }()
			test(t, &rig{device: d, checks: checks, lengths: lengths, effort: e})
		})
	}
	run("plain", false, interp.New(), check.Safe, append(shortLengths, 20_000), thorough)
	run("interp", true, interp.New(), check.All, simulatedLengths, usual)
	run("simulated-ptx", true, simulated("ptx", discrete.PTX), check.Safe, simulatedLengths, usual)
	run("simulated-opencl", true, simulated("clc", discrete.OpenCLC), check.Safe, simulatedLengths[:4], least)
	for _, isa := range cpu.ISAs() {
		d, err := cpu.New(cpu.Options{ISA: isa, Threads: 3, Passes: pass.Options{Verify: true}})
		if err != nil {
			t.Fatal(err)
		}
		run(isa+"-checked", true, d, check.All, shortLengths, least)
		run(isa+"-short", true, d, check.Safe, shortLengths, thorough)
		run(isa+"-long", false, d, check.Safe, realLengths, usual)
	}
	for _, name := range []string{"cuda", "opencl"} {
		d, err := registry.Open(name)
		isNeeded := strings.Contains(os.Getenv("KILN_TEST_NEEDS"), name)
		switch {
		case err != nil && isNeeded:
			t.Fatal(err)
		case err != nil:
			t.Run(name, func(t *testing.T) { t.Skip(err) })
		case d.Info().IsGPU:
			run(name+"-long", false, d, check.Safe, realLengths, thorough)
		default:
			run(name+"-long", false, d, check.Safe, []int{20_011, 600_011}, least)
		}
	}
}
