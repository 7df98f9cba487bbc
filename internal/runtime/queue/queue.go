// Package queue orders commands by their dependencies and runs them, and owns the memory that they work on.
//
// Handing a command to another thread and being woken at its end costs far more than a small kernel does. So a
// command that is ready to run is only listed, and whoever waits for it runs it on their own thread. Nothing depends
// on there being such a waiter: a flush, or a millisecond or two without one, gives the command to a worker.
// Enqueue therefore never runs anything that might not end.
package queue

// Command is one piece of work.
type Command struct {
	// Run does the work. It is nil for a command that only marks a place.
	Run func() error
	// Brief says that Run is sure to end soon, so that Enqueue may call it if nothing is in its way.
	Brief bool
	// Always has Run called even if the command is skipped, because it undoes an earlier one. Its event still fails.
	Always bool
	// After lists events of the same Scheduler that must end first. If one fails, the command is skipped.
	After []*Event
	// AfterAll makes it wait for all that was enqueued before it, and BeforeAll makes all that is enqueued later wait
	// for it. In an in-order queue both always hold. An unreported failure spreads along this order.
	AfterAll, BeforeAll bool
	// Uses orders it among the other work on the same resources, in any queue.
	Uses []Use
	// Keeps are held from Enqueue until just before the command's event ends.
	Keeps []*Lifetime
	// To and From are what a transfer writes and reads. The queue does not look at them.
	To, From View
}

// RunNow does the command's work outside any queue, for memory that nothing else can be using yet.
func (c Command) RunNow() error { return protect(c.Run) }

// Options say how a Queue behaves.
type Options struct {
	OutOfOrder bool // commands wait only for what they name
	Timed      bool // events record their Times
}

// Queue is a sequence of commands. It may be used from many goroutines, and needs no closing.
type Queue struct {
	scheduler *Scheduler
	options   Options

	// Guarded by the scheduler's lock.
	barrier *Event              // the last command that later ones wait for
	open    map[*Event]struct{} // in an out-of-order queue, the commands that have not ended
	count   uint64              // of the commands so far
	failure *failure            // the one that has not been reported, or nil
}

// NewQueue returns an empty queue.
func (s *Scheduler) NewQueue(options Options) *Queue {
	q := &Queue{scheduler: s, options: options}
	if options.OutOfOrder {
		q.open = map[*Event]struct{}{}
	}
	return q
}

// Enqueue adds a command and returns its event.
func (q *Queue) Enqueue(command Command) *Event {
	s := q.scheduler
	e := &Event{scheduler: s, queue: q, run: command.Run, always: command.Always, keeps: command.Keeps}
	for _, kept := range e.keeps {
		kept.Retain()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	q.count++
	e.number = q.count
	e.advance(Queued)
	for _, earlier := range command.After {
		e.follow(earlier, true)
	}
	e.enter(command.Uses)
	q.place(e, command)
	if e.awaited == 0 {
		e.advance(Ready)
		if command.Brief || e.run == nil {
			s.execute(e)
			s.serveSleepers()
		} else {
			s.list(e)
		}
	}
	return e
}

// place puts e after the commands that the queue's own order makes it follow.
func (q *Queue) place(e *Event, command Command) {
	if q.failure != nil && (command.AfterAll || !q.options.OutOfOrder) {
		e.skip(q.failure)
	}
	if q.barrier != nil {
		e.follow(q.barrier, false)
	}
	if command.BeforeAll || !q.options.OutOfOrder {
		q.barrier = e
	}
	if !q.options.OutOfOrder {
		return
	}
	if command.AfterAll {
		for earlier := range q.open {
			e.follow(earlier, false)
		}
		clear(q.open) // waiting for e now implies them
	}
	q.open[e] = struct{}{}
}

// Finish waits until every command enqueued so far has ended. If one failed and that has not been reported, Finish
// reports it by returning an error that wraps ErrSkipped and the cause. The queue then runs new commands again.
func (q *Queue) Finish() error { return q.Enqueue(Command{AfterAll: true}).Wait() }
