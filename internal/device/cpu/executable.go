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
	manifest   *abi.Manifest
	symbols    frame.Symbols
	routine    *jit.Routine
	stackBytes int
}

// stored is a variant's code on disk.
type stored struct {
	Manifest *abi.Manifest
	Symbols  specialize.Symbols
	Code     *backend.Code
}

func newExecutable(d *cpu, kernel *ir.Kernel, level check.Level) *executable {
	e := &executable{device: d, kernel: kernel, level: level}
	e.variants = &specialize.Set[*compiled]{Kernel: kernel, Level: level, Passes: d.passes, Build: e.build}
	if d.disk != nil && d.passes.Dump == nil && d.passes.Observe == nil {
		e.variants.Disk, e.variants.Restore = d.disk, restore
		e.variants.Device = fmt.Sprintf("%#v with %d threads", d.target, d.threads)
	}
	e.variants.Variants.Free = func(c *compiled) { c.routine.Free() }
	return e
}

func (e *executable) Usage() launch.Usage { return lower.Usage(e.kernel) }

func (e *executable) Release() { e.variants.Clear() }

func (e *executable) Run(ctx context.Context, l *launch.Launch) ([]check.Finding, error) {
	l, err := l.Prepared(e.kernel)
	if err != nil {
		return nil, err
	}
	v, err := e.variants.For(ctx, l)
	if err != nil {
		return specialize.Outcome(e.kernel, l, err)
	}
	defer v.Release()
	ctx, cancel := l.StartClock(ctx)
	defer cancel()
	return e.run(ctx, v.Code, l)
}

func (e *executable) Assembly(l *launch.Launch) (text string, err error) {
	err = e.variants.Inspect(l, func(job specialize.Job) error {
		_, code, err := e.compile(job, backend.Options{Listing: true})
		if err == nil {
			text = code.Listing
		}
		return err
	})
	return text, err
}

func (e *executable) build(job specialize.Job) (*compiled, error) {
	dump := e.device.passes.CodeDump()
	program, code, err := e.compile(job, backend.Options{Listing: dump != nil})
	if err != nil {
		return nil, err
	} else if dump != nil {
		_, _ = fmt.Fprintf(dump, "; machine code\n%s\n", code.Listing)
	}
	if job.Shelf.Wants() {
		job.Shelf.Store(stored{program.Manifest, job.Shelf.Detach(program.Symbols.Sites, program.Symbols.Formats), code})
	}
	return load(program.Manifest, program.Symbols, code)
}

func restore(shelf *specialize.Shelf) (*compiled, bool) {
	var s stored
	if !shelf.Load(&s) {
		return nil, false
	}
	sites, formats := shelf.Attach(s.Symbols)
	c, err := load(s.Manifest, frame.Symbols{Sites: sites, Formats: formats}, s.Code)
	return c, err == nil
}

func load(manifest *abi.Manifest, symbols frame.Symbols, code *backend.Code) (*compiled, error) {
	routine, err := jit.Load(code)
	return &compiled{manifest, symbols, routine, code.StackBytes}, err
}

func (e *executable) compile(job specialize.Job, options backend.Options) (*simd.Program, *backend.Code, error) {
	job.Facts.Threads = e.device.threads
	if err := opt.Pipeline.Run(job.Unit); err != nil {
		return nil, nil, err
	}
	program, err := simd.Compile(job.Unit, e.device.target)
	if err != nil {
		return nil, nil, err
	}
	code, err := e.device.target.Compile(program.Func, options)
	return program, code, err
}
