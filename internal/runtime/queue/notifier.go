package queue

import (
	"sync"
	"time"
)

// settleLimit is how long a waiter gives listeners before it goes on without them.
const settleLimit = 50 * time.Millisecond

// notifier calls listeners in order, on a goroutine of its own: one that ran on a waiter's could need a lock which
// the waiter holds.
type notifier struct {
	mu      sync.Mutex
	calls   []func()
	running bool
	drained chan struct{} // closed when the calls have been made; nil if no one should wait for that
}

func (n *notifier) post(call func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.calls = append(n.calls, call)
	if !n.running {
		n.running, n.drained = true, make(chan struct{})
		go n.drain(n.drained)
	}
}

func (n *notifier) drain(drained chan struct{}) {
	defer close(drained)
	for {
		n.mu.Lock()
		calls := n.calls
		n.calls = nil
		if len(calls) == 0 {
			n.running, n.drained = false, nil
		}
		n.mu.Unlock()
		if len(calls) == 0 {
			return
		}
		for _, call := range calls {
			call()
		}
	}
}

// settle lets the listeners that are due run first, since programs commonly expect that of a wait. It gives up on
// those that block, as they may be waiting for the caller.
func (n *notifier) settle() {
	n.mu.Lock()
	drained := n.drained
	n.mu.Unlock()
	if drained == nil {
		return
	}
	select {
	case <-drained:
	case <-time.After(settleLimit):
		n.mu.Lock()
		if n.drained == drained {
			n.drained = nil
		}
		n.mu.Unlock()
	}
}
