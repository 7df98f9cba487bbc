package tests

import (
	"context"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/cpu"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
)

// onEveryDevice gives test a way to launch the kernel in text, on the interpreter, the CPU and any others in turn.
func onEveryDevice(t *testing.T, text string, level check.Level,
	test func(t *testing.T, run func(*launch.Launch) []check.Finding), others ...device.Device) {
	module, diagnostics := opencl.Compile(source.NewFile("k.cl", []byte(text)), opencl.Options{})
	if module == nil {
		t.Fatal(diagnostics.String())
	}
	testOn := func(name string, d device.Device) {
		t.Run(name, func(t *testing.T) {
			executable, err := d.Load(module.Kernels[0], level)
			if err != nil {
				t.Fatal(err)
			}
			defer executable.Release()
			test(t, func(l *launch.Launch) []check.Finding {
				findings, err := executable.Run(context.Background(), l)
				if err != nil {
					t.Fatal(err)
				}
				return findings
			})
		})
	}
	testOn("interp", interp.New())
	for _, isa := range cpu.ISAs() {
		d, err := cpu.New(cpu.Options{ISA: isa})
		if err != nil {
			t.Fatal(err)
		}
		testOn(isa, d)
	}
	for _, d := range others {
		testOn(d.Info().Name, d)
	}
}
