// Package execute is what data regions and outlined loops do when they run. All of it may be used from many goroutines.
package execute

import (
	"fmt"
	"reflect"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/runtime/deepcopy"
)

// Motion is what a clause does with its data.
type Motion uint8

// The motions, named as in OpenACC.
const (
	Copy Motion = iota
	CopyIn
	CopyOut
	Create
	Present
	Delete
	Self
	Device
	// Written is Self for only what kernels have written. A directive's own needs should not undo the host's writes.
	Written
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
}

// On returns the target of a queue's launches.
func On(q *kiln.Queue) (*Target, error) {
	if id := q.Device().ID; id == "cpu" || id == "interp" {
		return &Target{queue: q}, nil
	}
	d, err := registry.Open(q.Device().ID)
	return &Target{q, deepcopy.On(d)}, err
}

func callerAt(place string) deepcopy.Caller {
	return deepcopy.Caller{Place: place, Log: registry.Log(registry.LogAcc)}
}

// apply gathers the data of some clauses, and passes it to do unless the device shares the host's memory.
func (t *Target) apply(place string, clauses []Clause, do func([]deepcopy.Data) error) error {
	var data []deepcopy.Data
	for _, c := range clauses {
		value := reflect.ValueOf(c.Value)
		if kind := value.Kind(); kind != reflect.Slice && kind != reflect.Pointer {
			return errorAt(place, fmt.Errorf("%s is a %T, of which a clause would see only a copy: give a slice or a pointer",
				c.Name, c.Value))
		}
		if t.space != nil {
			d := deepcopy.Data{Name: c.Name, Required: c.Motion == Present}
			d.In = c.Motion == Copy || c.Motion == CopyIn || c.Motion == Device
			d.Out = c.Motion == Copy || c.Motion == CopyOut || c.Motion == Self || c.Motion == Written
			d.Gather(value)
			data = append(data, d)
		}
	}
	if data == nil {
		return nil
	}
	return errorAt(place, do(data))
}

func errorAt(place string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("acc: %s: %w", place, err)
}

// Region is a data region that has begun.
type Region struct {
	space *deepcopy.Space
	place string
	data  []deepcopy.Data // nil if there is nothing to do at its end
}

// Begin starts a region. place is where it is in the source, for the log and for errors.
func (t *Target) Begin(place string, clauses []Clause) (*Region, error) {
	r := &Region{space: t.space, place: place}
	err := t.apply(place, clauses, func(data []deepcopy.Data) error {
		r.data = data
		return t.space.Enter(callerAt(place), deepcopy.Structured, data)
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// End leaves the memory that Begin entered, whatever the variables refer to by now. Later calls do nothing.
func (r *Region) End() error {
	data := r.data
	r.data = nil
	if data == nil {
		return nil
	}
	return errorAt(r.place, r.space.Exit(callerAt(r.place), deepcopy.Structured, false, data))
}

// Flush brings back what End would, and leaves the region open.
func (r *Region) Flush() error {
	if r.data == nil {
		return nil
	}
	return errorAt(r.place, r.space.Preview(callerAt(r.place), r.data))
}

// Enter is OpenACC's enter data.
func (t *Target) Enter(place string, clauses []Clause) error {
	return t.apply(place, clauses,
		func(data []deepcopy.Data) error { return t.space.Enter(callerAt(place), deepcopy.Dynamic, data) })
}

// Exit is OpenACC's exit data. It passes over what is absent.
func (t *Target) Exit(place string, finalize bool, clauses []Clause) error {
	return t.apply(place, clauses, func(data []deepcopy.Data) error {
		return t.space.Exit(callerAt(place), deepcopy.Dynamic, finalize, data)
	})
}

// Update is OpenACC's update. It passes over what is absent, which every launch copies anyway. Written does not mix
// with the other motions.
func (t *Target) Update(place string, clauses []Clause) error {
	return t.apply(place, clauses, func(data []deepcopy.Data) error {
		if clauses[0].Motion == Written {
			return t.space.Refresh(callerAt(place), data)
		}
		return t.space.Update(callerAt(place), data)
	})
}
