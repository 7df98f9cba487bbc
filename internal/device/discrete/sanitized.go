package discrete

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/sanitize"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/specialize"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/sys/pages"
)

// sanitized is a kernel with every check.
type sanitized struct {
	device.Executable
	gpu     *gpu
	kernel  *ir.Kernel
	written []atomic.Bool // by parameter
}

func newSanitized(d *gpu, kernel *ir.Kernel) *sanitized {
	e := &sanitized{gpu: d, kernel: kernel, written: make([]atomic.Bool, len(kernel.Params))}
	e.Executable = specialize.SanitizedFor(specialize.Target{
		Device: d, Instrument: sanitize.KernelForGPU, Allocate: d.allocateShadow, Ran: e.noteWrites,
	}, kernel, d.options)
	return e
}

func (e *sanitized) Device() device.Discrete { return e.gpu }

func (e *sanitized) MayWrite(param int) bool { return e.written[param].Load() }

func (e *sanitized) noteWrites(code device.Executable) {
	for i := range e.written {
		if code.(device.Remote).MayWrite(i) {
			e.written[i].Store(true)
		}
	}
}

func (e *sanitized) Run(ctx context.Context, l *launch.Launch) (_ []check.Finding, err error) {
	if l, err = e.gpu.prepare(e.kernel, l); err != nil {
		return nil, err
	}
	return e.Executable.Run(ctx, l)
}

func (e *sanitized) Assembly(l *launch.Launch) (_ string, err error) {
	if l, err = e.gpu.prepare(e.kernel, l); err != nil {
		return "", err
	}
	return e.Executable.(device.Lister).Assembly(l)
}

// shadow is storage for the checks of one launch at a time. Shadows are kept, since allocating there is slow.
type shadow struct {
	launch.Storage
	addresses []byte // which only give its size
}

func (s shadow) size() int64 { return int64(len(s.addresses)) }

func (s shadow) free() {
	s.Free()
	pages.Release(s.addresses)
}

func (d *gpu) allocateShadow(size int64, _ *launch.Launch) (launch.Arg, func(), error) {
	s, err := d.takeShadow(size)
	if err != nil {
		return launch.Arg{}, nil, err
	}
	if err := s.Storage.(Clearer).Clear(s.size()); err != nil {
		s.free()
		return launch.Arg{}, nil, err
	}
	return launch.Arg{Bytes: s.addresses[:size], Storage: s.Storage}, func() { d.keepShadow(s) }, nil
}

// takeShadow returns at least size bytes, which hold anything.
func (d *gpu) takeShadow(size int64) (s shadow, err error) {
	const pageBytes = 4096
	size = max(size+pageBytes-1, pageBytes) &^ (pageBytes - 1)
	d.mu.Lock()
	if i := slices.IndexFunc(d.shadows, func(s shadow) bool { return size <= s.size() && s.size() < 2*size }); i >= 0 {
		defer d.mu.Unlock()
		s = d.shadows[i]
		d.shadows = slices.Delete(d.shadows, i, i+1)
		return s, nil
	}
	d.mu.Unlock()
	if s.Storage, err = d.Allocate(size); err != nil {
		return s, err
	}
	if s.addresses, err = pages.Reserve(0, int(size)); err != nil {
		s.Free()
	}
	return s, err
}

func (d *gpu) keepShadow(s shadow) {
	const shareOfMemory = 8
	d.mu.Lock()
	d.shadows = append(d.shadows, s)
	d.mu.Unlock()
	d.trimShadows(d.MemoryBytes / shareOfMemory)
}

// trimShadows frees those that have been idle longest, until only so many bytes are left. It reports whether it had to.
func (d *gpu) trimShadows(bytes int64) bool {
	const maxIdle = 64
	d.mu.Lock()
	first := len(d.shadows)
	for ; first > max(len(d.shadows)-maxIdle, 0) && d.shadows[first-1].size() <= bytes; first-- {
		bytes -= d.shadows[first-1].size()
	}
	surplus := slices.Clone(d.shadows[:first])
	d.shadows = slices.Delete(d.shadows, 0, first)
	d.mu.Unlock()
	for _, s := range surplus {
		s.free()
	}
	return first > 0
}

// shadowBlocks is how many blocks at a time get room for the shadows that their local memory cannot hold.
func (r *run) shadowBlocks() uint64 {
	const blocksPerUnit, usualBytes = 4, 256 << 20
	wanted := max(int64(blocksPerUnit*r.Hardware.Threads), min(usualBytes, r.MemoryBytes/32)/r.ShadowBytes)
	return min(uint64(max(min(wanted, r.MaxBufferBytes/r.ShadowBytes), 1)), r.wholeGrid().size())
}
