// Package execute is what data regions and outlined loops do when they run. All of it may be used from many goroutines.
package execute

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/runtime/deepcopy"
)

// Motion is what a clause does with its data.
type Motion string

// The motions, named as in OpenACC.
const (
	Copy    Motion = "copy"
	CopyIn  Motion = "copyin"
	CopyOut Motion = "copyout"
	Create  Motion = "create"
	Present Motion = "present"
	Delete  Motion = "delete"
	Self    Motion = "self"
	Device  Motion = "device"
	// Written is Self for only what kernels have written. A directive's own needs should not undo the host's writes.
	Written Motion = "written"
)

// Clause is one variable of a data clause.
type Clause struct {
	Motion Motion
	Name   string // for messages
	Value  any    // a slice or a pointer, which stands for all that it reaches
}

// Target is a device that data can be present on.
type Target struct {
	queue *kiln.Queue
	space *deepcopy.Space // nil if the device shares the host's memory, where clauses do nothing
	err   error           // if it cannot be used
}

// On returns the target of a queue's launches. q may be nil.
func On(q *kiln.Queue) Target {
	if q == nil || q.Device().ID == "" {
		return Target{err: errors.New("acc: the queue has no device: make it with kiln.NewQueue")}
	} else if id := q.Device().ID; id == "cpu" || id == "interp" || id == registry.Ordinary {
		return Target{queue: q}
	}
	d, err := registry.Open(q.Device().ID)
	return Target{q, deepcopy.On(d), err}
}

// Unusable returns a target on which everything fails.
func Unusable(err error) Target { return Target{err: err} }

// SharesMemory reports whether the device uses the host's memory. One that cannot be opened does not.
func (t Target) SharesMemory() bool { return t.space == nil && t.err == nil }

// Directive is some data clauses, for a device.
type Directive struct {
	Target
	Place   string // in the source, for the log and for errors
	Clauses []Clause
}

// operation is a method of deepcopy.Space, on some data.
type operation func(deepcopy.Caller, []deepcopy.Data) error

// apply gathers the data of the clauses, and carries out an operation on it.
func (d Directive) apply(do operation) error {
	if d.err != nil {
		return d.err
	}
	var all []deepcopy.Data
	for _, c := range d.Clauses {
		value := reflect.ValueOf(c.Value)
		if kind := value.Kind(); kind != reflect.Slice && kind != reflect.Pointer {
			return fmt.Errorf("acc: %s: %s is a %T, of which a clause would see only a copy: give a slice or a pointer",
				d.Place, c.Name, c.Value)
		}
		if d.space != nil {
			data := deepcopy.Data{Name: c.Name, Required: c.Motion == Present}
			data.In = c.Motion == Copy || c.Motion == CopyIn || c.Motion == Device
			data.Out = c.Motion == Copy || c.Motion == CopyOut || c.Motion == Self || c.Motion == Written
			data.Gather(value)
			all = append(all, data)
		}
	}
	return do.at(d.Place, all)
}

// at does nothing if there is no data.
func (do operation) at(place string, data []deepcopy.Data) error {
	if data == nil {
		return nil
	} else if err := do(deepcopy.Caller{Place: place, Log: registry.Log(registry.LogAcc)}, data); err != nil {
		return fmt.Errorf("acc: %s: %w", place, err)
	}
	return nil
}

// Region is a data region that has begun.
type Region struct {
	space *deepcopy.Space
	place string
	data  []deepcopy.Data // nil if there is nothing to do at its end
}

// Begin starts a region.
func (d Directive) Begin() (*Region, error) {
	r := &Region{space: d.space, place: d.Place}
	err := d.apply(func(caller deepcopy.Caller, data []deepcopy.Data) error {
		r.data = data
		return d.space.Enter(caller, deepcopy.Structured, data)
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// End leaves the memory that Begin entered, whatever the variables refer to by now. Later calls do nothing.
func (r *Region) End() error {
	data := r.data
	if data == nil {
		return nil
	}
	r.data = nil
	return exit(r.space, deepcopy.Structured, false).at(r.place, data)
}

func exit(space *deepcopy.Space, count deepcopy.Count, finalize bool) operation {
	return func(caller deepcopy.Caller, data []deepcopy.Data) error {
		return space.Exit(caller, count, finalize, data)
	}
}

// Flush brings back what End would, and leaves the region open.
func (r *Region) Flush() error { return operation(r.space.Preview).at(r.place, r.data) }

// Enter is OpenACC's enter data.
func (d Directive) Enter() error {
	return d.apply(func(caller deepcopy.Caller, data []deepcopy.Data) error {
		return d.space.Enter(caller, deepcopy.Dynamic, data)
	})
}

// Exit is OpenACC's exit data. It passes over what is absent.
func (d Directive) Exit(finalize bool) error {
	return d.apply(exit(d.space, deepcopy.Dynamic, finalize))
}

// Update is OpenACC's update. It passes over what is absent, which every launch copies anyway. Written does not mix
// with the other motions.
func (d Directive) Update() error {
	if len(d.Clauses) > 0 && d.Clauses[0].Motion == Written {
		return d.apply(d.space.Refresh)
	}
	return d.apply(d.space.Update)
}
