// Package sanitize adds the checks that need shadow memory, which are those for data races and uninitialised
// values, and the check on how the host lets a buffer be used. It turns a kernel into an ordinary one in StageCore
// that takes its shadows as further arguments, so any device runs it at its own speed.
package sanitize

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

// maxVariants bounds how many shapes of launch a kernel keeps code for.
const maxVariants = 32

// Load prepares a kernel to run with every check. It is what a device's Load returns for check.All; it calls
// that Load again with check.Safe.
func Load(d device.Device, kernel *ir.Kernel) device.Executable {
	return &executable{device: d, kernel: kernel}
}

type executable struct {
	device device.Device
	kernel *ir.Kernel

	mu       sync.Mutex
	variants []*variant
}

// variant is the kernel for the launches of one shape.
type variant struct {
	*Program
	key  string
	code device.Executable
	kept bool
}

func (e *executable) Usage() launch.Usage { return lower.Usage(e.kernel) }

func (e *executable) Release() {
	e.mu.Lock()
	variants := e.variants
	e.variants = nil
	e.mu.Unlock()
	for _, v := range variants {
		v.code.Release()
	}
}

func (e *executable) Run(ctx context.Context, l *launch.Launch) (findings []check.Finding, err error) {
	err = e.with(l, func(code device.Executable, widened *launch.Launch) (err error) {
		findings, err = code.Run(ctx, widened)
		return err
	})
	return findings, err
}

// Assembly makes the executable a device.Lister.
func (e *executable) Assembly(l *launch.Launch) (text string, err error) {
	err = e.with(l, func(code device.Executable, widened *launch.Launch) (err error) {
		lister, ok := code.(device.Lister)
		if !ok {
			return errors.New("this device has no assembly to show")
		}
		text, err = lister.Assembly(widened)
		return err
	})
	return text, err
}

// with gives use the code for a launch, and the launch with its shadows.
func (e *executable) with(l *launch.Launch, use func(device.Executable, *launch.Launch) error) error {
	l, err := l.Prepared(e.kernel)
	if err != nil {
		return err
	}
	s := shapeOf(e.kernel, l)
	v, err := e.variantFor(l, s)
	if err != nil {
		return err
	}
	if !v.kept {
		defer v.code.Release()
	}
	widened, free, err := v.bind(l, s)
	defer free()
	if err != nil {
		return err
	}
	return use(v.code, widened)
}

func (e *executable) variantFor(l *launch.Launch, s *shape) (*variant, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	key := lower.Key(e.kernel, l) + s.key()
	var verdicts string
	for _, v := range e.variants {
		if v.key != key {
			continue
		}
		if verdicts = cmp.Or(verdicts, v.verdicts(s)); verdicts == v.assumed {
			return v, nil
		}
	}
	program, err := Kernel(pass.Options{}, e.kernel, l)
	if err != nil {
		return nil, err
	}
	code, err := e.device.Load(program.Kernel, check.Safe)
	if err != nil {
		return nil, err
	}
	v := &variant{Program: program, key: key, code: code, kept: len(e.variants) < maxVariants}
	if v.kept {
		e.variants = append(e.variants, v)
	}
	return v, nil
}
