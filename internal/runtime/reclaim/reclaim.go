// Package reclaim frees the memory of buffers that a Go program has forgotten. It lies outside the Go heap, or on a
// device, so the garbage collector feels no pressure from it: this package starts collections on its behalf.
package reclaim

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"time"
	"weak"

	"github.com/kiln/kiln/internal/sys/alloc"
)

// minHeadroom is how much may always be allocated between two collections, on a machine with room for it.
const minHeadroom = 64 << 20

// Memory is freed when the last of its users has released it.
type Memory interface {
	Retain()
	Release()
	AtEnd(func())
}

// Handle is an owner's use of some memory.
type Handle struct {
	memory    Memory
	size      int64
	isOwned   func() bool
	cleanup   runtime.Cleanup
	isDropped bool
}

var state = struct {
	sync.Mutex
	owned      map[*Handle]struct{}
	ownedBytes int64
	dropped    int64 // bytes that only unfinished work is keeping
	goal       int64 // the ownedBytes at which to collect
}{owned: map[*Handle]struct{}{}, goal: minHeadroom}

// Track takes over the creator's use of some memory, and drops it once owner is unreachable.
func Track[T any](owner *T, memory Memory, size int64) *Handle {
	pointer := weak.Make(owner)
	h := &Handle{memory: memory, size: size, isOwned: func() bool { return pointer.Value() != nil }}
	memory.AtEnd(func() {
		state.Lock()
		defer state.Unlock()
		state.dropped -= size
	})
	state.Lock()
	defer state.Unlock()
	h.cleanup = runtime.AddCleanup(owner, (*Handle).Drop, h)
	state.owned[h] = struct{}{}
	state.ownedBytes += size
	return h
}

// Retain adds a user of the memory, and reports whether it could: the handle must not have been dropped.
func (h *Handle) Retain() bool {
	state.Lock()
	defer state.Unlock()
	if !h.isDropped {
		h.memory.Retain()
	}
	return !h.isDropped
}

// Drop ends the owner's use. Later calls do nothing.
func (h *Handle) Drop() {
	state.Lock()
	wasDropped := h.isDropped
	if !wasDropped {
		h.isDropped = true
		h.cleanup.Stop()
		delete(state.owned, h)
		state.ownedBytes -= h.size
		state.dropped += h.size
	}
	state.Unlock()
	if !wasDropped {
		h.memory.Release()
	}
}

// Allocate calls allocate for size bytes that will be tracked, having first made room for them if it is time to.
// isBusy reports whether work is running, which may be about to release memory.
func Allocate[T any](size int64, isBusy func() bool, allocate func() (T, error)) (T, error) {
	state.Lock()
	isDue := state.ownedBytes > 0 && state.ownedBytes+size > state.goal
	state.Unlock()
	if isDue {
		collect(size)
	}
	// A program may submit work faster than it runs.
	awaitDropped(alloc.Capacity()/4, isBusy)
	result, err := allocate()
	if err != nil {
		collect(0) // which also takes back the room that the goal was given for it
		awaitDropped(0, isBusy)
		return allocate()
	}
	return result, nil
}

// Retry calls allocate, and again after a collection if it fails. It is for memory on a device.
func Retry[T any](allocate func() (T, error)) (T, error) {
	result, err := allocate()
	if err != nil && collect(0) {
		return allocate()
	}
	return result, err
}

// awaitDropped waits while more than so many bytes are kept by work alone, and that may change.
func awaitDropped(most int64, isBusy func() bool) {
	for {
		state.Lock()
		dropped := state.dropped
		state.Unlock()
		if dropped <= most || !isBusy() {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

// collect drops the handles of unreachable owners, without waiting for their cleanups to be run, and sets the next goal
// with room for size more bytes. It reports whether there was anything to look at.
func collect(size int64) bool {
	state.Lock()
	isEmpty := len(state.owned) == 0
	state.Unlock()
	if isEmpty {
		return false
	}
	runtime.GC()
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)

	var forgotten []*Handle
	state.Lock()
	live := size
	for h := range state.owned {
		if h.isOwned() {
			live += h.size
		} else {
			forgotten = append(forgotten, h)
		}
	}
	// As with GOGC, the headroom grows with what a collection costs. It shrinks as the machine fills.
	used := live + int64(heap[0].Value.Uint64())
	state.goal = live + min(max(used/2, minHeadroom), max((alloc.Capacity()-used)/4, minHeadroom/16))
	state.Unlock()
	for _, h := range forgotten {
		h.Drop()
	}
	return true
}
