package cpu

import (
	"context"
	"errors"
	"time"
)

// clock stops a launch when its caller gives up, or its timeout has passed. Compiling does not count towards that.
type clock struct {
	caller  context.Context
	ctx     context.Context // the caller's, with the timeout
	due     time.Time
	cancel  context.CancelFunc
	unwatch func() bool
}

// startClock gives the launch so much time, if it has a timeout.
func (r *run) startClock(left time.Duration) {
	r.ctx = r.caller
	if r.launch.Timeout != 0 {
		r.due = time.Now().Add(left)
		r.ctx, r.cancel = context.WithDeadline(r.caller, r.due)
	}
	if r.ctx.Done() != nil {
		if r.ctx.Err() != nil {
			r.stopped.Store(true)
		}
		r.unwatch = context.AfterFunc(r.ctx, r.stop)
	}
}

func (c *clock) stopClock() {
	if c.unwatch != nil {
		c.unwatch()
	}
	if c.cancel != nil {
		c.cancel()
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
