// Package outlined is what the code that "kiln go" generates calls. It is not for other code: hand-written kernels
// have package acc.
//
// Directives have no results, so whatever goes wrong in one is a panic, with an error as its value.
package outlined

import (
	"fmt"
	"reflect"

	"github.com/kiln/kiln/acc/internal/execute"
)

// Value is any value. Generated code cannot count on the predeclared names.
type Value = any

// Int converts any integer.
func Int[T integer](n T) int { return int(n) }

// Directive is one execution of a directive, with its clauses evaluated.
type Directive struct {
	place                       string
	data                        []execute.Clause
	queue                       int
	after                       []int
	isAsync, afterAll, finalize bool
	isExit, movesNothing        bool
}

// At starts the directive at "FILE:LINE".
func At(place string) Directive {
	return Directive{place: place, movesNothing: execute.Default().SharesMemory()}
}

// Async adds that clause.
func (d Directive) Async(queue int) Directive {
	d.isAsync, d.queue = true, queue
	return d
}

// After adds a "wait" clause. With no queues, it waits for all.
func (d Directive) After(queues ...int) Directive {
	if d.after, d.afterAll = append(d.after, queues...), d.afterAll || len(queues) == 0; d.afterAll {
		d.after = nil
	}
	return d
}

// Finalize adds that clause.
func (d Directive) Finalize() Directive {
	d.finalize = true
	return d
}

// Move adds a slice or a pointer to a data clause. Within it come the bounds of a range of each of its elements, then
// those of each of theirs, and so on. An upper bound of -1 is the length.
func Move[T any](d Directive, clause, name string, value T, within ...int) Directive {
	if !d.movesNothing || len(within) > 0 {
		d.move(execute.Clause{Motion: execute.Motion(clause), Name: name}, reflect.ValueOf(value), within)
	}
	return d
}

func (d *Directive) move(c execute.Clause, v reflect.Value, within []int) {
	if v.Kind() == reflect.Slice {
		v = v.Slice3(0, v.Len(), v.Len())
	}
	if len(within) == 0 {
		c.Value = v.Interface()
		d.data = append(d.data, c)
		return
	}
	for i := range v.Len() {
		row, low, high := v.Index(i), within[0], within[1]
		if high == -1 {
			high = row.Len()
		}
		if low < 0 || low > high || high > row.Cap() {
			raise(fmt.Errorf("%s: %s: the range [%d:%d] does not fit a row of length %d", d.place, c.Name, low, high, row.Len()))
		}
		d.move(c, row.Slice(low, high), within[2:])
	}
}

// failure is a runtime.Error, as the panics of the serial loop are.
type failure struct{ error }

func (failure) RuntimeError()   {}
func (f failure) Unwrap() error { return f.error }

func raise(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// perform queues work, or does it after all that is queued.
func (d Directive) perform(work func() error) {
	if d.wait(); d.isAsync {
		execute.Async(d.queue, d.after, d.isExit, work)
	} else {
		raise(work())
	}
}

// wait does the waiting that falls to the host.
func (d *Directive) wait() {
	if d.afterAll || !d.isAsync && d.after != nil {
		raise(execute.Wait(d.after...))
	}
	if !d.isAsync {
		raise(execute.Drain())
	}
}

// Enter is "enter data".
func (d Directive) Enter() { d.perform(d.onDevice().Enter) }

func (d Directive) onDevice() execute.Directive { return execute.At(d.place, d.data...) }

// Exit is "exit data".
func (d Directive) Exit() {
	d.isExit = true
	d.perform(func() error { return d.onDevice().Exit(d.finalize) })
}

// Update is "update".
func (d Directive) Update() { d.perform(d.onDevice().Update) }

// Await is "wait".
func (d Directive) Await() {
	if !d.isAsync {
		raise(execute.Wait(d.after...))
		return
	}
	d.perform(func() error { return nil })
}

// Region is the state of a "data" directive in one call of its function. Its zero value is closed.
type Region struct {
	open       *execute.Region
	isDeferred bool
}

// nothing is a region with no data.
var nothing execute.Region

// Begin opens the region. It returns true the first time, when the caller must defer End.
func (r *Region) Begin(d Directive) (isFirst bool) {
	raise(execute.Drain())
	open, err := &nothing, error(nil)
	if !d.movesNothing {
		open, err = d.onDevice().Begin()
		raise(err)
	}
	r.open, r.isDeferred, isFirst = open, true, !r.isDeferred
	return isFirst
}

// End closes the region, if it is open.
func (r *Region) End() {
	if open := r.open; open != nil {
		r.open = nil
		queued, err := execute.Drain(), open.End()
		raise(queued)
		raise(err)
	}
}

// Flush brings back what End would, and leaves the region open.
func (r *Region) Flush() {
	if r.open != nil {
		raise(execute.Drain())
		raise(r.open.Flush())
	}
}
