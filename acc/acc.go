// Package acc keeps ordinary Go data on a GPU between launches, as OpenACC's data directives do. It serves kernels
// that are written by hand; loops with //acc: comments have the same regions, on the default device.
//
// None of this is needed for the right result. [kiln.Queue.Run] sends a GPU whatever a kernel's slices and pointers
// lead to, and brings back what it may have written. A region saves doing that at each launch:
//
//	region, err := acc.Begin(q, acc.Copy(grid), acc.Create(next))
//	if err != nil {
//		return err
//	}
//	defer region.End()
//	for range 1000 {
//		if err := q.Run(ctx, inside, Sweep{From: grid, To: next}); err != nil {
//			return err
//		}
//		grid, next = next, grid
//	}
//	return region.End()
//
// # Data
//
// A clause takes slices and pointers. Each stands for all that it leads to through further slices and pointers, which
// may share, overlap and form cycles. A part of a slice is a slice: acc.Copy(a[10:20]). Maps, channels, functions and
// interface values are passed over. So are strings, which go with each launch that reads them.
//
// While data is present, launches use the device's copy of its numbers and the host uses its own, until an update or
// the end of the region. Slices and pointers within it always are as the host has them, so they may be swapped.
//
// Each byte has OpenACC's two counters: one of the regions that are open, and one of the calls of [Enter] that no
// [Exit] has matched. It is copied in only when both were zero, and back only when both become zero. Presence belongs
// to a device, and holds for all its queues and all goroutines. Present data is not garbage-collected.
//
// The CPU shares the host's memory, so there clauses do nothing. KILN_LOG=acc prints a line for each transfer.
package acc

import (
	"fmt"
	"path"
	"runtime"
	"slices"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/acc/internal/execute"
)

// Clause says what happens to some data when it becomes present, and when it ceases to be.
type Clause struct {
	name   string
	motion execute.Motion
	data   []any
}

// Copy is for [Begin]. It is both [CopyIn] and [CopyOut].
func Copy(data ...any) Clause { return Clause{"Copy", execute.Copy, data} }

// CopyIn is for [Begin] and [Enter]. It copies data to the device, and not back.
func CopyIn(data ...any) Clause { return Clause{"CopyIn", execute.CopyIn, data} }

// CopyOut is for [Begin] and [Exit]. Data starts as with [Create], and what a kernel may have written comes back.
func CopyOut(data ...any) Clause { return Clause{"CopyOut", execute.CopyOut, data} }

// Create is for [Begin] and [Enter]. It makes room for data, which does not come back. The room starts as the data
// is on the host, which costs no transfer where that is all zeros.
func Create(data ...any) Clause { return Clause{"Create", execute.Create, data} }

// Present is for [Begin], which then fails unless all of data is present already.
func Present(data ...any) Clause { return Clause{"Present", execute.Present, data} }

// Delete is for [Exit]. Data does not come back.
func Delete(data ...any) Clause { return Clause{"Delete", execute.Delete, data} }

// Finalize is for [Exit], which then matches all the calls of [Enter] for its data at once.
func Finalize() Clause { return Clause{name: "Finalize"} }

// Region is a span of a program in which some data is present.
type Region struct{ inner *execute.Region }

// Begin makes data present on a queue's device, in one transfer, until the region's End.
func Begin(q *kiln.Queue, clauses ...Clause) (*Region, error) {
	inner, err := newDirective("Begin", q, clauses, "Copy", "CopyIn", "CopyOut", "Create", "Present").Begin()
	if err != nil {
		return nil, err
	}
	return &Region{inner}, nil
}

// End leaves the memory that [Begin] was given, whatever the variables refer to by now. Later calls do nothing, so
// it may be both deferred and called for its error.
func (r *Region) End() error {
	if r == nil || r.inner == nil {
		return nil
	}
	return r.inner.End()
}

// Enter makes data present on a queue's device until a matching [Exit], which may be in another function.
func Enter(q *kiln.Queue, clauses ...Clause) error {
	return newDirective("Enter", q, clauses, "CopyIn", "Create").Enter()
}

// Exit matches a call of [Enter]. It passes over data that is absent.
func Exit(q *kiln.Queue, clauses ...Clause) error {
	finalize := slices.ContainsFunc(clauses, func(c Clause) bool { return c.name == "Finalize" })
	return newDirective("Exit", q, clauses, "CopyOut", "Delete", "Finalize").Exit(finalize)
}

// UpdateSelf copies data from a queue's device to the host. Data that is absent needs no update, and gets none.
func UpdateSelf(q *kiln.Queue, data ...any) error {
	return newDirective("UpdateSelf", q, []Clause{{"UpdateSelf", execute.Self, data}}, "UpdateSelf").Update()
}

// UpdateDevice is like [UpdateSelf], but copies from the host to the device.
func UpdateDevice(q *kiln.Queue, data ...any) error {
	return newDirective("UpdateDevice", q, []Clause{{"UpdateDevice", execute.Device, data}}, "UpdateDevice").Update()
}

// newDirective must be called by the function that the user called.
func newDirective(function string, q *kiln.Queue, clauses []Clause, allowed ...string) execute.Directive {
	_, file, line, _ := runtime.Caller(2)
	d := execute.Directive{Target: execute.On(q), Place: fmt.Sprintf("%s:%d", path.Base(file), line)}
	for _, c := range clauses {
		if !slices.Contains(allowed, c.name) {
			wrong := fmt.Errorf("acc: %s: %s takes the clauses %v, and not %q", d.Place, function, allowed, c.name)
			return execute.Directive{Target: execute.Unusable(wrong)}
		}
		for i, value := range c.data {
			name := fmt.Sprintf("argument %d of %s", i+1, c.name)
			d.Clauses = append(d.Clauses, execute.Clause{Motion: c.motion, Name: name, Value: value})
		}
	}
	return d
}
