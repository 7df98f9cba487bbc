package kiln

// The order of the work on buffers: each use follows the last writer, and a writer follows the readers since.
// Submitted work is a command of package queue. Work that its caller waits for runs on the caller's goroutine,
// and is a user event there.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kiln/kiln/internal/goroutine"
	"github.com/kiln/kiln/internal/runtime/queue"
)

var (
	// ErrDeadlock is the error of a wait that could never end, because the caller is inside [Buffer.Host] and the
	// work that it waits for needs that buffer.
	ErrDeadlock = errors.New("kiln: this waits for work that needs a buffer which the caller is holding: return from Buffer.Host first")

	// ErrClosed is the error of using a buffer after [Buffer.Close].
	ErrClosed = errors.New("kiln: the buffer is closed")
)

// order is shared by all queues, since buffers are.
var order struct {
	sync.Mutex
	scheduler queue.Scheduler
	holds     int                 // calls of Buffer.Host that have not ended
	waiting   map[uint64][]*Event // what goroutines wait for, while there are any
}

var commands = sync.OnceValue(func() *queue.Queue { return order.scheduler.NewQueue(queue.Options{OutOfOrder: true}) })

// use is what some work does with a buffer.
type use struct {
	buffer        *storage
	reads, writes bool
	param         int    // of a launch
	name          string // for messages
}

// history is what orders the next use of a buffer. It is guarded by order's lock.
type history struct {
	writer  *Event
	readers []*Event // since the writer
	tidyAt  int
	failure *Event // submitted work whose failure the contents depend on
	closed  bool
}

func hasEnded(e *Event) bool { return e == nil || e.ended.Load() }

// leadersOf returns the open events that uses must follow, and an error if one of the buffers is closed.
func leadersOf(uses []use) (leaders []*Event, err error) {
	for _, u := range uses {
		if leaders = append(leaders, u.buffer.writer); u.writes {
			leaders = append(leaders, u.buffer.readers...)
		}
		if u.buffer.closed && u.name != "" {
			err = fmt.Errorf("%w: %s", ErrClosed, u.name)
		} else if u.buffer.closed {
			err = ErrClosed
		}
	}
	return slices.DeleteFunc(leaders, hasEnded), err
}

// enter makes later uses follow e, and keeps its buffers alive. It returns the uses of those that are not closed.
func (e *Event) enter(uses []use) []use {
	uses = slices.DeleteFunc(slices.Clone(uses), func(u use) bool { return u.buffer.closed })
	for _, u := range uses {
		b := u.buffer
		if b.memory.Retain(); u.writes {
			b.writer, b.readers = e, nil
			continue
		}
		if len(b.readers) >= b.tidyAt {
			b.readers = slices.DeleteFunc(b.readers, hasEnded)
			b.tidyAt = 2*len(b.readers) + 16
		}
		b.readers = append(b.readers, e)
	}
	return uses
}

// leave ends e, and notes in the buffers that it writes the failure, if any, that they now depend on.
func (e *Event) leave(uses []use, failure *Event) {
	order.Lock()
	for _, u := range uses {
		if u.writes && failure != nil && unseenFailure([]use{{buffer: u.buffer, reads: true}}) == nil {
			u.buffer.failure = failure
		}
	}
	if e.holder != 0 {
		order.holds--
	}
	e.leaders, e.holder = nil, 0
	e.ended.Store(true)
	order.Unlock()
	for _, u := range uses {
		u.buffer.memory.Release()
	}
}

// unseenFailure returns failed work that something which uses read depends on, and of which no one has been told.
func unseenFailure(uses []use) *Event {
	for _, u := range uses {
		if failure := u.buffer.failure; u.reads && failure != nil && !failure.seen.Load() {
			return failure
		}
	}
	return nil
}

func inherited(uses []use) *Event {
	order.Lock()
	defer order.Unlock()
	return unseenFailure(uses)
}

