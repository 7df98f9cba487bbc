package cpu

// A launch may meet billions of faults, of which a finding needs only the count and the lowest work-item. So a worker
// counts by itself, and tells the collector only of a work-item that is lower than those that it has seen.

import (
	"math/bits"
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/abi"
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
	place [abi.FrameMask - abi.FramePosition]byte
	lanes []uint32
}

// noteFaults counts the faults of the lanes in the mask, and reports whether a loop has run away.
func (w *worker) noteFaults(number int) (ranAway bool) {
	request, gang := &w.manifest.Exits[number], w.manifest.Gang
	site := w.site(request.Site)
	if w.counts.requests == nil {
		w.counts.requests = make([]*requestFaults, len(w.manifest.Exits))
	}
	seen := w.counts.requests[number]
	if seen == nil {
		seen = &requestFaults{silenced: w.collector().Silences(site), lanes: make([]uint32, gang.Parts())}
		w.counts.requests[number] = seen
	}
	if seen.silenced {
		return false
	}
	// A race may be reported at its other side, so each must be told.
	isRace := site.Kind == check.DataRace
	if place := w.frame[abi.FramePosition:abi.FrameMask]; isRace || string(place) != string(seen.place[:]) {
		copy(seen.place[:], place)
		clear(seen.lanes)
	}
	for part, before := range seen.lanes {
		mask := w.get32(abi.FrameMask + 4*part)
		seen.lanes[part] |= mask
		seen.untold += uint64(bits.OnesCount32(mask))
		for first := mask &^ before; first != 0; first &= first - 1 {
			lane := part*gang.PartLanes + bits.TrailingZeros32(first)
			fault := check.Fault{Site: site, Interval: w.get(abi.FrameInterval)}
			fault.Group, fault.Item = w.workItem(lane)
			if isRace || seen.lowest.Site == nil || fault.Compare(&seen.lowest) < 0 {
				for i, t := range request.Details {
					fault.Details[i] = ir.Signed(t, w.detail(i, t, lane))
				}
				w.collector().Record(fault)
				seen.lowest, seen.untold = fault, seen.untold-1
			}
		}
	}
	return site.Weight > 0 && w.spend(site.Weight)
}

// spend adds a weight to the work-items in the mask, and reports whether one has used up its budget.
func (w *worker) spend(weight uint32) bool {
	w.followPlace()
	gang := [3 * 8]byte(w.frame[abi.FrameLocalID:])
	spent, most := w.counts.spent[gang], uint32(0)
	if spent == nil {
		spent = make([]uint32, w.manifest.Gang.Parts()*w.manifest.Gang.PartLanes)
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
	c, place := &w.counts, [3 * 8]byte(w.frame[abi.FramePosition:])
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
			w.collector().Repeat(w.site(w.manifest.Exits[number].Site), seen.untold)
		}
	}
	w.counts = faultCounts{}
}

// noteDivergence reports whether the loop around the barrier has run away.
func (w *worker) noteDivergence() (ranAway bool) {
	local, size := w.launch.Local, w.manifest.Gang.Size
	count := w.manifest.Gang.Count([3]int{int(local[0]), int(local[1]), int(local[2])})
	parked := make([]*ir.Site, w.launch.GroupSize())
	for item := range parked {
		gang, lane := 0, 0
		for d, id := 2, w.launch.LocalID(uint64(item)); d >= 0; d-- {
			gang, lane = gang*count[d]+int(id[d])/size[d], lane*size[d]+int(id[d])%size[d]
		}
		if state := w.get32(w.manifest.Frame.States + 4*(gang*w.manifest.Gang.Lanes()+lane)); state != 0 {
			parked[item] = w.site(w.manifest.Barriers[state-1])
		}
	}
	// Unrolling makes copies of a barrier, and they are still one barrier.
	if !slices.ContainsFunc(parked, func(site *ir.Site) bool { return site != parked[0] }) {
		return false
	}
	group, _ := w.workItem(0)
	w.followPlace()
	w.counts.diverged += w.collector().RecordDivergence(group, w.get(abi.FrameInterval), parked)
	return w.counts.diverged >= check.FaultBudget
}
