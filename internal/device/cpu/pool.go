package cpu

import (
	"slices"
	"sync"
)

const (
	// maxIdleBytes is the most memory that a worker keeps for the next launch.
	maxIdleBytes = 16 << 20
	// idlePerThread is how many workers are kept for each thread: a trial needs one for each entrant.
	idlePerThread = 6
)

// runPool keeps runs between launches, with their workers.
type runPool struct {
	threads int

	lock    sync.Mutex
	runs    []*run // the latest last
	workers int    // that those have
}

func (pool *runPool) take() *run {
	pool.lock.Lock()
	defer pool.lock.Unlock()
	last := len(pool.runs) - 1
	if last < 0 {
		r := &run{partitions: make([]partition, pool.threads)}
		r.onThread = r.work
		return r
	}
	r := pool.runs[last]
	pool.runs[last], pool.runs, pool.workers = nil, pool.runs[:last], pool.workers-len(r.workers)
	return r
}

func (pool *runPool) put(r *run) {
	if r.active > 0 { // A panic has ended the launch, and other threads may still be at work.
		return
	}
	r.launchState, r.caller = launchState{}, nil
	if len(r.workers) == 0 || r.isLarge {
		r.free()
		return
	}
	pool.lock.Lock()
	defer pool.lock.Unlock()
	pool.runs, pool.workers = append(pool.runs, r), pool.workers+len(r.workers)
	for pool.workers > idlePerThread*pool.threads {
		oldest := pool.runs[0]
		pool.runs, pool.workers = slices.Delete(pool.runs, 0, 1), pool.workers-len(oldest.workers)
		oldest.free()
	}
}

// free gives back all that is idle.
func (pool *runPool) free() {
	for _, r := range pool.runs {
		r.free()
	}
}

func (r *run) free() {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.endWatch()
	for _, w := range r.workers {
		w.free()
	}
	r.workers = nil
}
