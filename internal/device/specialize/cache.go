package specialize

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
)

// cacheSize is how many entries a Cache keeps.
const cacheSize = 64

// Cache keeps what was compiled for a kernel, and evicts the least recently used. It compiles outside its lock, so a
// launch waits only for the code that it needs itself. It may be used from many goroutines.
type Cache[Key, Code any] struct {
	Free func(Code) // if not nil, called once code has been evicted and released

	mu      sync.Mutex
	entries []*Entry[Key, Code] // oldest first, which is also the most specialised
	clock   uint64
}

// Entry is code that is in use until Release.
type Entry[Key, Code any] struct {
	Code Code

	key     Key
	free    func(Code)
	ready   chan struct{} // closed once Code and err are set
	err     error
	isReady atomic.Bool  // the same, and quicker to ask
	users   atomic.Int32 // launches, the compilation, and the cache while it keeps the entry
	lastUse uint64
}

// Release lets go of the code.
func (e *Entry[Key, Code]) Release() {
	if e.users.Add(-1) == 0 && e.err == nil && e.free != nil {
		e.free(e.Code)
	}
}

// Compiler makes an entry's code. It may outlive the call that asked for it, so it must own what it reads.
type Compiler[Code any] func(context.Context) (Code, error)

// Get returns the oldest entry whose key suits. If there is none, it compiles what plan gives. Both functions are
// called under the cache's lock.
//
// Cancelling ctx stops the compilation. Its deadline only ends the wait: the code is kept for the next launch, or
// launches with short deadlines would never get any.
func (c *Cache[Key, Code]) Get(
	ctx context.Context, suits func(Key) bool, plan func() (Key, Compiler[Code]),
) (*Entry[Key, Code], error) {
	for {
		e, compile := c.find(suits, plan)
		if compile != nil {
			if _, hasDeadline := ctx.Deadline(); hasDeadline {
				go c.fill(ctx, e, compile)
			} else {
				c.fill(ctx, e, compile)
			}
		}
		err := e.wait(ctx)
		if err == nil {
			return e, nil
		}
		e.Release()
		if ctx.Err() != nil || !errors.Is(err, context.Canceled) { // or else it was another launch that was cancelled
			return nil, err
		}
	}
}

func (c *Cache[Key, Code]) find(
	suits func(Key) bool, plan func() (Key, Compiler[Code]),
) (e *Entry[Key, Code], compile Compiler[Code]) {
	var evicted *Entry[Key, Code]
	c.mu.Lock()
	if i := slices.IndexFunc(c.entries, func(e *Entry[Key, Code]) bool { return suits(e.key) }); i >= 0 {
		e = c.entries[i]
	} else {
		if len(c.entries) == cacheSize {
			evicted = slices.MinFunc(c.entries, func(a, b *Entry[Key, Code]) int { return int(a.lastUse - b.lastUse) })
			c.remove(evicted)
		}
		e = &Entry[Key, Code]{free: c.Free, ready: make(chan struct{})}
		e.key, compile = plan()
		e.users.Store(2)
		c.entries = append(c.entries, e)
	}
	c.clock++
	e.lastUse = c.clock
	e.users.Add(1)
	c.mu.Unlock()
	if evicted != nil {
		evicted.Release()
	}
	return e, compile
}

// remove reports whether the cache still had the entry.
func (c *Cache[Key, Code]) remove(e *Entry[Key, Code]) bool {
	i := slices.Index(c.entries, e)
	if i >= 0 {
		c.entries = slices.Delete(c.entries, i, i+1)
	}
	return i >= 0
}

func (c *Cache[Key, Code]) fill(ctx context.Context, e *Entry[Key, Code], compile Compiler[Code]) {
	e.err = contain(func() (err error) {
		e.Code, err = compile(onlyCancellation{ctx})
		return err
	})
	c.mu.Lock()
	if e.err != nil && c.remove(e) {
		e.users.Add(-1)
	}
	c.mu.Unlock()
	e.isReady.Store(true)
	close(e.ready)
	e.Release()
}

func (e *Entry[Key, Code]) wait(ctx context.Context) error {
	if e.isReady.Load() {
		return e.err
	}
	select {
	case <-e.ready:
		return e.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Clear evicts every entry.
func (c *Cache[Key, Code]) Clear() {
	c.mu.Lock()
	entries := c.entries
	c.entries = nil
	c.mu.Unlock()
	for _, e := range entries {
		e.Release()
	}
}

// onlyCancellation hides a context's deadline from the pass manager, which asks only Err.
type onlyCancellation struct{ context.Context }

func (c onlyCancellation) Err() error {
	if err := c.Context.Err(); errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// contain keeps a bug in the compiler from ending the program that uses it.
func contain(compile func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error in the compiler: %v\nplease report this with the kernel and its launch\n%s",
				cause, debug.Stack())
		}
	}()
	return compile()
}
