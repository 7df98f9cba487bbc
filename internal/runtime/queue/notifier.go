package queue

import (
	"sync"
	"time"

	"github.com/kiln/kiln/internal/sys/threadpool"
)

// settleLimit is how long a waiter gives listeners before it goes on without them.
const settleLimit = 50 * time.Millisecond

// notifier calls listeners in order, on a goroutine of its own: one that ran on a waiter's could need a lock which
// the waiter holds.
type notifier struct {
	mu      sync.Mutex
	calls   []func()
	drained chan struct{} // closed when the goroutine that makes the calls stops; nil if there is none
	blocked bool          // a waiter has given up on that goroutine
}

func (n *notifier) post(call func(), isPooled bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.calls = append(n.calls, call)
	switch {
	case n.drained != nil:
	case isPooled:
		threadpool.Go(n.newDrain())
	default:
		go n.newDrain()()
	}
}

// overtake lets later listeners run beside the current one, which is about to block.
func (n *notifier) overtake() {
	n.mu.Lock()
	defer n.mu.Unlock()
	go n.newDrain()()
}

// newDrain returns the function that is to make the calls from now on.
func (n *notifier) newDrain() func() {
	drained := make(chan struct{})
	n.drained, n.blocked = drained, false
	return func() { n.drain(drained) }
}

func (n *notifier) drain(drained chan struct{}) {
	defer close(drained)
	n.mu.Lock()
	defer n.mu.Unlock()
	for n.drained == drained && len(n.calls) > 0 {
		call := n.calls[0]
		n.calls = n.calls[1:]
		n.mu.Unlock()
		call()
		n.mu.Lock()
	}
	if n.drained == drained {
		n.calls, n.drained = nil, nil
	}
}

func (s *Scheduler) inListener() bool { return s.InListener != nil && s.InListener() }

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// settle lets the listeners that are due run first, since programs commonly expect that of a wait. It gives up on
// those that block, as they may be waiting for the caller.
func (s *Scheduler) settle() {
	n := &s.notifier
	n.mu.Lock()
	drained, blocked := n.drained, n.blocked
	n.mu.Unlock()
	if drained == nil || blocked || s.inListener() {
		return
	}
	if s.IsPooled && threadpool.Await(func() bool { return isClosed(drained) }) {
		return
	}
	select {
	case <-drained:
	case <-time.After(settleLimit):
		n.mu.Lock()
		defer n.mu.Unlock()
		n.blocked = n.blocked || n.drained == drained
	}
}
