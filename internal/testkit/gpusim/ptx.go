package gpusim

import (
	"context"
	"fmt"
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/simt"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/discrete"
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/frontend/ptx"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

// PTX reads back the text that NVIDIA's driver would be given, and runs it on another device.
func PTX(host device.Device) registry.Found {
	language := discrete.PTX
	language.AddsStarts = true // since a buffer is passed whole
	return found(language, func(p *simt.Program, text string) (device.Executable, error) {
		module, log := ptx.Compile("generated.ptx", []byte(text), ptx.Options{})
		if module == nil {
			return nil, fmt.Errorf("the back end's text does not compile:\n%s", log)
		}
		executable, err := host.Load(module.Kernels[0], check.Safe)
		return readBack{executable, module.Kernels[0], p}, err
	})
}

type readBack struct {
	device.Executable
	kernel  *ir.Kernel
	program *simt.Program
}

func (r readBack) Run(ctx context.Context, l *launch.Launch) ([]check.Finding, error) {
	for i, param := range r.kernel.Params {
		if param.Kind == ir.ParamLocal {
			l.Args = append(l.Args, launch.Arg{LocalBytes: r.program.LocalBytes})
		} else if param.Kind == ir.ParamValue && i < len(r.program.Buffers) { // The text does not use it.
			l.Args[i].Bytes = make([]byte, 8)
		}
	}
	findings, err := r.Executable.Run(ctx, l)
	return slices.DeleteFunc(findings, func(f check.Finding) bool {
		return f.Kind == check.BarrierDivergence && !r.program.ConvergentBarriers
	}), err
}
