package queue

import (
	"context"
	"time"
)

// State is how far an event has come. It only ever rises.
type State uint8

// The states.
const (
	Queued State = iota // waiting for other events
	Ready
	Running
	Ended // it has succeeded or failed
)

// Event follows a command, or stands for something that happens outside the queues.
type Event struct {
	scheduler *Scheduler
	queue     *Queue // nil for a user event
	number    uint64 // within the queue, from 1
	always    bool   // as in Command

	// The rest is guarded by the scheduler's lock.
	state        State
	err          error
	cause        error    // err, or for a skipped command the error with which the chain of failures began
	failure      *failure // nil unless the command failed in a way that its queue must report
	times        [Ended + 1]time.Duration
	run          func() error
	keeps        []*Lifetime
	isLoan       bool     // it is a call of Lend whose function has started
	awaited      int      // how many of the events that it follows have not ended
	dependencies []*Event // those events, and some that have ended since
	dependents   []dependent
	listeners    []listener
	ended        chan struct{} // made for the first goroutine that has to sleep

	listed         bool
	listedAt       int64 // in the scheduler's ticks
	previous, next *Event
}

type dependent struct {
	*Event
	named bool // the dependency is in Command.After
}

type listener struct {
	state State
	call  func(error)
}

// NewUserEvent returns an event that ends when End is called.
func (s *Scheduler) NewUserEvent() *Event { return &Event{scheduler: s, state: Ready} }

// End ends a user event, as a failure unless err is nil. It reports false if e is a command's, or has ended already.
func (e *Event) End(err error) bool {
	s := e.scheduler
	s.mu.Lock()
	open := e.queue == nil && e.state != Ended
	if open {
		e.err, e.cause = err, err
		s.end(e)
		s.flush()
	}
	s.mu.Unlock()
	s.settle()
	return open
}

// Poll returns the event's state and, once it has ended, its error. Asking hurries a command that is still waiting.
func (e *Event) Poll() (State, error) {
	s := e.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.state != Ended {
		s.flush()
		return e.state, nil
	}
	return Ended, e.err
}

// Wait returns the event's error once it has ended. Meanwhile the calling goroutine runs the commands that it needs.
// Returning a command's failure reports it, as Queue.Finish does. It returns ErrDeadlock if the event never could end.
func (e *Event) Wait() error {
	s := e.scheduler
	s.mu.Lock()
	ctx, waiter := s.startWaiting(context.Background(), []*Event{e})
	s.await(ctx, e)
	err := s.stopWaiting(ctx, waiter)
	if e.state == Ended {
		e.queue.report(e.failure)
		err = e.err
	}
	s.mu.Unlock()
	s.settle()
	return err
}

// Cause is the error of an event that has ended or, if its command was skipped, that of the one which failed first.
func (e *Event) Cause() error { return e.cause }

// Notify has call called, on another goroutine, once the event has reached or passed a state. Its argument is the
// event's error, if the event failed before it reached that state or as it did.
func (e *Event) Notify(state State, call func(error)) {
	s := e.scheduler
	s.mu.Lock()
	e.listeners = append(e.listeners, listener{state, call})
	e.tellListeners()
	due := e.state >= state
	s.mu.Unlock()
	if due {
		s.settle()
	}
}

// Time is when a command of a timed queue reached a state, on a steady clock that all events share.
func (e *Event) Time(state State) time.Duration {
	e.scheduler.mu.Lock()
	defer e.scheduler.mu.Unlock()
	return e.times[state]
}

var clockStart = time.Now()

// Now reads the clock of Event.Time.
func Now() time.Duration { return time.Since(clockStart) }

func (e *Event) advance(state State) {
	e.state = state
	if e.queue != nil && e.queue.options.Timed {
		e.times[state] = Now()
	}
	e.tellListeners()
}

func (e *Event) tellListeners() {
	if len(e.listeners) == 0 {
		return
	}
	var err error
	if e.state == Ended {
		err = e.err
	}
	later := e.listeners[:0]
	for _, l := range e.listeners {
		if l.state <= e.state {
			e.scheduler.notifier.post(func() { l.call(err) }, e.scheduler.IsPooled)
		} else {
			later = append(later, l)
		}
	}
	clear(e.listeners[len(later):])
	e.listeners = later
}

// follow makes e wait for dependency.
func (e *Event) follow(dependency *Event, named bool) {
	if dependency.state == Ended {
		e.inherit(dependency, named)
		return
	}
	e.awaited++
	e.dependencies = append(e.dependencies, dependency)
	dependency.dependents = append(dependency.dependents, dependent{e, named})
}

// openDependency returns an event that e still waits for, or nil.
func (e *Event) openDependency() *Event {
	for len(e.dependencies) > 0 {
		if e.dependencies[0].state != Ended {
			return e.dependencies[0]
		}
		e.dependencies = e.dependencies[1:]
	}
	return nil
}
