package queue

// Dependencies that follow from data: each use of a resource comes after its last writer, and a writer also after the
// readers since. They give only an order, so no failure spreads along them from one queue to another.

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"runtime"
	"slices"
)

// ErrDeadlock is the error of a wait that could never end, because the caller's own Lend is in its way.
var ErrDeadlock = errors.New(
	"kiln: this waits for work that needs a buffer which the caller is holding: return from Buffer.Host first")

// maxSpare is how many calls of Do at once need no new event.
const maxSpare = 256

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
		for i := 0; u.Writes && i < len(u.readers); i++ {
			if !hasEnded(u.readers[i]) {
				events = append(events, u.readers[i])
			}
		}
	}
	return events
}

// enter puts e after the earlier uses of its resources, and before the later ones.
func (e *Event) enter(uses []Use) {
	for _, earlier := range dependenciesOf(uses) {
		e.follow(earlier, false)
	}
	for _, u := range uses {
		if u.Writes {
			clear(u.readers)
			u.writer, u.readers = e, u.readers[:0]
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
	ctx, waiter := s.startWaiting(ctx, dependencies)
	if ctx.Err() != nil {
		return s.stopWaiting(ctx, waiter)
	}
	e := s.newTurn()
	e.enter(uses)
	defer s.release(e, uses)
	for _, earlier := range dependencies {
		s.await(ctx, earlier)
	}
	if err := s.stopWaiting(ctx, waiter); err != nil {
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

// newTurn returns an event that waits for the caller of do.
func (s *Scheduler) newTurn() *Event {
	last := len(s.spare) - 1
	if last < 0 {
		return &Event{scheduler: s, awaited: 1}
	}
	e := s.spare[last]
	s.spare[last], s.spare = nil, s.spare[:last]
	e.state, e.awaited = Queued, 1
	return e
}

// release ends the caller's part in an event of do. Later work counts on it to outlast its own dependencies, which a
// wait that was cut short has left open.
func (s *Scheduler) release(e *Event, uses []Use) {
	isAlone := e.dependents == nil && !e.isLoan
	if e.awaited--; e.awaited == 0 {
		s.end(e)
		s.flush()
	}
	if e.isLoan {
		s.loans--
		s.breakDeadlock()
	}
	if isAlone && hasEnded(e) && len(s.spare) < maxSpare {
		for _, u := range uses {
			if u.writer == e {
				u.writer = nil
			}
			u.readers = slices.DeleteFunc(u.readers, hasEnded)
		}
		s.spare = append(s.spare, e)
	}
}

// borrower is a goroutine that waits while it is inside Lend.
type borrower struct {
	awaits []*Event
	loans  int
	caller context.Context
	cancel context.CancelCauseFunc
}

// startWaiting returns the context in which to wait for some events. Its end is also how a deadlock is broken. The
// borrower is nil unless the caller is one.
func (s *Scheduler) startWaiting(ctx context.Context, events []*Event) (context.Context, *borrower) {
	loans := 0
	if s.loans > 0 && len(events) > 0 {
		loans = callersLoans()
	}
	if loans == 0 {
		return ctx, nil
	}
	waiting, cancel := context.WithCancelCause(ctx)
	b := &borrower{slices.Clone(events), loans, ctx, cancel}
	s.borrowers = append(s.borrowers, b)
	s.breakDeadlock()
	return waiting, b
}

// stopWaiting takes what startWaiting returned, and gives the reason why the context has ended, if it has.
func (s *Scheduler) stopWaiting(waiting context.Context, b *borrower) error {
	if b == nil {
		return waiting.Err()
	}
	defer b.cancel(nil)
	s.borrowers = slices.DeleteFunc(s.borrowers, func(other *borrower) bool { return other == b })
	return cmp.Or(b.caller.Err(), context.Cause(waiting))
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
