package queue

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/kiln/kiln/internal/launch"
)

const (
	tickLength = time.Millisecond
	// lingerTicks is how long the watcher stays after the last command was listed, so that a run of launches does
	// not pay for starting it each time.
	lingerTicks = 8
)

// ErrBadAddress matches the error of a command that was given memory which is not mapped.
var ErrBadAddress error = launch.BadAddress(0)

// Scheduler runs the commands of a set of queues whose events may wait for each other. The zero value is ready for
// use, and has no goroutines while it is idle.
type Scheduler struct {
	// InListener reports whether its caller is inside a function given to Event.Notify. It may be nil if those
	// functions never call the scheduler.
	InListener func() bool
	// IsPooled lets listeners run on a thread of the pool, which is quicker to reach than a new goroutine, but lies
	// outside any testing/synctest bubble.
	IsPooled bool

	notifier notifier

	mu          sync.Mutex
	first, last *Event // the commands that are ready and that no one has taken, oldest first
	workers     int
	sleepers    int // goroutines that wait for an event which they could do nothing for
	running     int // commands
	loans       int // calls of Lend whose functions are running
	borrowers   []*borrower
	spare       []*Event // of calls of Do, to which nothing refers any more
	watched     bool
	tick        int64
	listedAt    int64 // the last tick in which a command was listed
	takenAt     int64 // the last in which a worker was started or took one
}

// Flush starts the commands that are ready, without waiting for them.
func (s *Scheduler) Flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flush()
}

// IsBusy reports whether any command is running or ready to.
func (s *Scheduler) IsBusy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running > 0 || s.first != nil
}

// The methods below, but for work and watch, are called with the lock held.

func (s *Scheduler) flush() {
	if s.first != nil && s.workers == 0 {
		s.startWorker()
	}
}

// serveSleepers is called by a goroutine that has ended commands and will run no more.
func (s *Scheduler) serveSleepers() {
	if s.sleepers > 0 {
		s.flush()
	}
}

// await returns when target or ctx has ended. It runs only commands that target needs: any other might be waiting for
// something that the caller does next. It runs none if ctx can end, since it could not leave one then.
func (s *Scheduler) await(ctx context.Context, target *Event) {
	path := append(make([]*Event, 0, 8), target)
	for target.state != Ended && ctx.Err() == nil {
		e := path[len(path)-1]
		if ctx.Done() != nil {
			s.sleepUntil(ctx, target)
		} else if e.state == Ended {
			path = path[:len(path)-1]
		} else if e.listed {
			s.unlist(e)
			s.execute(e)
		} else if dependency := e.openDependency(); dependency != nil {
			path = append(path, dependency)
		} else {
			s.sleepUntil(ctx, target)
		}
	}
	s.serveSleepers()
}

func (s *Scheduler) sleepUntil(ctx context.Context, e *Event) {
	if e.ended == nil {
		e.ended = make(chan struct{})
	}
	if s.inListener() {
		s.notifier.overtake() // a later listener may be what ends e
	}
	s.flush()
	s.sleepers++
	s.mu.Unlock()
	select {
	case <-e.ended:
	case <-ctx.Done():
	}
	s.mu.Lock()
	s.sleepers--
}

// execute runs a ready command that is not listed, without the lock, and ends its event.
func (s *Scheduler) execute(e *Event) {
	run, keeps := e.run, e.keeps
	e.run, e.keeps = nil, nil
	if e.err == nil {
		e.advance(Running)
	} else if !e.always {
		run = nil
	}
	var err error
	if run != nil || keeps != nil {
		s.running++
		s.mu.Unlock()
		if run != nil {
			err = protect(run)
		}
		for _, kept := range keeps {
			kept.Release()
		}
		s.mu.Lock()
		s.running--
	}
	if err != nil && e.err == nil {
		e.err, e.cause, e.failure = err, err, e.queue.fail(err)
	}
	s.end(e)
}

// protect calls run, and turns a panic or a touch of unmapped memory into an error.
func protect(run func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = PanicError(cause)
		}
	}()
	return run()
}

// PanicError words what recover returned, as a launch.BadAddress if it came from touching unmapped memory under
// debug.SetPanicOnFault. Called before the stack has unwound, it gives the stack with any other cause.
func PanicError(cause any) error {
	if fault, ok := cause.(interface{ Addr() uintptr }); ok {
		return launch.BadAddress(fault.Addr())
	}
	return fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
}

func (s *Scheduler) end(e *Event) {
	e.advance(Ended)
	for _, f := range e.dependents {
		f.inherit(e, f.named)
		if f.awaited--; f.awaited == 0 {
			f.advance(Ready)
			s.list(f.Event)
		}
	}
	e.dependencies, e.dependents = nil, nil
	if e.queue != nil {
		delete(e.queue.open, e)
	}
	if e.ended != nil {
		close(e.ended)
	}
}

func (s *Scheduler) list(e *Event) {
	e.listed, e.listedAt, e.previous = true, s.tick, s.last
	if s.last == nil {
		s.first = e
	} else {
		s.last.next = e
	}
	s.last, s.listedAt = e, s.tick
	if !s.watched {
		s.watched = true
		go s.watch()
	}
}

func (s *Scheduler) unlist(e *Event) {
	if e.previous == nil {
		s.first = e.next
	} else {
		e.previous.next = e.next
	}
	if e.next == nil {
		s.last = e.previous
	} else {
		e.next.previous = e.previous
	}
	e.listed, e.previous, e.next = false, nil, nil
}

func (s *Scheduler) startWorker() {
	s.workers++
	s.takenAt = s.tick
	go s.work()
}

func (s *Scheduler) work() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.first != nil {
		e := s.first
		s.unlist(e)
		s.takenAt = s.tick
		s.execute(e)
	}
	s.workers--
}

// watch starts a worker whenever a listed command has been left alone for a while. A kernel uses every core, so one
// worker is enough unless a running command waits for a listed one. That cannot be told from a long run, so each
// further worker takes twice as long to come.
func (s *Scheduler) watch() {
	for watching := true; watching; {
		time.Sleep(tickLength)
		s.mu.Lock()
		s.tick++
		if s.first == nil {
			s.watched = s.tick-s.listedAt < lingerTicks
		} else if s.tick-max(s.first.listedAt, s.takenAt) > 1<<s.workers {
			s.startWorker()
		}
		watching = s.watched
		s.mu.Unlock()
	}
}
