package cpu

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/sys/threadpool"
)

// run is what the threads of one launch share.
type run struct {
	*executable
	code     *compiled
	manifest *abi.Manifest
	division
	ctx    context.Context
	launch *launch.Launch

	stopped  atomic.Bool
	cutShort atomic.Bool // stopping left work undone

	lock    sync.Mutex
	workers []*worker // one for each thread; they change only while no thread is running
	failure error
	faults  *check.Collector
	printer *launch.Printer
}

func (e *executable) run(ctx context.Context, v *compiled, l *launch.Launch) ([]check.Finding, error) {
	r := &run{executable: e, code: v, manifest: v.manifest, ctx: ctx, launch: l}
	r.divide()
	if err := r.acquireWorkers(len(r.partitions)); err != nil {
		return nil, err
	}
	if ctx.Done() != nil {
		r.stopped.Store(ctx.Err() != nil)
		defer context.AfterFunc(ctx, r.stop)()
	}
	if len(r.workers) == 1 {
		r.work(0)
	} else {
		threadpool.Run(len(r.workers), r.work)
	}
	r.releaseWorkers()
	runtime.KeepAlive(l)
	var findings []check.Finding
	err := r.failure
	if r.printer != nil {
		err = cmp.Or(err, r.printer.Flush())
	}
	if r.faults != nil {
		findings = r.faults.Findings()
	}
	if r.cutShort.Load() && errors.Is(ctx.Err(), context.Canceled) {
		err = ctx.Err()
	}
	return findings, err
}

func (r *run) work(thread int) {
	w := r.workers[thread]
	if err := w.prepare(r, thread); err != nil {
		r.fail(r.noMemory(err))
		return
	}
	if err := launch.CatchBadAddress(w.runSubranges); err != nil {
		r.fail(err)
	}
	w.tellCounts()
}

// stop makes every thread give up at its next poll.
func (r *run) stop() {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.stopped.Store(true)
	for _, w := range r.workers {
		w.cancel()
	}
}

func (r *run) fail(err error) {
	r.lock.Lock()
	r.failure = cmp.Or(r.failure, err)
	r.lock.Unlock()
	r.stop()
}

func (r *run) isLate() bool { return errors.Is(r.ctx.Err(), context.DeadlineExceeded) }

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
