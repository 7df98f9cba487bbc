package kiln

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/internal/frontend/golang"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/runtime/algorithms"
	"github.com/kiln/kiln/internal/runtime/deepcopy"
	"github.com/kiln/kiln/internal/runtime/kernels"
	"github.com/kiln/kiln/internal/runtime/queue"
	"github.com/kiln/kiln/internal/runtime/reclaim"
)

// Buffer is an array of one to three dimensions that stays on a device between launches. Its first dimension
// varies fastest. It may be used from many goroutines and by many queues.
//
// A buffer lives for as long as any accessor or unfinished work refers to it, so it need not be closed. Making
// buffers starts garbage collections, as growing the Go heap does. [Buffer.Close] gives the memory back sooner.
type Buffer[T any] struct {
	_     [0]T // so that a buffer cannot be converted to one of another type
	owner *owner
}

// owner is what a buffer and its accessors refer to. Work refers only to the storage, so that a buffer is seen to be
// forgotten even while work on it is waiting.
type owner struct {
	*storage
	lent *[]byte // the elements, in a kernel that runs as ordinary Go
}

// storage is a buffer of any type.
type storage struct {
	memory   *queue.Memory
	handle   *reclaim.Handle
	element  reflect.Type
	shape    golang.Shape
	resource queue.Resource
	failure  *Event // work whose failure the contents depend on; guarded as they are, by the order of the work
}

// use has no storage if o is nil.
func (o *owner) use(reads, writes bool) use {
	u := use{reads: reads, writes: writes}
	if o != nil {
		u.storage, u.owner = o.storage, o
	}
	return u
}

func (s *storage) count() int { return int(s.shape[0] * s.shape[1] * s.shape[2]) }

func (s *storage) size(dim int) int {
	if dim < 0 || dim > 2 {
		panic("kiln: a dimension is 0, 1 or 2")
	}
	return int(s.shape[dim])
}

func (s *storage) whole() queue.View {
	return s.memory.All()
}

// NewBuffer returns a buffer of zeros with one, two or three sizes. T is made of numbers and bools, in any arrays
// and structs.
func NewBuffer[T any](width int, heightAndDepth ...int) (*Buffer[T], error) {
	sizes := append([]int{width}, heightAndDepth...)
	s := &storage{element: reflect.TypeFor[T](), shape: golang.Shape{1, 1, 1, int64(len(sizes))}}
	if !isPlain(s.element) {
		return nil, fmt.Errorf("kiln: a buffer cannot hold %s: use numbers and bools, in any arrays and structs", s.element)
	}
	if len(sizes) > 3 {
		return nil, fmt.Errorf("kiln: a buffer has 1, 2 or 3 dimensions, not %d", len(sizes))
	}
	count := uint64(1)
	for d, size := range sizes {
		if size < 0 {
			return nil, fmt.Errorf("kiln: the buffer's size %v is negative", sizes)
		}
		s.shape[d], count = int64(size), queue.MultiplyAdd(count, uint64(size), 0)
	}
	bytes := queue.MultiplyAdd(count, uint64(s.element.Size()), 0)
	if max(count, bytes) > launch.MaxBufferBytes {
		return nil, fmt.Errorf("kiln: a buffer of %v %s is more than the %d bytes that one may have", sizes, s.element,
			int64(launch.MaxBufferBytes))
	}
	memory, err := reclaim.Allocate(int64(bytes), scheduler.IsBusy, func() (*queue.Memory, error) {
		return queue.Allocate(int64(bytes))
	})
	if err != nil {
		return nil, fmt.Errorf("kiln: %w", err)
	}
	o := &owner{storage: s}
	s.memory, s.handle = memory, reclaim.Track(o, memory, int64(bytes))
	return &Buffer[T]{owner: o}, nil
}

func isPlain(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isPlain(t.Elem())
	case reflect.Struct:
		return lists.All(slices.Collect(t.Fields()), func(field reflect.StructField) bool { return isPlain(field.Type) })
	}
	return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Complex128
}

// Size is the buffer's width, height or depth, for dim 0, 1 or 2. One that it was not given is 1.
func (b *Buffer[T]) Size(dim int) int { return b.owner.size(dim) }

// Len is the number of elements in the buffer.
func (b *Buffer[T]) Len() int { return b.owner.count() }

