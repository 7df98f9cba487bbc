package cpu

import (
	"sync/atomic"

	processor "golang.org/x/sys/cpu"

	"github.com/kiln/kiln/internal/lanes"
)

const (
	// workPerThread is the least work, in lanes.Program's units for each lane of a register, that repays a wake-up.
	workPerThread = 60_000
	// sharesPerThread is how finely a launch is divided, so that uneven work still ends together.
	sharesPerThread = 64
	// minShareWork keeps the cost of taking a share small beside the share.
	minShareWork = 8_000
	// maxShareWork is where that cost no longer shows. Up to it, a share is one of sharesOfRest in what is left.
	maxShareWork = 200_000
	sharesOfRest = 4
	// maxShareItems bounds the time between looks at whether the launch was cancelled.
	maxShareItems = 1 << 16
)

// division is how a range is cut up. It is counted in units, which are groups, tiles or batches, with x varying
// fastest. Threads take shares of adjacent units.
type division struct {
	units [3]uint64
	total uint64
	// These bound a share.
	least, most uint64
}

// portion is the units that a thread starts on. It gets the same ones in each launch, so a loop of launches finds
// its data in that core's cache. Then it helps with the portions after it. The thread that launched has the first, and
// so takes all in increasing order: a group that waits for an earlier one cannot wait for ever.
type portion struct {
	_    processor.CacheLinePad
	next atomic.Uint64
	end  uint64
	_    processor.CacheLinePad
}

// take returns an empty share when none is left. Shares start large, and shrink so that the threads end together.
func (p *portion) take(d *division) (first, end uint64) {
	for {
		if first = p.next.Load(); first == p.end {
			return first, first
		}
		size := min(max((p.end-first)/sharesOfRest, d.least), d.most, p.end-first)
		// Whole rows are one box, where parts of rows would be three.
		if end = first + size; end < p.end && size > d.units[0] {
			end -= end % d.units[0]
		}
		if p.next.CompareAndSwap(first, end) {
			return first, end
		}
	}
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
	r.least, r.most = max(1, r.total/uint64(threads*sharesPerThread), minShareWork/unitWork), max(1, maxShareItems/unitItems)
	switch {
	case threads == 1:
		r.least = r.total
	case !r.Waits:
		r.most = min(r.most, max(r.least, maxShareWork/unitWork))
	default:
		r.most = min(r.most, r.least)
	}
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

// apportion gives each worker its portion. Groups that wait for one another make a single portion, or all threads
// but the first would only wait.
func (r *run) apportion() {
	start := uint64(0)
	for i, w := range r.workers {
		w.portion.next.Store(start)
		if r.Waits {
			start = r.total
		} else {
			start += (r.total - start) / uint64(len(r.workers)-i)
		}
		w.portion.end = start
	}
}
