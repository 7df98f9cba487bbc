package queue

// A failure must not pass unnoticed, whether or not anyone keeps the command's event. So it spreads along the queue's
// order until a blocking call (Event.Wait or Queue.Finish) has returned it:
//
//	launch (fails), copy (skipped), Finish (fails), copy (runs)
//
// It spreads to a command that names the failed event at any time. Each queue that it reaches reports it for itself.
// The failure of a user event is the caller's own doing, so it spreads only to the commands that name it.

import (
	"errors"
	"fmt"
	"math"
)

var (
	// ErrDependency is the error of a command that was skipped because an event that it names failed.
	ErrDependency = errors.New("an event that the command waited for failed")
	// ErrSkipped is the error of a command that was skipped because an earlier one in its queue failed.
	ErrSkipped = errors.New("an earlier command failed")
)

// failure is a queue's state from the time that one of its commands fails until that is reported.
type failure struct {
	cause      error
	reportedAt uint64 // the number of the queue's last command then; the largest number until then
}

// stops reports whether f, which may be nil, keeps the queue's command with that number from running.
func (f *failure) stops(number uint64) bool { return f != nil && number <= f.reportedAt }

// fail returns the queue's unreported failure, which has the given cause unless there was one already.
func (q *Queue) fail(cause error) *failure {
	if q.failure == nil {
		q.failure = &failure{cause, math.MaxUint64}
	}
	return q.failure
}

// report notes that the caller is being told of f, which may be nil, so that commands enqueued from now on run.
func (q *Queue) report(f *failure) {
	if f != nil && f == q.failure {
		f.reportedAt, q.failure = q.count, nil
	}
}

// inherit marks e to be skipped if dependency, which has ended, failed in a way that spreads to e.
func (e *Event) inherit(dependency *Event, named bool) {
	switch f := dependency.failure; {
	case dependency.queue == e.queue && f.stops(e.number):
		e.skip(f)
	case named && f != nil:
		e.skip(e.queue.fail(f.cause))
	}
	if named && dependency.err != nil {
		e.cause, e.err = dependency.cause, fmt.Errorf("%w: %w", ErrDependency, dependency.cause)
	}
}

// skip keeps e from running because of a failure in its own queue.
func (e *Event) skip(f *failure) {
	e.failure = f
	if e.err == nil {
		e.cause, e.err = f.cause, fmt.Errorf("%w: %w", ErrSkipped, f.cause)
	}
}
