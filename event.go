package kiln

import (
	"sync/atomic"
	"time"

	"github.com/kiln/kiln/internal/runtime/queue"
)

// Event follows a launch or a copy that was submitted.
type Event struct {
	inner      *queue.Event
	number     uint64        // by clock, when it was asked for
	reportedAt atomic.Uint64 // by clock, when its error was first returned to someone; zero until then

	// These are set before it has ended.
	err    error
	cause  *Event // the failed work for whose sake it was skipped
	timing Timing
}

// clock orders the asking for work and the reporting of errors, so that what is skipped does not depend on timing.
var clock atomic.Uint64

// Timing is when work was submitted, when it started, and when it ended. A launch's run includes any compiling for
// its device.
type Timing struct{ Submitted, Started, Ended time.Time }

// Wait returns the work's error once it has ended. To stop the work, cancel the context that it was submitted
// with. If the caller is in the way of the work, Wait returns [ErrDeadlock], and the work stays queued.
func (e *Event) Wait() error {
	if err := e.inner.Wait(); err != nil {
		return err
	}
	e.report()
	return e.err
}

// Timing gives the work's times. All but Submitted are zero until it has ended.
func (e *Event) Timing() Timing {
	if state, _ := e.inner.Poll(); state != queue.Ended {
		return Timing{Submitted: e.timing.Submitted}
	}
	return e.timing
}

// report notes that e's error is being returned, which also tells of the work for whose sake it was skipped.
func (e *Event) report() {
	for e != nil && e.err != nil && e.reportedAt.CompareAndSwap(0, clock.Add(1)) {
		e = e.cause
	}
}

func (e *Event) isReported() bool { return e.reportedAt.Load() != 0 }

func (e *Event) wasReportedBy(number uint64) bool {
	return e.isReported() && e.reportedAt.Load() < number
}

// wasCutShort reports whether the work was stopped or never done, unlike a launch that ran to its end with findings.
func (e *Event) wasCutShort() bool {
	_, ranToItsEnd := e.err.(*findings) //nolint:errorlint // whatever is joined to the findings has cut it short
	return e.err != nil && !ranToItsEnd
}
