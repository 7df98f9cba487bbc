package cpu

import (
	"context"
	"errors"
	"time"
)

// clock stops a launch when its caller gives up, or its timeout has passed. Compiling does not count towards that.
type clock struct {
	caller context.Context
	due    time.Time
	cancel context.CancelFunc

	// Guarded by the run's lock. Starting to watch a context costs as much as a small launch, so the watch is left
	// for the next one, which is likely to have the same context.
	ctx     context.Context // the caller's, with the timeout; nil while the clock stands
	watched <-chan struct{}
	unwatch func() bool
}

// startClock gives the launch so much time, if it has a timeout.
func (r *run) startClock(left time.Duration) {
	ctx := r.caller
	if r.launch.Timeout != 0 {
		r.due = time.Now().Add(left)
		ctx, r.cancel = context.WithDeadline(ctx, r.due)
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	r.ctx = ctx
	if done := ctx.Done(); done != nil && done != r.watched {
		r.endWatch()
		r.watched, r.unwatch = done, context.AfterFunc(ctx, func() { r.contextEnded(done) })
	}
	if ctx.Err() != nil {
		r.stop()
	}
}

// contextEnded may be called at any time, since the context may be an earlier launch's.
func (r *run) contextEnded(done <-chan struct{}) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.ctx != nil && r.ctx.Err() != nil {
		r.stop()
	}
	if r.watched == done {
		r.endWatch()
	}
}

func (c *clock) endWatch() {
	if c.unwatch != nil {
		c.unwatch()
	}
	c.watched, c.unwatch = nil, nil
}

func (r *run) stopClock() {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.ctx = nil
	if r.cancel != nil {
		r.endWatch()
		r.cancel()
		r.cancel = nil
	}
}

// pauseFor compiles in the midst of a launch, unless the caller's own deadline leaves too little time for that.
func (r *run) pauseFor(estimate time.Duration, compile func(context.Context)) {
	if deadline, has := r.caller.Deadline(); r.ctx.Err() != nil || has && time.Until(deadline) < longFactor*estimate {
		return
	}
	left := time.Until(r.due)
	r.stopClock()
	compile(r.caller)
	r.startClock(left)
}

func (c *clock) isLate() bool { return errors.Is(c.ctx.Err(), context.DeadlineExceeded) }
