package queue

// Dependencies that follow from data: each use of a resource comes after its last writer, and a writer also after the
// readers since. They give only an order, so no failure spreads along them from one queue to another.

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"slices"
)

// ErrDeadlock is the error of a wait that could never end, because the caller's own Lend is in its way.
var ErrDeadlock = errors.New(
	"kiln: this waits for work that needs a buffer which the caller is holding: return from Buffer.Host first")

// Resource orders the work that uses something. All that work must be of one Scheduler, whose lock guards it.
type Resource struct {
	writer  *Event
	readers []*Event // since the writer
}

// Use is what some work does with a resource.
type Use struct {
	*Resource
	Writes bool
}

func hasEnded(e *Event) bool { return e == nil || e.state == Ended }

// dependenciesOf returns the open events that work with these uses must follow.
func dependenciesOf(uses []Use) (events []*Event) {
	for _, u := range uses {
		if !hasEnded(u.writer) {
			events = append(events, u.writer)
		}
		if u.Writes {
			events = append(events, u.readers...)
		}
	}
	return slices.DeleteFunc(events, hasEnded)
}

// enter puts e after the earlier uses of its resources, and before the later ones.
func (e *Event) enter(uses []Use) {
	for _, earlier := range dependenciesOf(uses) {
		e.follow(earlier, false)
	}
	for _, u := range uses {
		if u.Writes {
			u.writer, u.readers = e, nil
			continue
		}
		if len(u.readers) == cap(u.readers) {
			u.readers = slices.DeleteFunc(u.readers, hasEnded)
			u.readers = slices.Grow(u.readers, len(u.readers))
		}
		u.readers = append(u.readers, e)
	}
}

// Do calls run on the caller's goroutine, in its place among the uses of some resources. If ctx ends before then, it
// returns ctx's error instead.
func (s *Scheduler) Do(ctx context.Context, uses []Use, run func()) error {
	return s.do(ctx, uses, false, run)
}

// Lend is Do for a function that may itself wait for work of the scheduler.
func (s *Scheduler) Lend(ctx context.Context, uses []Use, run func()) error {
	return s.do(ctx, uses, true, func() { borrow(run) })
}

func (s *Scheduler) do(ctx context.Context, uses []Use, isLoan bool, run func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	dependencies := dependenciesOf(uses)
	ctx, stopWaiting := s.startWaiting(ctx, dependencies)
	if ctx.Err() != nil {
		return stopWaiting()
	}
	e := &Event{scheduler: s, awaited: 1} // it also waits for the caller
	e.enter(uses)
	defer s.release(e)
	for _, earlier := range dependencies {
		s.await(ctx, earlier)
	}
	if err := stopWaiting(); err != nil {
		return err
	}
	if isLoan {
		e.isLoan = true
		s.loans++
	}
	s.mu.Unlock()
	defer s.mu.Lock()
	run()
	return nil
}

// release ends the caller's part in an event of do. Later work counts on it to outlast its own dependencies, which a
// wait that was cut short has left open.
func (s *Scheduler) release(e *Event) {
	if e.awaited--; e.awaited == 0 {
		s.end(e)
		s.flush()
	}
	if e.isLoan {
		s.loans--
		s.breakDeadlock()
	}
}

// borrower is a goroutine that waits while it is inside Lend.
type borrower struct {
	awaits []*Event
	loans  int
	cancel context.CancelCauseFunc
}

// startWaiting returns the context in which to wait for some events. Its end is also how a deadlock is broken. stop
// returns the reason why it has ended, if it has.
func (s *Scheduler) startWaiting(ctx context.Context, events []*Event) (waiting context.Context, stop func() error) {
	loans := 0
	if s.loans > 0 && len(events) > 0 {
		loans = callersLoans()
	}
	if loans == 0 {
		return ctx, ctx.Err
	}
	waiting, cancel := context.WithCancelCause(ctx)
	b := &borrower{slices.Clone(events), loans, cancel}
	s.borrowers = append(s.borrowers, b)
	s.breakDeadlock()
	return waiting, func() error {
		defer b.cancel(nil)
		s.borrowers = slices.DeleteFunc(s.borrowers, func(other *borrower) bool { return other == b })
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return context.Cause(waiting)
	}
}

// breakDeadlock fails the latest wait if every loan is to a goroutine that waits for a loan to end. Counting them
// spares us knowing which goroutine has which loan.
func (s *Scheduler) breakDeadlock() {
	stuck, latest := 0, 0
	for i, b := range s.borrowers {
		if needsLoan(b.awaits) {
			stuck, latest = stuck+b.loans, i
		}
	}
	if stuck > 0 && stuck == s.loans {
		s.borrowers[latest].cancel(ErrDeadlock)
		s.borrowers = slices.Delete(s.borrowers, latest, latest+1)
	}
}

// needsLoan reports whether any of events cannot end before a loan does.
func needsLoan(events []*Event) bool {
	seen := map[*Event]bool{}
	for work := slices.Clone(events); len(work) > 0; work = work[1:] {
		if e := work[0]; e.isLoan && !hasEnded(e) {
			return true
		} else if !seen[e] {
			seen[e], work = true, append(work, e.dependencies...)
		}
	}
	return false
}

// borrow leaves a frame on the stack for callersLoans.
//
//go:noinline
func borrow(run func()) { run() }

// callersLoans counts the calls of Lend that the calling goroutine is inside.
func callersLoans() (count int) {
	var frames [64]uintptr
	for skip, n := 0, len(frames); n == len(frames); skip += n {
		n = runtime.Callers(skip, frames[:])
		for _, pc := range frames[:n] {
			if runtime.FuncForPC(pc-1).Entry() == reflect.ValueOf(borrow).Pointer() {
				count++
			}
		}
	}
	return count
}
