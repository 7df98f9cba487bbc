package cpu

// A launch may meet billions of faults, of which a finding needs only the count and the lowest work-item. So a worker
// counts by itself, and tells the collector only of a work-item that is lower than those that it has seen.

import (
	"math/bits"
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/simd"
	"github.com/kiln/kiln/internal/ir"
)

// faultCounts is what a worker has seen of a launch's faults.
type faultCounts struct {
	requests []*requestFaults // by their number less one
	// spent has the weights that each lane of each gang has met, for the group or gang in place.
	place [3 * 8]byte
	spent map[[3 * 8]byte][]uint32
	// diverged has the weights of the barriers at which the group did not meet.
	diverged uint32
}

// requestFaults is what a worker has seen of one place in the code.
type requestFaults struct {
	silenced bool
	untold   uint64      // faults that the collector has not counted
	lowest   check.Fault // of those that it has
	// lanes has the lanes that have faulted here before, in the gang and barrier interval that place gives.
	place [simd.FrameMask - simd.FramePlace]byte
	lanes []uint32
}

// noteFaults counts the faults of the lanes in the mask, and reports whether a loop has run away.
func (w *worker) noteFaults(number int) (ranAway bool) {
	request := &w.Requests[number]
	if w.counts.requests == nil {
		w.counts.requests = make([]*requestFaults, len(w.Requests))
	}
	seen := w.counts.requests[number]
	if seen == nil {
		seen = &requestFaults{silenced: w.collector().Silences(request.Site), lanes: make([]uint32, w.Batch.Chunks())}
		w.counts.requests[number] = seen
	}
	if seen.silenced {
		return false
	}
	// A race may be reported at its other side, so each must be told.
	isRace := request.Site.Kind == check.DataRace
	if place := w.frame[simd.FramePlace:simd.FrameMask]; isRace || string(place) != string(seen.place[:]) {
		copy(seen.place[:], place)
		clear(seen.lanes)
	}
	for chunk, before := range seen.lanes {
		mask := w.get32(simd.FrameMask + 4*chunk)
		seen.lanes[chunk] |= mask
		seen.untold += uint64(bits.OnesCount32(mask))
		for first := mask &^ before; first != 0; first &= first - 1 {
			lane := chunk*w.Batch.Chunk + bits.TrailingZeros32(first)
			fault := check.Fault{Site: request.Site, Interval: w.get(simd.FrameInterval)}
			fault.Group, fault.Item = w.workItem(lane)
			if isRace || seen.lowest.Site == nil || fault.Compare(&seen.lowest) < 0 {
				for i, t := range request.Types {
					fault.Details[i] = ir.Signed(t, w.detail(i, t, lane))
				}
				w.collector().Record(fault)
				seen.lowest, seen.untold = fault, seen.untold-1
			}
		}
	}
	return request.Site.Weight > 0 && w.spend(request.Site.Weight)
}

// spend adds a weight to the work-items in the mask, and reports whether one has used up its budget.
func (w *worker) spend(weight uint32) bool {
	w.followPlace()
	gang := [3 * 8]byte(w.frame[simd.FrameBatch:])
	spent, most := w.counts.spent[gang], uint32(0)
	if spent == nil {
		spent = make([]uint32, w.Batch.Chunks()*w.Batch.Chunk)
		w.counts.spent[gang] = spent
	}
	for lane := range w.requestingLanes {
		spent[lane] += weight
		most = max(most, spent[lane])
	}
	return most >= check.FaultBudget
}

// followPlace starts the weights from zero when the worker has moved on to other work-items.
func (w *worker) followPlace() {
	c, place := &w.counts, [3 * 8]byte(w.frame[simd.FramePlace:])
	if c.spent == nil {
		c.spent = map[[3 * 8]byte][]uint32{}
	}
	if place != c.place {
		c.place, c.diverged = place, 0
		for _, spent := range c.spent {
			clear(spent)
		}
	}
}

// tellCounts gives the collector the faults that the worker has only counted.
func (w *worker) tellCounts() {
	for number, seen := range w.counts.requests {
		if seen != nil && seen.untold > 0 {
			w.collector().Repeat(w.Requests[number].Site, seen.untold)
		}
	}
	w.counts = faultCounts{}
}

// noteDivergence reports whether the loop around the barrier has run away.
func (w *worker) noteDivergence() (ranAway bool) {
	local, size := w.launch.Local, w.Batch.Size
	count := w.Batch.Count([3]int{int(local[0]), int(local[1]), int(local[2])})
	parked := make([]*ir.Site, w.launch.GroupSize())
	for item := range parked {
		gang, lane := 0, 0
		for d, id := 2, w.launch.LocalID(uint64(item)); d >= 0; d-- {
			gang, lane = gang*count[d]+int(id[d])/size[d], lane*size[d]+int(id[d])%size[d]
		}
		if state := w.get32(w.States + 4*(gang*w.Batch.Lanes()+lane)); state != 0 {
			parked[item] = w.Barriers[state-1]
		}
	}
	// Unrolling makes copies of a barrier, and they are still one barrier.
	if !slices.ContainsFunc(parked, func(site *ir.Site) bool { return site != parked[0] }) {
		return false
	}
	group, _ := w.workItem(0)
	w.followPlace()
	w.counts.diverged += w.collector().RecordDivergence(group, w.get(simd.FrameInterval), parked)
	return w.counts.diverged >= check.FaultBudget
}
