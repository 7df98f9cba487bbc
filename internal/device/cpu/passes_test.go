package cpu

import (
	"context"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/testkit/filetest"
)

// listingDevice keeps the code for the first launch that it is given.
type listingDevice struct {
	device.Device
	listing string
}

type listingExecutable struct {
	device.Executable
	owner *listingDevice
}

func (d *listingDevice) Load(kernel *ir.Kernel, level check.Level) (device.Executable, error) {
	e, err := d.Device.Load(kernel, level)
	return listingExecutable{e, d}, err
}

func (e listingExecutable) Run(ctx context.Context, l *launch.Launch) (_ []check.Finding, err error) {
	if e.owner.listing == "" {
		if e.owner.listing, err = e.Executable.(device.Lister).Assembly(l); err != nil {
			return nil, err
		}
	}
	return e.Executable.Run(ctx, l)
}

// Each pass has a file that gives the right results with it and without it, from different code.
func TestEachPassChangesItsFile(t *testing.T) {
	for _, name := range Passes() {
		t.Run(name, func(t *testing.T) {
			onEachISA(t, func(t *testing.T, isa string) {
				listing := func(disabled ...string) string {
					d := &listingDevice{Device: open(t, Options{ISA: isa, Threads: 2, Passes: pass.Options{Disabled: disabled}})}
					if err := filetest.Check("../../../tests/lanes/pass-"+name+".cl", d); err != nil {
						t.Fatalf("with %v switched off: %v", disabled, err)
					}
					return d.listing
				}
				if with := listing(); with == listing(name) {
					t.Errorf("the code is the same without the pass:\n%s", with)
				} else if with != listing() {
					t.Error("the code differs from one build to the next")
				}
			})
		})
	}
}
