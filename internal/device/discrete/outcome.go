package discrete

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/simt"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

// outcome is what the host has learnt of a launch.
type outcome struct {
	faults   *check.Collector
	printer  *launch.Printer
	stopped  bool  // by a thread, or because of failure
	failure  error // that leaves the findings and the device good
	cutShort bool  // some work was left undone
	blamed   check.Overtime
}

func (r *run) collector() *check.Collector {
	if r.faults == nil {
		r.faults = check.NewCollector(r.kernel, &r.launch)
	}
	return r.faults
}

// numbersOf gives the linear numbers of a work-item's group, and of the work-item within it.
func (r *run) numbersOf(position uint64) (group, item uint64) {
	size := r.launch.Global
	return r.launch.NumbersOf([3]uint64{position % size[0], position / size[0] % size[1], position / size[0] / size[1]})
}

func (r *run) skipFrom(block [3]uint64) {
	for d := range block {
		block[d] *= uint64(r.Tile[d])
	}
	group, item := r.launch.NumbersOf(block)
	if !r.cutShort {
		r.cutShort, r.blamed.Group, r.blamed.Item = true, group, item
	}
}

// header returns the log's header, or nil if nothing is logged.
func (r *run) header() ([]byte, error) {
	if signal := r.Signal(); !r.Log.IsUsed() || signal.Live && signal.Words[simt.SignalLogged].Load() == 0 {
		return nil, nil
	}
	header := make([]byte, simt.LogHeaderBytes)
	if err := r.log.Download(header, 0); err != nil || slices.Max(header) == 0 {
		return nil, err
	}
	r.zeroBytes = 0
	return header, nil
}

// entry is a record with the linear numbers of its work-item.
type entry struct {
	simt.Record
	group, item uint64
}

// entries reads a region's records from first up to end.
func (r *run) entries(region *simt.Region, first, end int) ([]entry, error) {
	if first >= end {
		return nil, nil
	}
	bytes, entries := make([]byte, region.Bytes(end-first)), make([]entry, 0, end-first)
	if err := r.log.Download(bytes, region.Start+region.Bytes(first)); err != nil {
		return nil, err
	}
	for record := range r.Log.Records(region, bytes) {
		group, item := r.numbersOf(record.Position)
		entries = append(entries, entry{record, group, item})
	}
	return entries, nil
}

// readLog takes in what a grid has logged.
func (r *run) readLog(header []byte, printRoom int) error {
	r.stopped = simt.IsStopped(header)
	if simt.RanAway(header) {
		r.failure = check.ErrTooManyFaults
	}
	stops, err := r.entries(&r.Log.Stops, 0, min(r.Log.Stops.Taken(header), r.Log.Stops.Capacity))
	for _, stop := range stops {
		r.cutShort = true
		r.blamed.Note(stop.Pos, stop.Depth, stop.group, stop.item)
	}
	return errors.Join(err, r.readFaults(header), r.print(min(r.Log.Prints.Taken(header), printRoom)))
}

func (r *run) readFaults(header []byte) error {
	faults, err := r.entries(&r.Log.Faults, 0, min(r.Log.Faults.Taken(header), r.Log.Faults.Capacity))
	if len(faults) == 0 {
		return err
	}
	recorded := map[*ir.Site]uint64{}
	for _, e := range faults {
		if e.Site != nil {
			fault := check.Fault{Site: e.Site, Group: e.group, Interval: e.Interval, Item: e.item}
			for i, bits := range e.Values {
				fault.Details[i] = ir.Signed(e.Types[i], bits)
			}
			r.collector().Record(fault)
			recorded[e.CountedAt()]++
		} else if d, ok := r.Log.Divergence(e.Values); ok {
			r.collector().RecordSummedDivergence(e.group, e.Interval, d)
			recorded[d.Site]++
		}
	}
	table := make([]byte, r.Log.ZeroBytes())
	if err := r.log.Download(table, 0); err != nil {
		return err
	}
	for number, site := range r.Log.Sites {
		r.collector().Repeat(site, r.Log.Count(table, number)-recorded[site])
	}
	return nil
}

// print delivers a grid's calls in the order in which the interpreter would make them on one thread. Those of a log
// that has grown are sorted a part at a time, which keeps each work-item's own order.
func (r *run) print(calls int) error {
	if r.printer == nil && calls > 0 {
		r.printer = launch.NewPrinter(&r.launch)
	}
	for first := 0; first < calls; first += r.printRoom() {
		entries, err := r.entries(&r.Log.Prints, first, min(first+r.printRoom(), calls))
		if err != nil {
			return err
		}
		slices.SortStableFunc(entries, func(a, b entry) int {
			return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.Interval, b.Interval), cmp.Compare(a.item, b.item))
		})
		for _, call := range entries {
			if call.Format != nil && r.printer.Print(call.Format, call.Types, call.Values) != nil {
				break
			}
		}
		if err := r.printer.Flush(); err != nil {
			r.failure, r.stopped = err, true
			break
		}
	}
	return nil
}

func (r *run) conclude() (findings []check.Finding, err error) {
	switch {
	case r.failure != nil:
		err = r.failure
	case r.cutShort && errors.Is(r.ctx.Err(), context.Canceled):
		err = r.ctx.Err()
	case r.cutShort:
		r.collector().RecordTimeout(r.blamed.Pos, r.blamed.Group, r.blamed.Item)
	}
	if r.faults == nil {
		return nil, err
	}
	r.faults.Hear(r.printer)
	findings = r.faults.Findings()
	for i := range findings {
		if f := &findings[i]; f.Kind == check.Timeout && r.allowed > 0 {
			const note = "on the %s device a time limit is also a budget of loop iterations: here, %d million for each work-item"
			f.Notes = append(f.Notes, fmt.Sprintf(note, r.Name, max(r.budget*simt.IterationsPerPoll/1_000_000, 1)))
		}
	}
	return findings, err
}