// Close frees the buffer once the work that was already asked for has ended. It does not wait. Later uses fail
// with [ErrClosed].
func (b *Buffer[T]) Close() { b.owner.handle.Drop() }

var errNoBuffer = algorithms.ErrNoBuffer

func (b *Buffer[T]) isMissing() bool { return b == nil || b.owner == nil }

// access calls visit with the buffer's elements, after the earlier work. A use that both reads and writes is Host's,
// whose function may wait for other work.
func (b *Buffer[T]) access(ctx context.Context, reads, writes bool, visit func(elements []T) error) error {
	if b.isMissing() {
		return errNoBuffer
	}
	var visited error // which is no failure of the buffer's contents
	err := perform(ctx, reads && writes, []use{b.owner.use(reads, writes)}, func() error {
		err := b.owner.whole().OnHost(reads, writes)
		if err == nil {
			visited = visit(elementsOf[T](b.owner.storage))
		}
		return err
	})
	return cmp.Or(err, visited)
}

// elementsOf is a buffer's memory on the host, which may be out of date, as Ts.
func elementsOf[T any](s *storage) []T { return elementsIn[T](s.memory.Bytes, s.count()) }

func elementsIn[T any](memory []byte, count int) []T {
	if len(memory) == 0 {
		return make([]T, count)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), count)
}

func errLengths(from, to int) error {
	return fmt.Errorf("kiln: cannot copy %d elements to %d: the lengths must be equal", from, to)
}

func copyAll[T any](to, from []T) error {
	if len(to) != len(from) {
		return errLengths(len(from), len(to))
	}
	copy(to, from)
	return nil
}

// Read copies the buffer to a slice of the same length, after the earlier work that writes it.
func (b *Buffer[T]) Read(ctx context.Context, to []T) error {
	return b.access(ctx, true, false, func(elements []T) error { return copyAll(to, elements) })
}

// Write fills the buffer from a slice of the same length, after the earlier work that uses it.
func (b *Buffer[T]) Write(ctx context.Context, from []T) error {
	if !b.isMissing() && len(from) != b.Len() {
		return errLengths(len(from), b.Len()) // before a device's copy is given up
	}
	return b.access(ctx, false, true, func(elements []T) error { return copyAll(elements, from) })
}

// Host lends the buffer's elements to f, after the earlier work that uses it, and returns f's error. Later work
// waits until f has returned. If f itself waits for such work, the wait fails with [ErrDeadlock].
func (b *Buffer[T]) Host(ctx context.Context, f func(View[T]) error) error {
	return b.access(ctx, true, true, func(elements []T) error {
		view := View[T]{b.owner.storage, new(atomic.Pointer[[]T])}
		view.elements.Store(&elements)
		defer view.elements.Store(nil)
		return f(view)
	})
}

// Copy submits a copy between two buffers of the same length. It is ordered as [Queue.Submit] is.
func Copy[T any](ctx context.Context, q *Queue, to, from *Buffer[T]) *Event {
	if to.isMissing() || from.isMissing() {
		return q.submit(nil, errNoBuffer, nil)
	}
	target, source := to.owner.storage, from.owner.storage
	return q.submit([]use{to.owner.use(false, true), from.owner.use(true, false)}, nil, func() error {
		if target.count() != source.count() {
			return errLengths(source.count(), target.count())
		} else if err := ctx.Err(); err != nil {
			return err
		}
		return q.copy(ctx, target, source)
	})
}

// copy keeps the data on a device that has memory of its own.
func (q *Queue) copy(ctx context.Context, to, from *storage) error {
	switch size := len(to.memory.Bytes); {
	case size == 0 || deepcopy.On(q.device.device) == nil:
		return queue.Copy(to.whole(), from.whole()).RunNow()
	case size%4 == 0:
		words := kernels.Copy[uint32]{
			From: elementsIn[uint32](from.memory.Bytes, size/4), To: elementsIn[uint32](to.memory.Bytes, size/4),
		}
		return q.launchOwn(ctx, size/4, words, from, to)
	default:
		return q.launchOwn(ctx, size, kernels.Copy[uint8]{From: from.memory.Bytes, To: to.memory.Bytes}, from, to)
	}
}
