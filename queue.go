package kiln

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/frontend/golang"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/runtime/algorithms"
	"github.com/kiln/kiln/internal/runtime/audit"
	"github.com/kiln/kiln/internal/runtime/deepcopy"
	"github.com/kiln/kiln/internal/runtime/kernels"
	"github.com/kiln/kiln/internal/runtime/queue"
	"github.com/kiln/kiln/internal/sys/escape"
	"github.com/kiln/kiln/internal/sys/jit"
)

// Queue launches kernels on a device. It may be used from many goroutines, and needs no closing.
type Queue struct {
	device   Device
	setting  setting
	isStrict bool
	target   atomic.Pointer[algorithms.Target] // nil until an algorithm has needed it

	mu     sync.Mutex
	inner  *queue.Queue
	failed []*Event // submitted work whose error may not have been reported
}

// commands makes inner on first use, so that even a Queue that NewQueue did not make can return errors.
func (q *Queue) commands() *queue.Queue {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.inner == nil {
		q.inner = scheduler.NewQueue(queue.Options{OutOfOrder: true})
	}
	return q.inner
}

// NewQueue returns a queue on the default device, or on the one that [Select] chooses.
func NewQueue(options ...Option) (*Queue, error) {
	checks, err := registry.Checks("")
	if err != nil {
		return nil, err
	}
	d, err := chooseDevice(options)
	if err != nil {
		return nil, err
	}
	jit.ServeProfiles()
	return &Queue{device: d, setting: setting{d.device.Info(), checks}, isStrict: registry.Strict()}, nil
}

// Device describes the queue's device.
func (q *Queue) Device() Device { return q.device }

// Run runs a kernel once for each work-item of a range, after the earlier work on its buffers, and returns when it
// has ended. Mistakes in the kernel come back as a [Finding] each. When ctx ends the launch stops, leaving its
// output partly written, and the error matches ctx's.
//
// The Go memory that the kernel's fields lead to, to any depth, is used in place on the CPU. A GPU is sent what the
// kernel may use of it, and what the kernel may have written comes back. Package acc keeps it there between launches.
func (q *Queue) Run(ctx context.Context, r Range, k Kernel) error {
	c, err := q.callOf(k)
	defer c.recycle()
	if err != nil {
		return err
	}
	if c.standIn != nil {
		defer copy(unsafe.Slice(escape.Word(k), len(c.standIn)), c.standIn)
	}
	c.setRange(r)
	return perform(ctx, false, c.uses, func() error { return q.launch(ctx, c) })
}

// Submit is like [Queue.Run], but returns at once. The kernel's fields are copied, and may refer to memory only
// through accessors.
//
// No error goes unnoticed. Until [Event.Wait] or [Queue.Wait] has returned it, the next use by the host of a buffer
// that the launch was to write returns it, as does that of a buffer which was computed from one. If the launch was
// stopped or could not start, the work on those buffers that is asked for until then is not done, and fails too.
func (q *Queue) Submit(ctx context.Context, r Range, k Kernel) *Event {
	c, err := q.callOf(k)
	if roots := c.memory.Roots; err == nil && len(roots) > 0 {
		err = fmt.Errorf("kiln: %s.%s refers to Go memory, which could change while the launch waits: "+
			"use Run, or a Buffer and its accessor", c.code.kernel.Name, roots[len(roots)-1].Name)
	}
	c.setRange(r)
	uses := c.uses
	c.uses = nil // they are the submitted work's now
	return q.submit(uses, err, func() error {
		defer c.recycle()
		return q.launch(ctx, c)
	})
}

