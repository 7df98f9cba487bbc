package registry

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/discrete"
)

// Found is a device that a vendor's library has, or the reason why it cannot be used.
type Found struct {
	Driver   discrete.Driver
	Hardware discrete.Hardware
	Err      error
}

// family is the devices that go by one name, with a number after it for all but the first.
type family struct {
	name string
	find func() ([]Found, error) // nil unless package gpu is in the build

	mu     sync.Mutex
	opened map[int]device.Device // for good, since buffers keep copies on them
}

var families = [...]*family{{name: "cuda"}, {name: "opencl"}}

// Provide says how to find the devices with a name. It is for package gpu to call, as the program starts.
func Provide(name string, find func() ([]Found, error)) {
	f, _ := familyOf(name)
	f.find = sync.OnceValues(find)
}

// familyOf takes "cuda:1" apart. The family is nil if the name is no GPU's.
func familyOf(name string) (f *family, number int) {
	name, digits, numbered := strings.Cut(name, ":")
	number, err := strconv.Atoi(digits)
	i := slices.IndexFunc(families[:], func(f *family) bool { return f.name == name })
	if i < 0 || numbered && (err != nil || number < 0) {
		return nil, 0
	}
	return families[i], number
}

func (f *family) nameOf(number int) string {
	if number == 0 {
		return f.name
	}
	return fmt.Sprintf("%s:%d", f.name, number)
}

func (f *family) all() ([]Found, error) {
	if f.find == nil {
		return nil, fmt.Errorf(`this program does not import _ "github.com/kiln/kiln/gpu", or has the tag nogpu`)
	}
	return f.find()
}

// OpenGPU returns a new device for a GPU's name, with these options in place of the environment's.
func OpenGPU(name string, options pass.Options) (device.Device, error) {
	f, number := familyOf(name)
	if f == nil {
		return nil, fmt.Errorf("there is no GPU device %q: choose cuda or opencl", name)
	}
	found, err := f.all()
	if err == nil && number >= len(found) {
		return nil, fmt.Errorf("there is no device %q: the last is %s", name, f.nameOf(len(found)-1))
	} else if err == nil {
		err = found[number].Err
	}
	if err != nil {
		return nil, device.Failuref("the %s device is not available: %v", name, err)
	}
	hardware := found[number].Hardware
	hardware.Name = f.nameOf(number)
	return discrete.New(found[number].Driver, hardware, options), nil
}

func (f *family) open(number int) (d device.Device, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.opened[number] != nil {
		return f.opened[number], nil
	}
	options, err := passOptions()
	if err != nil {
		return nil, err
	}
	if d, err = OpenGPU(f.nameOf(number), options); err != nil {
		return nil, err
	}
	if f.opened == nil {
		f.opened = map[int]device.Device{}
	}
	f.opened[number] = d
	return d, nil
}

func (f *family) entries() (entries []Entry) {
	found, err := f.all()
	if err != nil {
		found = []Found{{Err: err}}
	}
	for i, one := range found {
		entries = append(entries, Entry{f.nameOf(i), one.Hardware.Description})
		if one.Err != nil {
			entries[i].Description = "not available: " + one.Err.Error()
		}
	}
	return entries
}
