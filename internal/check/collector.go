package check

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
)

// MaxFaults is how many faults a launch may meet before it is stopped.
const MaxFaults = 1_000_000

// ErrTooManyFaults is the error of a launch that was stopped for its faults.
var ErrTooManyFaults = errors.New("the launch was stopped after a million faults")

// Fault is one work-item's meeting with a site.
type Fault struct {
	Site     *ir.Site
	Group    uint64 // linear, x fastest
	Interval uint64 // how many barriers the group has passed
	Item     uint64 // the linear local id
	Details  [4]int64
}

// Collector gathers the faults of one launch, from any thread. Each work-item must record its own faults in
// the order that it met them; between work-items the order does not matter.
type Collector struct {
	kernel *ir.Kernel
	launch *launch.Launch

	mu      sync.Mutex
	bySite  map[*ir.Site]*tally
	byPlace map[place]*tally
	timeout *tally
	total   uint64

	allowances Allowances
}

type place struct {
	kind string
	pos  source.Pos
}

// tally is the faults of one kind at one place.
type tally struct {
	place
	allowed       bool // by a comment, so that nothing is counted
	first         Fault
	arrival       uint64 // of first, among all faults
	count, writes uint64
	divergence    *Divergence // of first, at a barrier
}

// NewCollector returns a collector for a valid launch that has its group size.
func NewCollector(kernel *ir.Kernel, l *launch.Launch) *Collector {
	return &Collector{kernel: kernel, launch: l}
}

// Record notes a fault, and reports whether the launch must stop.
func (c *Collector) Record(fault Fault) (stop bool) {
	if fault.Site.Kind == Quiet {
		return false
	}
	if fault.Site.Kind == DataRace {
		fault.seenFromWrite(c.launch)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.bySite[fault.Site]
	if t == nil {
		t = c.tallyAt(place{c.kindAt(fault.Site), fault.Site.Pos})
		c.bySite[fault.Site] = t
	}
	if fault.Site.Write {
		t.writes++
	}
	c.add(t, &fault)
	return c.total >= MaxFaults
}

// Divergence sums up a group that did not meet at one barrier.
type Divergence struct {
	Item      uint64   // the lowest work-item that waits
	Site      *ir.Site // where it waits
	Arrived   int      // how many wait there
	Other     uint64   // the lowest work-item that does not
	OtherSite *ir.Site // where that waits, or nil if it has returned
}

// RecordDivergence notes that a group did not meet at one barrier, and reports whether the launch must stop.
// parked has the barrier at which each work-item waits, or nil if it has returned; not all are the same.
func (c *Collector) RecordDivergence(group, interval uint64, parked []*ir.Site) (stop bool) {
	item := slices.IndexFunc(parked, func(site *ir.Site) bool { return site != nil })
	other := slices.IndexFunc(parked, func(site *ir.Site) bool { return site != parked[item] })
	d := Divergence{Item: uint64(item), Site: parked[item], Other: uint64(other), OtherSite: parked[other]}
	for _, site := range parked {
		if site == d.Site {
			d.Arrived++
		}
	}
	return c.RecordSummedDivergence(group, interval, d)
}

// RecordSummedDivergence is RecordDivergence for a device that has summed the group up itself.
func (c *Collector) RecordSummedDivergence(group, interval uint64, d Divergence) (stop bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.tallyAt(place{BarrierDivergence, d.Site.Pos})
	if c.add(t, &Fault{Site: d.Site, Group: group, Interval: interval, Item: d.Item}) {
		t.divergence = &d
	}
	return c.total >= MaxFaults
}

// Silences reports whether faults at a site would not be counted.
func (c *Collector) Silences(site *ir.Site) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return site.Kind == Quiet || c.allowances.Allows(site.Pos, c.kindAt(site))
}

// RecordTimeout notes where a work-item was when time ran out. Of several, the lowest work-item that was in a loop counts.
func (c *Collector) RecordTimeout(pos source.Pos, group, item uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := &tally{place: place{Timeout, pos}, first: Fault{Group: group, Item: item}, count: 1}
	switch old := c.timeout; {
	case old == nil, pos.IsKnown() && !old.pos.IsKnown():
		c.timeout = t
	case pos.IsKnown() == old.pos.IsKnown() && compareFaults(&t.first, &old.first) < 0:
		c.timeout = t
	}
}

// Err is ErrTooManyFaults if the launch had to stop, and otherwise nil.
func (c *Collector) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.total >= MaxFaults {
		return ErrTooManyFaults
	}
	return nil
}

// Findings words what was recorded, causes before what may have followed from them.
func (c *Collector) Findings() []Finding {
	c.mu.Lock()
	defer c.mu.Unlock()
	var tallies []*tally
	for _, t := range c.byPlace {
		if t.count > 0 {
			tallies = append(tallies, t)
		}
	}
	order(tallies)
	if c.timeout != nil {
		tallies = append(tallies, c.timeout)
	}
	var findings []Finding
	for _, t := range tallies {
		findings = append(findings, c.word(t))
	}
	return findings
}

func (c *Collector) tallyAt(p place) *tally {
	if c.byPlace == nil {
		c.byPlace, c.bySite = map[place]*tally{}, map[*ir.Site]*tally{}
	}
	if c.byPlace[p] == nil {
		c.byPlace[p] = &tally{place: p, allowed: c.allowances.Allows(p.pos, p.kind)}
	}
	return c.byPlace[p]
}

// kindAt is the kind of finding for a site. To a device, an access through a null argument is just an overrun.
func (c *Collector) kindAt(site *ir.Site) string {
	switch site.Kind {
	case OutOfField, IndexRange, SliceRange:
		return OutOfBounds
	case NilPointer:
		return NullPointer
	case ZeroDivisor:
		return DivisionByZero
	case UnfinishedCopy:
		return DataRace
	}
	if object := site.Object; site.Kind == OutOfBounds && object != nil && object.IsParam &&
		c.kernel.Params[object.Param].Kind == ir.ParamBuffer && c.launch.Args[object.Param].Bytes == nil {
		return NullPointer
	}
	return site.Kind
}

// add counts a fault, and reports whether it is the first at its place so far.
func (c *Collector) add(t *tally, fault *Fault) bool {
	if t.allowed {
		return false
	}
	c.total++
	t.count++
	if t.count > 1 && cmp.Or(fault.vagueness()-t.first.vagueness(), compareFaults(fault, &t.first)) >= 0 {
		return false
	}
	t.first, t.arrival = *fault, c.total
	return true
}
