package specialize

import (
	"cmp"
	"context"
	"errors"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/compiler/sanitize"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/sys/alloc"
)

// touchedPerItem is the most shadow, in bytes for each work-item, that a launch is taken to use all of.
const touchedPerItem = 512

// Sanitized prepares a kernel to run with every check, on a device that shares the host's memory. It is what the
// device's Load returns for check.All, and gives that Load the instrumented kernel, with check.Safe.
func Sanitized(d device.Device, kernel *ir.Kernel, options pass.Options) device.Executable {
	return SanitizedFor(Target{Device: d, Instrument: sanitize.Kernel, Allocate: allocateOnHost}, kernel, options)
}

// Target is how a device makes every check.
type Target struct {
	Device     device.Device
	Instrument func(pass.Options, *ir.Kernel, *launch.Launch) (*sanitize.Program, error)
	Allocate   allocator
	// Ran, if not nil, is shown the instrumented code after each launch.
	Ran func(device.Executable)
}

// allocator gives zeroed memory for a shadow in a launch, and the function that takes it back.
type allocator = func(size int64, l *launch.Launch) (_ launch.Arg, free func(), _ error)

// SanitizedFor is Sanitized for any device.
func SanitizedFor(target Target, kernel *ir.Kernel, options pass.Options) device.Executable {
	e := &sanitized{Target: target, kernel: kernel, options: options}
	e.loaded.Free = func(code instrumented) { code.Release() }
	return e
}

func allocateOnHost(size int64, l *launch.Launch) (launch.Arg, func(), error) {
	block, err := alloc.Allocate(size)
	if err != nil {
		return launch.Arg{}, nil, err
	}
	// A page that is read before it is written costs several faults, so supply those that will be used.
	if uint64(size)/touchedPerItem <= l.NumGroups()*l.GroupSize() {
		block.Touch()
	}
	return launch.Arg{Bytes: block.Bytes, Slack: alloc.Slack}, block.Free, nil
}

type sanitized struct {
	Target
	kernel  *ir.Kernel
	options pass.Options

	// programs has, for each key, the kernel as it was instrumented for the first launch. Which accesses a later launch
	// proves free of races is asked of that one.
	programs Cache[string, *sanitize.Program]
	loaded   Cache[string, instrumented] // by key and proofs
}

type instrumented struct {
	*sanitize.Program
	device.Executable
}

func (e *sanitized) Usage() launch.Usage { return lower.Usage(e.kernel) }

func (e *sanitized) Release() {
	e.programs.Clear()
	e.loaded.Clear()
}

func (e *sanitized) Run(ctx context.Context, l *launch.Launch) (findings []check.Finding, err error) {
	given := l
	if l, err = l.Prepared(e.kernel); err != nil {
		return nil, err
	}
	var runErr error
	err = e.with(ctx, l, e.Allocate, func(code device.Executable, bound *launch.Launch) {
		if findings, runErr = code.Run(ctx, bound); e.Ran != nil {
			e.Ran(code)
		}
	})
	if err != nil {
		return Outcome(e.kernel, l, err)
	} else if l.Strict {
		findings = append(findings, check.Unportable(e.kernel, given, lower.Objects(e.kernel))...)
	}
	return findings, runErr
}

// Assembly makes the executable a device.Lister.
func (e *sanitized) Assembly(l *launch.Launch) (text string, err error) {
	if l, err = l.Prepared(e.kernel); err != nil {
		return "", err
	}
	listErr := errors.New("this device has no assembly to show")
	err = e.with(context.Background(), l, allocateOnHost, func(code device.Executable, bound *launch.Launch) {
		if lister, ok := code.(device.Lister); ok {
			text, listErr = lister.Assembly(bound)
		}
	})
	return text, cmp.Or(err, listErr)
}

// with gives use the code for a prepared launch, and the launch with its shadows as further arguments.
func (e *sanitized) with(
	ctx context.Context, l *launch.Launch, allocate allocator, use func(device.Executable, *launch.Launch),
) error {
	layout := sanitize.LayOut(e.kernel, l)
	code, err := e.codeFor(ctx, l, layout)
	if err != nil {
		return err
	}
	defer code.Release()
	var frees []func()
	defer func() {
		for _, free := range frees {
			free()
		}
	}()
	bound, err := code.Code.Bind(layout, func(size int64) (launch.Arg, error) {
		arg, free, err := allocate(size, l)
		if err == nil {
			frees = append(frees, free)
		}
		return arg, err
	})
	if err == nil {
		use(code.Code.Executable, bound)
	}
	return err
}

func (e *sanitized) codeFor(
	ctx context.Context, l *launch.Launch, layout *sanitize.Layout,
) (*Entry[string, instrumented], error) {
	instrument := func(ctx context.Context, l *launch.Launch) (*sanitize.Program, error) {
		options := e.options
		options.Context = ctx
		return e.Instrument(options, e.kernel, l)
	}
	key := lower.Key(e.kernel, l) + layout.Key()
	first, err := byKey(ctx, &e.programs, key, e.kernel, l, instrument)
	if err != nil {
		return nil, err
	}
	defer first.Release()
	proofs := first.Code.ProofsFor(layout)
	load := func(ctx context.Context, l *launch.Launch) (code instrumented, err error) {
		code.Program = first.Code
		if proofs != code.Proofs {
			code.Program, err = instrument(ctx, l)
		}
		if err == nil {
			code.Executable, err = e.Device.Load(code.Kernel, check.Safe)
		}
		return code, err
	}
	return byKey(ctx, &e.loaded, key+proofs, e.kernel, l, load)
}
