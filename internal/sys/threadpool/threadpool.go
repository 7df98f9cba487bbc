// Package threadpool puts a function on many threads within microseconds.
//
// New goroutines are too slow for that: Go's scheduler wakes one thread, which wakes the next, and each step takes
// tens of microseconds. So helpers stay after a job. They watch for the next one briefly, then sleep where one
// thread can wake many, and leave when there has been none for a while.
package threadpool

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	// callsEach is how many helpers one thread calls. Those call the rest.
	callsEach = 16
	// closed is the bit of a job's state which says that no helper may join. The others count those at work.
	closed = 1 << 30
)

type job struct {
	work  func(seat int)
	seats int
	state atomic.Int32
	// running is unlocked by the last helper. A channel or a WaitGroup could not cross a testing/synctest bubble.
	running sync.Mutex
}

// Run calls work(0) and, on other threads, work(1) to work(seats-1). It returns when all that have begun are over.
// Those that have not begun when work(0) returns are left out, so work(0) must be ready to do everything.
// A seat has the same thread from one job to the next where it can, and so the same cache.
func Run(seats int, work func(seat int)) {
	j := &job{work: work, seats: seats}
	j.running.Lock()
	j.callHelpers(0)
	work(0)
	if j.state.Add(closed) != closed && !watch(j.isOver) {
		j.running.Lock()
	}
}

func (j *job) isOver() bool { return j.state.Load() == closed }

func (j *job) callHelpers(caller int) {
	for seat := caller*callsEach + 1; seat < min(j.seats, (caller+1)*callsEach+1); seat++ {
		if seat >= len(helpers) || !helpers[seat].offer(j, seat) {
			go j.help(seat)
		}
	}
}

func (j *job) help(seat int) {
	for joined := false; !joined; {
		state := j.state.Load()
		if state >= closed {
			return
		}
		joined = j.state.CompareAndSwap(state, state+1)
	}
	j.callHelpers(seat)
	j.work(seat)
	if j.state.Add(-1) == closed {
		j.running.Unlock()
	}
}

const (
	// watchTime is a few times what it costs to sleep and be woken.
	watchTime = 200 * time.Microsecond
	// maxLooks ends a watch where the clock stands still, as in a testing/synctest bubble.
	maxLooks = 20_000
)

// watch reports whether something happens soon. It keeps its thread.
func watch(happened func() bool) bool {
	start := time.Now()
	for looks := 0; !happened(); looks++ {
		if looks == maxLooks || time.Since(start) > watchTime {
			return false
		}
	}
	return true
}
