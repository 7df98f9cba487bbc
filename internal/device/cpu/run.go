package cpu

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/lanes"
	"github.com/kiln/kiln/internal/launch"
)

const (
	// workPerThread is the least work, in lanes.Program's units for each lane of a register, that repays a wake-up.
	workPerThread = 60_000
	// sharesPerThread is how finely a launch is divided, so that uneven work still ends together.
	sharesPerThread = 64
	// minShareWork keeps the cost of taking a share small beside the share.
	minShareWork = 8_000
	// maxShareItems bounds the time between looks at whether the launch was cancelled.
	maxShareItems = 1 << 16
	// spinsBeforeSleep is how long the caller watches for the last helper, which is usually quicker than sleeping.
	spinsBeforeSleep = 20_000
)

// run is what the threads of one launch share. The range is counted in units, which are groups, tiles or batches,
// with x varying fastest. Threads take shares of adjacent units in increasing order.
type run struct {
	*executable
	*compiled
	ctx    context.Context
	launch *launch.Launch
	units  [3]uint64
	total  uint64
	share  uint64

	next     atomic.Uint64
	stopped  atomic.Bool
	cutShort atomic.Bool // stopping left work undone
	helping  atomic.Int32
	helpers  sync.WaitGroup

	lock    sync.Mutex
	workers []*worker
	over    bool // no helper may join any more
	failure error
	faults  *check.Collector
	printer *launch.Printer
}

func (e *executable) run(ctx context.Context, v *compiled, l *launch.Launch) ([]check.Finding, error) {
	r := &run{executable: e, compiled: v, ctx: ctx, launch: l}
	threads := r.divide()
	if ctx.Done() != nil {
		r.stopped.Store(ctx.Err() != nil)
		defer context.AfterFunc(ctx, r.stop)()
	}
	for range threads - 1 {
		go r.help()
	}
	r.work(false)
	if threads > 1 {
		r.waitForHelpers()
	}
	r.dismissAll()
	runtime.KeepAlive(l)
	var findings []check.Finding
	err := r.failure
	if r.faults != nil {
		findings = r.faults.Findings()
		if err == nil {
			err = r.faults.Err()
		}
	}
	if r.cutShort.Load() && errors.Is(ctx.Err(), context.Canceled) {
		err = ctx.Err()
	}
	return findings, err
}

// divide sizes the units and shares, and returns how many threads to use.
func (r *run) divide() (threads int) {
	unitItems := uint64(1)
	r.total = 1
	for d, size := range r.launch.Global {
		step := r.step(d)
		r.units[d] = (size-1)/step + 1
		r.total *= r.units[d]
		unitItems *= step
	}
	unitWork := max(1, r.Work*unitItems/uint64(min(r.Batch.Chunk, r.Batch.Lanes())))
	threads = int(max(1, min(uint64(r.device.threads), r.total, min(r.total, 1<<20)*min(unitWork, 1<<40)/workPerThread)))
	r.share = max(r.total/uint64(threads*sharesPerThread), minShareWork/unitWork)
	if threads == 1 {
		r.share = r.total
	}
	r.share = max(1, min(r.share, maxShareItems/unitItems))
	return threads
}

// step is the work-items that a unit spans in a dimension.
func (r *run) step(d int) uint64 {
	if r.Grouped {
		return r.launch.Local[d]
	}
	if r.Tiled && d < 2 {
		return uint64(max(r.Batch.Size[d], lanes.TileSide))
	}
	return uint64(r.Batch.Size[d])
}

func (r *run) help() {
	r.lock.Lock()
	late := r.over
	if !late {
		r.helping.Add(1)
		r.helpers.Add(1)
	}
	r.lock.Unlock()
	if !late {
		r.work(true)
		r.helpers.Done()
		r.helping.Add(-1)
	}
}

// waitForHelpers waits for those that have started. The others will find nothing to do.
func (r *run) waitForHelpers() {
	r.lock.Lock()
	r.over = true
	r.lock.Unlock()
	for spins := 0; spins < spinsBeforeSleep && r.helping.Load() > 0; {
		spins++
	}
	r.helpers.Wait()
}

// work runs shares until none is left.
func (r *run) work(helper bool) {
	w, err := r.hire(helper)
	if err != nil {
		r.fail(err)
		return
	}
	for {
		first := r.next.Add(r.share) - r.share
		if first >= r.total {
			return
		}
		for end := first + min(r.share, r.total-first); first < end; {
			// The first box runs even if time is already up, so that an endless loop can name itself.
			insist := first == 0 && r.isLate()
			if first += w.setBox(first, end-first); !w.runBox(insist) {
				return
			}
		}
	}
}

// stop makes every thread give up at its next poll.
func (r *run) stop() {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.stopped.Store(true)
	for _, w := range r.workers {
		w.cancel().Store(1)
	}
}

func (r *run) fail(err error) {
	r.lock.Lock()
	r.failure = err
	r.lock.Unlock()
	r.stop()
}

func (r *run) isLate() bool { return errors.Is(r.ctx.Err(), context.DeadlineExceeded) }

// abandon notes that a work-item was left unfinished.
func (r *run) abandon(where *check.Overtime) {
	if r.cutShort.Store(true); r.isLate() {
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
