package threadpool

import (
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"
)

// stayTime is how long a worker sleeps before it leaves. Starting the whole pool again costs a hundredth of it.
const stayTime = 100 * time.Millisecond

// The states of a worker.
const (
	absent = iota
	awake
	asleep
)

// worker is the goroutine that runs one index of any job.
type worker struct {
	offered atomic.Pointer[job]
	state   atomic.Uint32
	_       cpu.CacheLinePad
}

// workers are the whole process's, as its cores are.
var workers [512]worker

// offer reports false if the worker is wanted for another job.
func (w *worker) offer(j *job, index int) bool {
	if old := w.offered.Load(); old != nil && !old.isOver() || !w.offered.CompareAndSwap(old, j) {
		return false
	}
	switch w.state.Swap(awake) {
	case absent:
		go w.serve(index)
	case asleep:
		wake(&w.state)
	}
	return true
}

func (w *worker) serve(index int) {
	// One that has no processor of its own would keep another from its work by spinning.
	maySpin := index < runtime.GOMAXPROCS(0)
	for {
		if j := w.offered.Load(); j != nil {
			j.help(index)
			w.offered.CompareAndSwap(j, nil)
		} else if (!maySpin || !spin(w.isWanted)) && !w.doze() {
			return
		}
	}
}

func (w *worker) isWanted() bool {
	yield()
	return w.offered.Load() != nil
}

// doze reports false if no job came, and the worker must leave.
func (w *worker) doze() bool {
	w.state.Store(asleep)
	if w.offered.Load() == nil {
		sleep(&w.state, asleep, stayTime)
		if w.state.CompareAndSwap(asleep, absent) {
			return false
		}
	}
	w.state.Store(awake)
	return true
}
