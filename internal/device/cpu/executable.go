package cpu

import (
	"context"
	"fmt"

	"github.com/kiln/kiln/internal/backend"
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/simd"
	"github.com/kiln/kiln/internal/compiler/simd/frame"
	"github.com/kiln/kiln/internal/device/specialize"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/sys/jit"
)

// executable compiles a kernel when it is launched, since it is the launch that makes the code fast.
type executable struct {
	device   *cpu
	kernel   *ir.Kernel
	level    check.Level
	variants *specialize.Set[*compiled]
}

// compiled is a variant's code, ready to be called.
type compiled struct {
	manifest   *abi.Kernel
	symbols    frame.Symbols
	routine    *jit.Routine
	stackBytes int
}

func newExecutable(d *cpu, kernel *ir.Kernel, level check.Level) *executable {
	e := &executable{device: d, kernel: kernel, level: level}
	e.variants = &specialize.Set[*compiled]{
		Kernel: kernel, Level: level, Passes: d.passes, Specialise: d.passes.Enabled(passSpecialise),
		Build: e.build, Free: func(c *compiled) { c.routine.Free() },
	}
	return e
}

func (e *executable) Usage() launch.Usage { return lower.Usage(e.kernel) }

func (e *executable) Release() { e.variants.Clear() }

func (e *executable) Run(ctx context.Context, l *launch.Launch) ([]check.Finding, error) {
	l, err := l.Prepared(e.kernel)
	if err != nil {
		return nil, err
	}
	v, err := e.variants.For(l)
	if err != nil {
		return nil, err
	}
	defer v.Release()
	ctx, cancel := l.StartClock(ctx)
	defer cancel()
	return e.run(ctx, v.Code, l)
}

func (e *executable) Assembly(l *launch.Launch) (text string, err error) {
	err = e.variants.Inspect(l, func(request specialize.Request) error {
		_, code, err := e.compile(request, backend.Options{Listing: true})
		if err == nil {
			text = code.Listing
		}
		return err
	})
	return text, err
}

func (e *executable) build(request specialize.Request) (*compiled, error) {
	dump := e.device.passes.Dump
	program, code, err := e.compile(request, backend.Options{Listing: dump != nil})
	if err != nil {
		return nil, err
	} else if dump != nil {
		_, _ = fmt.Fprintf(dump, "; machine code\n%s\n", code.Listing)
	}
	routine, err := jit.Load(code)
	return &compiled{program.Manifest, program.Symbols, routine, code.StackBytes}, err
}

func (e *executable) compile(request specialize.Request, options backend.Options) (*simd.Program, *backend.Code, error) {
	request.Facts.Threads = e.device.threads
	if err := opt.Pipeline.Run(request.Unit); err != nil {
		return nil, nil, err
	}
	program, err := simd.Compile(request.Unit, e.device.target)
	if err != nil {
		return nil, nil, err
	}
	code, err := e.device.target.Compile(program.Func, options)
	return program, code, err
}
