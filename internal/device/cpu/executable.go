package cpu

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/kiln/kiln/internal/back"
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lanes"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/lower"
	"github.com/kiln/kiln/internal/native"
	"github.com/kiln/kiln/internal/opt"
)

// maxFamilies bounds the combinations of image formats and samplers that a kernel keeps code for.
const maxFamilies = 16

// executable compiles a kernel when it is launched, since it is the launch that makes the code fast.
type executable struct {
	device *cpu
	kernel *ir.Kernel
	level  check.Level

	mu       sync.Mutex
	families map[string]*family // by lower.Key
}

func (e *executable) Usage() device.Usage { return lower.Usage(e.kernel) }

func (e *executable) Release() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.dropFamilies()
}

func (e *executable) dropFamilies() {
	for _, f := range e.families {
		for _, v := range f.variants {
			v.release()
		}
	}
	e.families = nil
}

func (e *executable) Run(ctx context.Context, l *launch.Launch) ([]check.Finding, error) {
	l, err := l.Prepared(e.kernel)
	if err != nil {
		return nil, err
	}
	v, err := e.variantFor(l)
	if err != nil {
		return nil, err
	}
	defer v.release()
	return e.run(ctx, v, l)
}

func (e *executable) Assembly(l *launch.Launch) (text string, err error) {
	if l, err = l.Prepared(e.kernel); err != nil {
		return "", err
	}
	defer e.recoverInto(&err)
	f, err := e.newFamily(l)
	if err != nil {
		return "", err
	}
	_, code, err := e.compile(f, f.newVariant(f.describe(l, nil)), back.Options{Listing: true})
	if err != nil {
		return "", err
	}
	return code.Listing, nil
}

// variantFor returns code that suits a launch. The caller releases it.
func (e *executable) variantFor(l *launch.Launch) (v *variant, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer e.recoverInto(&err)
	key := lower.Key(e.kernel, l)
	f := e.families[key]
	if f == nil {
		if f, err = e.newFamily(l); err != nil {
			return nil, err
		}
		if e.families == nil || len(e.families) == maxFamilies {
			e.dropFamilies()
			e.families = map[string]*family{}
		}
		e.families[key] = f
	}
	f.latest = f.describe(l, f.latest[:0])
	if v = f.find(f.latest); v == nil {
		v = f.newVariant(f.latest)
		var code *back.Code
		if v.Program, code, err = e.compile(f, v, back.Options{}); err != nil {
			return nil, err
		}
		if v.routine, err = native.Load(code); err != nil {
			return nil, err
		}
		v.stackBytes = code.StackBytes
		f.keep(v)
	}
	v.users.Add(1)
	return v, nil
}

func (e *executable) newFamily(l *launch.Launch) (*family, error) {
	program, err := lower.Kernel(e.kernel, l, e.level)
	if err != nil {
		return nil, err
	}
	opt.ReadStructArguments(program.Func, e.kernel)
	return newFamily(e.kernel, program.Func, (&opt.Runner{Options: e.device.passes}).Enabled(passSpecialise)), nil
}

func (e *executable) compile(f *family, v *variant, options back.Options) (*lanes.Program, *back.Code, error) {
	runner := &opt.Runner{Options: e.device.passes, Facts: f.facts(v)}
	runner.Facts.Threads = e.device.threads
	core := f.core.Clone()
	runner.Optimise(core)
	program, err := lanes.Compile(core, runner, e.device.target)
	if err != nil {
		return nil, nil, fmt.Errorf("kernel %q: %w", e.kernel.Name, err)
	}
	code, err := e.device.target.Compile(program.Func, options)
	program.Func = nil
	return program, code, err
}

// recoverInto keeps a bug in the compiler from ending the program that uses it.
func (e *executable) recoverInto(err *error) {
	switch cause := recover().(type) {
	case nil:
	case opt.Refusal:
		*err = fmt.Errorf("kernel %q is too complex to compile: %w", e.kernel.Name, cause)
	default:
		*err = fmt.Errorf("internal error compiling kernel %q: %v\nplease report this with the kernel's source and its launch\n%s",
			e.kernel.Name, cause, debug.Stack())
	}
}
