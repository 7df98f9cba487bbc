package threadpool

import (
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"
)

// stayTime is how long a helper sleeps before it leaves. Starting a whole crew again costs a hundredth of it.
const stayTime = 100 * time.Millisecond

// The states of a helper.
const (
	absent = iota
	awake
	asleep
)

// helper is the goroutine that takes one seat, in any job.
type helper struct {
	offered atomic.Pointer[job]
	state   atomic.Uint32
	_       cpu.CacheLinePad
}

// helpers are the whole process's, as its cores are.
var helpers [512]helper

// offer reports false if the helper is wanted for another job.
func (h *helper) offer(j *job, seat int) bool {
	if old := h.offered.Load(); old != nil && !old.isOver() || !h.offered.CompareAndSwap(old, j) {
		return false
	}
	switch h.state.Swap(awake) {
	case absent:
		go h.serve(seat)
	case asleep:
		wake(&h.state)
	}
	return true
}

func (h *helper) serve(seat int) {
	// One that has no processor of its own would keep another from its work by watching.
	mayWatch := seat < runtime.GOMAXPROCS(0)
	for {
		if j := h.offered.Load(); j != nil {
			j.help(seat)
			h.offered.CompareAndSwap(j, nil)
		} else if (!mayWatch || !watch(h.isWanted)) && !h.doze() {
			return
		}
	}
}

func (h *helper) isWanted() bool {
	yield()
	return h.offered.Load() != nil
}

// doze reports false if no job came, and the helper has given up its seat.
func (h *helper) doze() bool {
	if h.state.Store(asleep); h.offered.Load() == nil {
		if sleep(&h.state, asleep, stayTime); h.state.CompareAndSwap(asleep, absent) {
			return false
		}
	}
	h.state.Store(awake)
	return true
}
