package check

import (
	"cmp"
	"slices"
	"sync"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source"
)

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
	launch *launch.Launch // with the whole range, in which findings number their groups
	given  *launch.Launch // in which the device numbers them

	mu      sync.Mutex
	bySite  map[*ir.Site]*summary
	byPlace map[place]*summary
	timeout *summary
	total   uint64 // of the faults recorded one by one

	allowances Allowances
	printer    *launch.Printer
}

type place struct {
	kind string
	pos  source.Pos
}

// summary is the faults of one kind at one place.
type summary struct {
	place
	allowed       bool // by a comment, so that nothing is counted
	first         Fault
	arrival       uint64 // of first, among all faults
	count, writes uint64
	divergence    *Divergence // of first, at a barrier
	value         any         // that first panicked with
}

// NewCollector returns a collector for a valid launch that has its group size.
func NewCollector(kernel *ir.Kernel, l *launch.Launch) *Collector {
	c := &Collector{kernel: kernel, launch: l, given: l, bySite: map[*ir.Site]*summary{}, byPlace: map[place]*summary{}}
	if l.Whole != nil {
		whole := *l
		whole.Range, whole.Whole, c.launch = *l.Whole, nil, &whole
	}
	return c
}

// Hear gives the printer of the same launch, which may be nil. It has the large values of panics.
func (c *Collector) Hear(printer *launch.Printer) { c.printer = printer }

// Record notes a fault. It returns the site's weight, or zero if the site is silenced.
func (c *Collector) Record(fault Fault) (weight uint32) {
	if fault.Site.Kind == Quiet {
		return 0
	}
	if fault.Group = c.given.GroupInWhole(fault.Group); fault.Site.Kind == DataRace {
		if fault.seenFromWrite(c.launch); !c.launch.Strict && isSYCLsOwn(fault.Site) {
			return 0
		}
	}
	return c.record(&fault, nil, nil)
}

// RecordPanic notes a fault that ordinary Go code met, with the value of its panic.
func (c *Collector) RecordPanic(fault Fault, value any) { c.record(&fault, nil, value) }

// Repeat counts further faults at a site, none of them earlier than one that is recorded.
func (c *Collector) Repeat(site *ir.Site, count uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.summaryOf(site); t.first.Site != nil {
		t.add(site, count)
	}
}

// Divergence sums up a group that did not meet at one barrier.
type Divergence struct {
	Item      uint64   // the lowest work-item that waits
	Site      *ir.Site // where it waits
	Arrived   int      // how many wait there
	Other     uint64   // the lowest work-item that does not
	OtherSite *ir.Site // where that waits, or nil if it has returned
}

// RecordDivergence notes that a group did not meet at one barrier, and returns a weight as Record does.
// parked has the barrier at which each work-item waits, or nil if it has returned; not all are the same.
func (c *Collector) RecordDivergence(group, interval uint64, parked []*ir.Site) (weight uint32) {
	item := slices.IndexFunc(parked, func(site *ir.Site) bool { return site != nil })
	other := slices.IndexFunc(parked, func(site *ir.Site) bool { return site != parked[item] })
	isElsewhere := func(site *ir.Site) bool { return site != nil && site != parked[item] }
	if waiting := slices.IndexFunc(parked, isElsewhere); waiting >= 0 && c.kernel.CUDA {
		other = waiting
	}
	d := Divergence{Item: uint64(item), Site: parked[item], Other: uint64(other), OtherSite: parked[other]}
	for _, site := range parked {
		if site == d.Site {
			d.Arrived++
		}
	}
	return c.RecordSummedDivergence(group, interval, d)
}

// RecordSummedDivergence is RecordDivergence for a device that has summed the group up itself.
func (c *Collector) RecordSummedDivergence(group, interval uint64, d Divergence) (weight uint32) {
	if c.kernel.CUDA && d.OtherSite == nil {
		return 0
	}
	group = c.given.GroupInWhole(group)
	return c.record(&Fault{Site: d.Site, Group: group, Interval: interval, Item: d.Item}, &d, nil)
}

// Silences reports whether faults at a site would not be counted.
func (c *Collector) Silences(site *ir.Site) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return site.Kind == Quiet || c.allowances.Allows(site.Pos, c.kindAt(site))
}

// RecordTimeout notes where a work-item was when time ran out. Of several, the lowest that was in a loop counts.
func (c *Collector) RecordTimeout(pos source.Pos, group, item uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := &summary{place: place{Timeout, pos}, first: Fault{Group: c.given.GroupInWhole(group), Item: item}, count: 1}
	switch old := c.timeout; {
	case old == nil, pos.IsKnown() && !old.pos.IsKnown():
		c.timeout = t
	case pos.IsKnown() == old.pos.IsKnown() && t.first.Compare(&old.first) < 0:
		c.timeout = t
	}
}

// Findings words what was recorded, causes before what may have followed from them.
func (c *Collector) Findings() []Finding {
	c.mu.Lock()
	defer c.mu.Unlock()
	var summaries []*summary
	for _, t := range c.byPlace {
		if t.count > 0 && t.first.Site.Kind == RawAccess {
			t.kind = c.kindThrough(t.first.root())
		}
		if t.count > 0 && !c.allowances.Allows(t.pos, t.kind) {
			summaries = append(summaries, t)
		}
	}
	order(summaries)
	if c.timeout != nil {
		summaries = append(summaries, c.timeout)
	}
	findings := lists.Map(summaries, c.word)
	if c.launch.Strict {
		return Merge(nil, findings) // One operation's NaNs may reach several stores.
	}
	return findings
}

func (c *Collector) summaryOf(site *ir.Site) *summary {
	if c.bySite[site] == nil {
		p := place{c.kindAt(site), site.Pos.Plain()}
		if c.byPlace[p] == nil {
			c.byPlace[p] = &summary{place: p, allowed: c.allowances.Allows(p.pos, p.kind)}
		}
		c.bySite[site] = c.byPlace[p]
	}
	return c.bySite[site]
}

// KindOf is the kind of finding for a site, in any launch that has all its arguments.
func KindOf(site *ir.Site) string {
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
	return site.Kind
}

// kindAt is the kind of finding for a site. To a device, an access through an argument that has no memory is just an
// overrun.
func (c *Collector) kindAt(site *ir.Site) string {
	if object := site.Object; site.Kind == OutOfBounds && object != nil && object.IsParam &&
		c.kernel.Params[object.Param].Kind == ir.ParamBuffer && c.launch.Args[object.Param].Bytes == nil {
		return c.kindThrough(c.launch.Args[object.Param].Address)
	}
	return KindOf(site)
}

// record counts a fault, and keeps it if it is the first at its place so far.
func (c *Collector) record(fault *Fault, d *Divergence, value any) (weight uint32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.summaryOf(fault.Site)
	if t.allowed {
		return 0
	}
	c.total++
	if t.count == 0 || cmp.Or(fault.vagueness()-t.first.vagueness(), fault.Compare(&t.first)) < 0 {
		t.first, t.arrival, t.divergence, t.value = *fault, c.total, d, value
	}
	t.add(fault.Site, 1)
	return fault.Site.Weight
}

func (t *summary) add(site *ir.Site, count uint64) {
	t.count += count
	if site.Write {
		t.writes += count
	}
}
