package cpu

// A launch may meet billions of faults, of which a finding needs only the count and the lowest work-item. So a worker
// counts by itself, and tells the collector only of a work-item that is lower than those that it has seen.

import (
	"bytes"
	"math"
	"math/bits"
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/ir"
)

// faultCounts is what a worker has seen of a launch's faults.
type faultCounts struct {
	exits    []*exitFaults // by their numbers
	budgets  []*budget     // by the linear local id of a gang's first work-item
	diverged budget        // of the group as a whole
	lanes    []laneBudget  // in place of budgets, where lanes are refilled
}

// laneBudget has the weights that a lane's present work-item has met.
type laneBudget struct {
	group, item uint64
	spent       uint32
}

// exitFaults is what a worker has seen of one place in the code.
type exitFaults struct {
	silenced bool
	untold   uint64      // faults that the collector has not counted
	lowest   check.Fault // of those that it has
	// known has the lanes that need no second look, in the gang and barrier interval that place gives.
	place [abi.FrameMask - abi.FramePosition]byte
	known []uint32
}

// budget has the weights that a gang's work-items have met. Those of a run of faults in the same lanes are added up
// only once, in pending.
type budget struct {
	position [3 * 8]byte // of the gang or its group
	spent    []uint32    // by lane
	mask     []byte
	pending  uint32
	most     uint32 // of spent, among the lanes in mask
}

// noteFaults counts the faults of the lanes in the mask, and reports whether a loop has run away.
func (w *worker) noteFaults(number int) (ranAway bool) {
	exit := &w.manifest.Exits[number]
	site := w.site(exit.Site)
	if w.counts.exits == nil {
		w.counts.exits = make([]*exitFaults, len(w.manifest.Exits))
	}
	seen := w.counts.exits[number]
	if seen == nil {
		seen = &exitFaults{silenced: w.collector().Silences(site), known: make([]uint32, w.manifest.Gang.Parts())}
		w.counts.exits[number] = seen
	}
	if seen.silenced {
		return false
	}
	// A race may be reported at its other side, so each must be told.
	isRace, refills := site.Kind == check.DataRace, w.manifest.Refills()
	mayBeLowest := func(lane int) (check.Fault, bool) {
		fault := check.Fault{Site: site, Interval: w.get(abi.FrameInterval)}
		fault.Group, fault.Item = w.workItem(lane)
		return fault, isRace || seen.lowest.Site == nil || fault.Compare(&seen.lowest) < 0
	}
	if refills { // Any lane may hold another work-item by now.
		clear(seen.known)
	} else if place := w.frame[abi.FramePosition:abi.FrameMask]; isRace || string(place) != string(seen.place[:]) {
		copy(seen.place[:], place)
		_, isLow := mayBeLowest(0) // no lane is lower than the first
		for part := range seen.known {
			seen.known[part] = math.MaxUint32
		}
		if isLow {
			clear(seen.known)
		}
	}
	for part, known := range seen.known {
		mask := w.get32(abi.FrameMask + 4*part)
		seen.known[part] |= mask
		seen.untold += uint64(bits.OnesCount32(mask))
		for fresh := mask &^ known; fresh != 0; fresh &= fresh - 1 {
			lane := part*w.manifest.Gang.PartLanes + bits.TrailingZeros32(fresh)
			if fault, isLow := mayBeLowest(lane); isLow {
				for i, t := range exit.Details {
					fault.Details[i] = ir.Signed(t, w.detail(i, t, lane))
				}
				w.collector().Record(fault)
				seen.lowest, seen.untold = fault, seen.untold-1
			}
		}
	}
	if refills {
		return site.Weight > 0 && w.spendByLane(site.Weight)
	}
	return site.Weight > 0 && w.spend(site.Weight)
}

// spendByLane is spend for lanes that each change their work-item in their own time.
func (w *worker) spendByLane(weight uint32) (usedUp bool) {
	if w.counts.lanes == nil {
		w.counts.lanes = make([]laneBudget, w.manifest.Gang.Lanes())
	}
	for lane := range w.exitingLanes() {
		b := &w.counts.lanes[lane]
		if group, item := w.workItem(lane); group != b.group || item != b.item {
			*b = laneBudget{group: group, item: item}
		}
		b.spent += weight
		usedUp = usedUp || b.spent >= check.FaultBudget
	}
	return usedUp
}

// spend adds a weight to the work-items in the mask, and reports whether one has used up its budget.
func (w *worker) spend(weight uint32) bool {
	gang, first := w.manifest.Gang, uint64(0)
	for d := 2; d >= 0; d-- {
		first = first*w.launch.Local[d] + w.get(abi.FrameLocalID+8*d)
	}
	if w.counts.budgets == nil {
		w.counts.budgets = make([]*budget, w.launch.GroupSize())
	}
	if w.counts.budgets[first] == nil {
		w.counts.budgets[first] = &budget{spent: make([]uint32, gang.Parts()*gang.PartLanes)}
	}
	b := w.counts.budgets[first]
	b.moveTo(w.frame[abi.FramePosition:])
	if mask := w.frame[abi.FrameMask:][:4*gang.Parts()]; !bytes.Equal(mask, b.mask) {
		for lane := range lanesOf(b.mask, gang.PartLanes) {
			b.spent[lane] += b.pending
		}
		b.mask, b.pending, b.most = append(b.mask[:0], mask...), 0, 0
		for lane := range lanesOf(mask, gang.PartLanes) {
			b.most = max(b.most, b.spent[lane])
		}
	}
	b.pending += weight
	return b.most+b.pending >= check.FaultBudget
}

// moveTo starts the weights from zero if the worker has gone on to other work-items.
func (b *budget) moveTo(position []byte) {
	if now := [len(b.position)]byte(position); now != b.position {
		b.position, b.pending, b.most = now, 0, 0
		clear(b.spent)
	}
}

// tellCounts gives the collector the faults that the worker has only counted.
func (w *worker) tellCounts() {
	if w.counts.exits == nil && w.counts.diverged.pending == 0 {
		return
	}
	for number, seen := range w.counts.exits {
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
		if w.manifest.Flat {
			gang, lane = 0, item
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
	diverged := &w.counts.diverged
	diverged.moveTo(w.frame[abi.FramePosition:])
	diverged.pending += w.collector().RecordDivergence(group, w.get(abi.FrameInterval), parked)
	return diverged.pending >= check.FaultBudget
}
