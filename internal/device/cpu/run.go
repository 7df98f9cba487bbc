package cpu

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device/specialize"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/sys/jit"
	"github.com/kiln/kiln/internal/sys/threadpool"
)

// run is what the threads of one launch share. It then serves another.
type run struct {
	launchState
	clock
	lock    sync.Mutex
	workers []*worker   // they change only under the lock, and while no thread is running
	active  int         // how many of them are in use: for each thread, one for each entrant
	callers jit.Callers // of the launch, if it has several threads
	isLarge bool        // one has too much memory to keep

	// These spare each launch an allocation.
	partitions []partition
	onThread   func(thread int)
}

// launchState is the part of a run that starts afresh.
type launchState struct {
	*executable
	entrants []entrant  // one, except in a trial
	only     [1]entrant // backs entrants
	trial    *trial
	launch   *launch.Launch
	own      launch.Launch // backs launch

	stopped  atomic.Bool
	cutShort atomic.Bool // stopping left work undone

	// Guarded by the run's lock.
	failure error
	faults  *check.Collector
	printer *launch.Printer
}

// entrant is code that takes part in a launch.
type entrant struct {
	*compiled
	division
}

func (r *run) runVariant(v *specialize.Variant[*variant]) ([]check.Finding, error) {
	r.startClock(r.launch.Timeout)
	defer r.stopClock()
	if v.Code.inlining != nil {
		r.runOrInline(v)
	} else {
		r.runBest(v, wholeRange(r.launch))
	}
	var findings []check.Finding
	err := r.failure
	if r.printer != nil {
		err = cmp.Or(err, r.printer.Flush())
	}
	if r.faults != nil {
		r.faults.Hear(r.printer)
		findings = r.faults.Findings()
	}
	if r.cutShort.Load() && errors.Is(r.ctx.Err(), context.Canceled) {
		err = r.ctx.Err()
	}
	return findings, err
}

// runSlab runs part of the range, or all of it, with some code.
func (r *run) runSlab(s slab, codes ...*compiled) {
	r.entrants = r.only[:0]
	for _, code := range codes {
		r.entrants = append(r.entrants, entrant{compiled: code})
	}
	r.divide(s)
	threads := len(r.entrants[0].partitions)
	if err := r.acquireWorkers(threads); err != nil {
		r.fail(r.noMemory(err))
	} else if threads == 1 {
		r.work(0)
	} else {
		r.callers.Record()
		threadpool.Run(threads, r.onThread)
	}
	r.releaseWorkers()
}

func (r *run) work(thread int) {
	workers := r.workers[thread*len(r.entrants):][:len(r.entrants)]
	for i, w := range workers {
		if err := w.prepare(r, &r.entrants[i], thread); err != nil {
			r.fail(r.noMemory(err))
			return
		}
	}
	err := launch.CatchBadAddress(func() {
		if len(workers) == 1 {
			workers[0].runSubranges()
		} else {
			r.trial.work(thread, workers)
		}
	})
	if err != nil {
		r.fail(err)
	}
	for _, w := range workers {
		w.tellCounts()
	}
}

// stop makes every thread give up at its next poll. The caller holds the lock.
func (r *run) stop() {
	r.stopped.Store(true)
	for _, w := range r.workers {
		w.cancel()
	}
}

func (r *run) fail(err error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.failure = cmp.Or(r.failure, err)
	r.stop()
}

// abandon notes that a work-item was left unfinished.
func (r *run) abandon(where *check.Overtime) {
	r.cutShort.Store(true)
	if r.isLate() {
		r.collector().RecordTimeout(where.Pos, where.Group, where.Item)
	}
}

// collector is made on first use, since most launches need none. So is the printer.
func (r *run) collector() *check.Collector {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.faults == nil {
		r.faults = check.NewCollector(r.kernel, r.launch)
	}
	return r.faults
}

func (r *run) output() *launch.Printer {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.printer == nil {
		r.printer = launch.NewPrinter(r.launch)
	}
	return r.printer
}