// Wait waits for all that has been submitted to the queue, and returns the errors that have not been seen yet.
func (q *Queue) Wait() error {
	if err := q.commands().Finish(); err != nil {
		return err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	var all []error
	for _, e := range q.failed {
		isRepeat := e.cause != nil && slices.ContainsFunc(all, func(known error) bool {
			return errors.Is(known, e.cause.err) || errors.Is(e.err, known)
		})
		if !e.isReported() && !isRepeat {
			all = append(all, e.err)
		}
		e.report()
	}
	q.failed = nil
	return errors.Join(all...)
}

// launchOwn runs a kernel of package kernels, whose first slices stand for buffers that the caller is free to use.
func (q *Queue) launchOwn(ctx context.Context, items int, k Kernel, buffers ...*storage) error {
	t := reflect.TypeOf(k)
	compiled, err := compileOnce(t, t, func(t, _ reflect.Type) (*golang.Kernel, diagnostics) {
		return golang.NewSource(kernels.Source).Compile(t)
	})
	if err != nil {
		return err
	}
	c, _ := compiled.bind(unsafe.Pointer(escape.Word(k)))
	defer c.recycle()
	for i, buffer := range buffers {
		clear(c.memory.Roots[i].Word[:8])
		c.memories[golang.ParamLinked+1+i] = buffer.memory
	}
	c.memory.Roots = c.memory.Roots[len(buffers):]
	c.setRange(Range1(items))
	return q.launch(ctx, c)
}

// launch runs a call whose turn has come, unless its range is wrong.
func (q *Queue) launch(ctx context.Context, c *call) (err error) {
	if q.device.device == nil {
		return errors.New("kiln: the queue has no device: make it with NewQueue")
	}
	extent := &c.launch.Range
	if ended := ctx.Err(); ended != nil || c.wrongRange != nil || slices.Contains(extent.Global[:], 0) {
		return errors.Join(c.wrongRange, ended)
	}
	code := c.code
	if c.kernel != nil && !extent.HasLocal() {
		if pos, found := c.kernel.GroupDependence(extent.Global); found {
			return errNoGroupSize(c.kernel.Name, pos, extent.Dims)
		}
		if q.setting.checks != check.All { // or else races between the slabs would go unseen
			code = cmp.Or(c.kernel.forSlabs(), code)
		}
	}
	if c.ordinary != nil {
		c.queue, c.loaded, c.executable = nil, c.code, c.ordinary
	} else if c.queue != q || c.loaded != code {
		executable, err := code.on(q)
		if err != nil {
			return err
		}
		c.queue, c.loaded, c.executable = q, code, executable
	}
	c.ctx, c.launch.Output, c.launch.Strict = ctx, os.Stdout, q.isStrict
	if len(c.memory.Roots) == 0 {
		return c.run()
	}
	if c.kernel != nil && c.memory.RootsOverlap() {
		if race := c.kernel.CertainRace(&c.launch); race != nil {
			return launchError(race)
		}
	}
	if c.ordinary != nil {
		err = c.run()
	} else {
		err = q.runOnGoMemory(ctx, &c.memory)
	}
	if err != nil {
		return explainBadAddress(c, err)
	}
	return c.lostWrites()
}

func (q *Queue) runOnGoMemory(ctx context.Context, l *deepcopy.Launch) error {
	jit.CatchFaults()
	switch space := deepcopy.On(q.device.device); {
	case space != nil:
		l.Caller.Log, l.IsShadowed = registry.Log(registry.LogAcc), q.setting.checks == check.All
		return space.Run(ctx, l)
	case q.setting.checks == check.All:
		return audit.Traced(ctx, l).Bounded(ctx)
	}
	return l.InPlace()
}

// run hands the launch to the device, once its Go memory is in place.
func (c *call) run() error {
	var found []check.Finding
	var err error
	if c.loaded == c.code {
		found, err = queue.RunKernel(c.ctx, c.executable, &c.launch, c.memories)
	} else {
		found, err = c.runInSlabs()
	}
	switch {
	case len(found) == 0:
		return err
	case slices.ContainsFunc(found, isTimeout):
		return launchError(found, err, c.ctx.Err())
	case err != nil:
		return launchError(found, err)
	}
	return &findings{errorsOf(found)}
}

func isTimeout(f check.Finding) bool { return f.Kind == check.Timeout }

// runInSlabs lets a range whose groups kiln chooses have large ones, even if they do not divide it.
func (c *call) runInSlabs() (found []check.Finding, err error) {
	l, whole := &c.launch, c.launch.Range
	if err := whole.Validate(c.code.kernel); err != nil {
		return nil, err
	}
	c.whole.Size, c.whole.Offset = whole.Global, whole.Offset
	l.Args = append(l.Args, launch.Arg{Bytes: bytesAt(unsafe.Pointer(&c.whole), unsafe.Sizeof(c.whole))})
	defer func() { l.Args, l.FirstGroup = l.Args[:len(l.Args)-1], [3]uint64{} }()
	for l.Range = range whole.Slabs(c.kernel.ReadsGroupID) {
		for d, size := range l.Local {
			l.FirstGroup[d] = (l.Offset[d] - whole.Offset[d]) / size
		}
		c.whole.FirstGroup = l.FirstGroup
		more, err := queue.RunKernel(c.ctx, c.executable, l, c.memories)
		if found = check.Merge(found, more); err != nil || slices.ContainsFunc(more, isTimeout) {
			return found, err
		}
	}
	return found, nil
}