// schedule has run called in the background when its turn comes, unless there is an error already.
func schedule(uses []use, err error, run func() error) *Event {
	e := &Event{timing: Timing{Submitted: time.Now()}}
	defer order.scheduler.Flush()
	order.Lock()
	defer order.Unlock()
	leaders, closed := leadersOf(uses)
	e.leaders, e.err, uses = leaders, errors.Join(err, closed), e.enter(uses)
	command := queue.Command{Run: func() error {
		failure := inherited(uses)
		if e.timing.Started = time.Now(); e.err == nil {
			e.err = queue.Command{Run: run}.RunNow()
		}
		if e.timing.Ended = time.Now(); failure == nil && e.err != nil {
			failure = e
		}
		e.leave(uses, failure)
		return nil // only order passes from one command to the next
	}}
	for _, leader := range leaders {
		command.After = append(command.After, leader.inner)
	}
	e.inner = commands().Enqueue(command)
	return e
}

// perform calls run when its turn comes. holds says that run is the user's code, which may itself wait.
func perform(ctx context.Context, uses []use, holds bool, run func() error) error {
	if len(uses) == 0 {
		return run()
	}
	e := &Event{inner: order.scheduler.NewUserEvent()}
	if holds {
		e.holder = goroutine.ID()
	}
	leaders, uses, err := e.reserve(uses)
	if err != nil {
		return err
	}
	finish := func() {
		e.leave(uses, nil)
		e.inner.End(nil)
	}
	if err := await(ctx, leaders); err != nil {
		go func() { // later work counts on this having followed its leaders
			waitForAll(leaders)
			finish()
		}()
		return err
	}
	defer finish()
	if failure := inherited(uses); failure != nil {
		failure.seen.Store(true)
		return fmt.Errorf("kiln: the buffer depends on submitted work that failed: %w", failure.err)
	}
	return run()
}

func (e *Event) reserve(uses []use) (leaders []*Event, entered []use, err error) {
	order.Lock()
	defer order.Unlock()
	if leaders, err = leadersOf(uses); err != nil {
		return nil, nil, err
	}
	if order.holds > 0 && len(leaders) > 0 && isBlockedBy(goroutine.ID(), leaders) {
		return nil, nil, ErrDeadlock
	}
	if e.leaders = leaders; e.holder != 0 {
		order.holds++
	}
	return leaders, e.enter(uses), nil
}

func waitForAll(events []*Event) {
	for _, e := range events {
		_ = e.inner.Wait() // errors are kept in e itself
	}
}

// await waits for events, unless ctx ends first or the caller is in their way.
func await(ctx context.Context, events []*Event) error {
	if !slices.ContainsFunc(events, func(e *Event) bool { return !hasEnded(e) }) {
		return ctx.Err()
	}
	stopWaiting, err := startWaiting(events)
	if err != nil {
		return err
	}
	defer stopWaiting()
	if ctx.Done() == nil {
		waitForAll(events)
		return nil
	}
	done := make(chan struct{})
	go func() {
		waitForAll(events)
		close(done)
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// startWaiting records what the calling goroutine waits for, in case it holds a buffer that another comes to need.
func startWaiting(events []*Event) (stop func(), err error) {
	order.Lock()
	defer order.Unlock()
	if order.holds == 0 {
		return func() {}, nil
	}
	me := goroutine.ID()
	if isBlockedBy(me, events) {
		return nil, ErrDeadlock
	}
	if order.waiting == nil {
		order.waiting = map[uint64][]*Event{}
	}
	order.waiting[me] = events
	return func() {
		order.Lock()
		defer order.Unlock()
		delete(order.waiting, me)
	}, nil
}

// isBlockedBy reports whether any of events cannot end until a goroutine has left a call of Buffer.Host.
func isBlockedBy(holder uint64, events []*Event) bool {
	seen := map[*Event]bool{}
	for work := slices.Clone(events); len(work) > 0; work = work[1:] {
		e := work[0]
		if e.holder == holder {
			return true
		}
		if !seen[e] {
			seen[e], work = true, append(append(work, e.leaders...), order.waiting[e.holder]...)
		}
	}
	return false
}
