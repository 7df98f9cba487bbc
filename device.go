package kiln

import (
	"cmp"
	"errors"
	"reflect"
	"runtime/debug"
	"strings"

	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/lists"
)

// ErrNoDevice is the error of [NewQueue] when its selector rejects every device.
var ErrNoDevice = errors.New("kiln: the selector rejects every device")

// Device describes something that runs kernels.
type Device struct {
	ID      string // as KILN_DEVICE spells it: "cpu", "interp", "go", "cuda", "opencl:1"
	Name    string // "AMD EPYC, 2 cores, AVX2"
	Vendor  string
	Version string // of OpenCL C, which it runs as well as Go
	Driver  string // the software that runs it, with its version

	ComputeUnits   int   // cores
	Lanes          int   // float32 values in a vector
	MaxGroupSize   int   // work-items in a group
	MaxLocalBytes  int64 // local memory of a group
	MaxBufferBytes int64

	isDefault, isGPU bool
	device           device.Device
}

// Devices lists the devices that can be used. It fails only if a KILN_ environment variable is wrong.
func Devices() ([]Device, error) {
	preferred, err := registry.Open("")
	if err != nil {
		return nil, err
	}
	entries, err := registry.List()
	if err != nil {
		return nil, err
	}
	var devices []Device
	for _, entry := range entries {
		if d, err := registry.Open(entry.Name); err == nil {
			devices = append(devices, describeDevice(entry.Name, d, d.Info() == preferred.Info()))
		}
	}
	return devices, nil
}

func describeDevice(id string, d device.Device, isDefault bool) Device {
	info := d.Info()
	return Device{
		ID: id, Name: info.Description, Vendor: cmp.Or(info.Vendor, vendorOf(info.Description)), Version: "OpenCL C 1.2",
		Driver: cmp.Or(info.Driver, "kiln "+ownVersion()), ComputeUnits: info.Threads, Lanes: info.Lanes,
		MaxGroupSize:   cmp.Or(info.MaxGroupSize, launch.MaxGroupSize),
		MaxLocalBytes:  cmp.Or(info.MaxLocalBytes, launch.MaxLocalBytes),
		MaxBufferBytes: cmp.Or(info.MaxBufferBytes, launch.MaxBufferBytes),
		isDefault:      isDefault, isGPU: info.IsGPU, device: d,
	}
}

// vendorOf finds the maker in a device's description. One that names none is all software.
func vendorOf(description string) string {
	isNamed := func(vendor string) bool { return strings.Contains(description, vendor) }
	return cmp.Or(lists.Find([]string{"AMD", "Intel", "NVIDIA", "Apple"}, isNamed), "kiln")
}

func ownVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append([]*debug.Module{&build.Main}, build.Deps...) {
			if module.Path == reflect.TypeFor[Device]().PkgPath() && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}

// Default is the selector that [NewQueue] uses unless given another. It takes the device that KILN_DEVICE names,
// or else the CPU.
func Default(d Device) int { return accept(d.isDefault) }

// CPU is the selector that takes the processor's own cores.
func CPU(d Device) int { return accept(d.ID == "cpu") }

// GPU is the selector that takes a graphics processor. There are none unless the program imports package gpu.
func GPU(d Device) int { return accept(d.isGPU) }

func accept(suits bool) int {
	if suits {
		return 1
	}
	return -1
}

// Option configures a queue.
type Option struct{ selector func(Device) int }

// Select chooses the device to which selector gives the highest score, or the first of several. A negative score
// rejects a device. [Default], [CPU] and [GPU] are selectors.
func Select(selector func(Device) int) Option { return Option{selector} }

func chooseDevice(options []Option) (Device, error) {
	var selector func(Device) int
	for _, option := range options {
		if option.selector != nil {
			selector = option.selector
		}
	}
	if selector == nil { // listing the devices would load every GPU's driver
		d, err := registry.Open("")
		if err != nil {
			return Device{}, err
		}
		return describeDevice(d.Info().Name, d, true), nil
	}
	devices, err := Devices()
	if err != nil {
		return Device{}, err
	}
	chosen, best, err := Device{}, -1, ErrNoDevice
	for _, d := range devices {
		if score := selector(d); score > best {
			chosen, best, err = d, score, nil
		}
	}
	return chosen, err
}
