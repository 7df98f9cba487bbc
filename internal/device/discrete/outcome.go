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
	faults     *check.Collector
	overflowed bool // with faults
	cutShort   bool // some work was left undone
	blamed     check.Overtime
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
		block[d] *= uint64(r.block[d])
	}
	group, item := r.launch.NumbersOf(block)
	r.cutShort, r.blamed.Group, r.blamed.Item = true, group, item
}

// header returns the log's header, or nil if nothing is logged.
func (r *run) header() ([]byte, error) {
	if signal := r.Signal(); r.Log.Bytes == 0 || signal.Live && signal.Words[simt.SignalLogged].Load() == 0 {
		return nil, nil
	}
	header := make([]byte, simt.LogHeaderBytes)
	if err := r.log.Download(header, 0); err != nil || slices.Max(header) == 0 {
		return nil, err
	}
	return header, nil
}

func (r *run) readLog() error {
	header, err := r.header()
	if header == nil {
		return err
	}
	read := func(region *simt.Region, visit func(record simt.Record, group, item uint64)) (overflowed bool) {
		count, overflowed := region.Count(header)
		bytes := make([]byte, 8*region.Words*count)
		if len(bytes) > 0 && err == nil {
			err = r.log.Download(bytes, region.Start)
		}
		for record := range r.Log.Records(region, bytes) {
			group, item := r.numbersOf(record.Position)
			visit(record, group, item)
		}
		return overflowed
	}
	r.overflowed = read(&r.Log.Faults, r.noteFault)
	read(&r.Log.Stops, func(record simt.Record, group, item uint64) {
		r.cutShort = true
		r.blamed.Note(record.Pos, record.Depth, group, item)
	})
	var calls []printCall
	overflowed := read(&r.Log.Prints, func(record simt.Record, group, item uint64) {
		record.Values = slices.Clone(record.Values)
		calls = append(calls, printCall{record, group, item})
	})
	if err != nil {
		return err
	}
	r.print(calls, overflowed)
	r.Signal().Words[simt.SignalLogged].Store(0)
	return r.clearLog()
}

func (r *run) noteFault(record simt.Record, group, item uint64) {
	if record.Site != nil {
		fault := check.Fault{Site: record.Site, Group: group, Interval: record.Interval, Item: item}
		for i, bits := range record.Values {
			fault.Details[i] = ir.Signed(record.Types[i], bits)
		}
		r.collector().Record(fault)
	} else if d, ok := r.Log.Divergence(record.Values); ok {
		r.collector().RecordSummedDivergence(group, record.Interval, d)
	}
}

type printCall struct {
	simt.Record
	group, item uint64
}

// print puts the calls in the order in which the interpreter would make them on one thread.
func (r *run) print(calls []printCall, overflowed bool) {
	slices.SortStableFunc(calls, func(a, b printCall) int {
		return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.Interval, b.Interval), cmp.Compare(a.item, b.item))
	})
	printer := launch.NewPrinter(&r.launch)
	for _, call := range calls {
		if call.Format != nil {
			printer.Print(call.Format, call.Types, call.Values)
		}
	}
	if overflowed {
		printer.Print(&ir.Format{Text: fmt.Sprintf("\n[this launch has room for %d calls of printf; the rest are dropped]\n", len(calls))}, nil, nil)
	}
}

func (r *run) conclude() (findings []check.Finding, err error) {
	switch {
	case r.overflowed:
		err = check.ErrTooManyFaults
	case r.cutShort && errors.Is(r.ctx.Err(), context.Canceled):
		err = r.ctx.Err()
	case r.cutShort:
		r.collector().RecordTimeout(r.blamed.Pos, r.blamed.Group, r.blamed.Item)
	}
	if r.faults == nil {
		return nil, err
	}
	findings = r.faults.Findings()
	for i := range findings {
		if f := &findings[i]; f.Kind == check.Timeout && r.allowed > 0 {
			f.Notes = append(f.Notes, fmt.Sprintf("on the %s device a time limit is also a budget of loop rounds: here, %d million for each work-item",
				r.Name, max(r.budget*simt.RoundsPerPoll/1_000_000, 1)))
		}
	}
	return findings, cmp.Or(err, r.faults.Err())
}
