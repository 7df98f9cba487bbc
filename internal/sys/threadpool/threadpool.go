// Package threadpool puts a function on many threads within microseconds.
//
// New goroutines are too slow for that: Go's scheduler wakes one thread, which wakes the next, and each step takes
// tens of microseconds. So workers stay after a job. They spin for the next one briefly, then sleep where one
// thread can wake many, and leave when there has been none for a while.
package threadpool

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	// fanOut is how many workers one thread wakes. Those wake the rest.
	fanOut = 16
	// closed is the bit of a job's state which says that no worker may join. The others count those at work.
	closed = 1 << 30
)

type job struct {
	work  func(index int)
	count int
	state atomic.Int32
	// running is unlocked by the last worker. A channel or a WaitGroup could not cross a testing/synctest bubble.
	running sync.Mutex
}

// Run calls work(0) and, on other threads, work(1) to work(count-1). It returns when all that have begun are over.
// Those that have not begun when work(0) returns are left out, so work(0) must be ready to do everything.
// An index has the same thread from one job to the next where it can, and so the same cache.
func Run(count int, work func(index int)) {
	j := &job{work: work, count: count}
	j.running.Lock()
	j.wakeWorkers(0)
	work(0)
	if j.state.Add(closed) != closed && !spin(spinTime, j.isOver) {
		j.running.Lock()
	}
}

func (j *job) isOver() bool { return j.state.Load() == closed }

func (j *job) wakeWorkers(caller int) {
	for index := caller*fanOut + 1; index < min(j.count, (caller+1)*fanOut+1); index++ {
		if index >= len(workers) || !workers[index].offer(j, index) {
			go j.help(index)
		}
	}
}

func (j *job) help(index int) {
	for joined := false; !joined; {
		state := j.state.Load()
		if state >= closed {
			return
		}
		joined = j.state.CompareAndSwap(state, state+1)
	}
	j.wakeWorkers(index)
	j.work(index)
	if j.state.Add(-1) == closed {
		j.running.Unlock()
	}
}

const (
	// spinTime is a few times what it costs to sleep and be woken.
	spinTime = 200 * time.Microsecond
	// leastTurn is less than a turn of a spin takes. It ends one where the clock stands still, as in a testing/synctest
	// bubble.
	leastTurn = 10 * time.Nanosecond
)

// spin busy-waits briefly, and reports whether the condition came to hold.
func spin(most time.Duration, condition func() bool) bool {
	start := time.Now()
	for least := time.Duration(0); !condition(); least += leastTurn {
		if max(least, time.Since(start)) > most {
			return false
		}
	}
	return true
}
