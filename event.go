package kiln

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/kiln/kiln/internal/runtime/queue"
)

// Event follows a launch or a copy that was submitted.
type Event struct {
	inner *queue.Event
	ended atomic.Bool
	seen  atomic.Bool // its error has been returned to someone

	// These are set before it has ended.
	err    error
	timing Timing

	// These are guarded by order's lock, and cleared when it ends.
	leaders []*Event // what it waits for
	holder  uint64   // the goroutine that is inside it, if it is a call of Buffer.Host
}

// Timing is when work was submitted, when it started, and when it ended. A launch's run includes any compiling for
// its device.
type Timing struct{ Submitted, Started, Ended time.Time }

// Wait returns the work's error once it has ended. To stop the work, cancel the context that it was submitted
// with. If the caller is in the way of the work, Wait returns [ErrDeadlock] at once, and the work stays queued.
func (e *Event) Wait() error {
	if err := await(context.Background(), []*Event{e}); err != nil {
		return err
	}
	e.seen.Store(true)
	return e.err
}

// Timing gives the work's times. All but Submitted are zero until it has ended.
func (e *Event) Timing() Timing {
	if !e.ended.Load() {
		return Timing{Submitted: e.timing.Submitted}
	}
	return e.timing
}
