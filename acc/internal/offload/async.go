package offload

// OpenACC's activity queues.

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// activity is one queue. It exists from its first work until a Wait has seen its last.
type activity struct {
	latest chan struct{} // closed when all its work has ended
	errors []error
}

var activities struct {
	sync.Mutex
	byNumber map[int]*activity
	count    atomic.Int32 // of those, to be read without the lock
}

// Async runs work after the earlier work of a queue, and that of the queues in after. It returns at once.
func Async(queue int, after []int, work func() error) {
	activities.Lock()
	defer activities.Unlock()
	leaders, done := latestOf(append(slices.Clip(after), queue)), make(chan struct{})
	a := activities.byNumber[queue]
	if a == nil {
		if a = new(activity); activities.byNumber == nil {
			activities.byNumber = map[int]*activity{}
		}
		activities.byNumber[queue] = a
		activities.count.Add(1)
	}
	a.latest = done
	go func() {
		defer close(done)
		for _, leader := range leaders {
			<-leader
		}
		if err := work(); err != nil {
			activities.Lock()
			defer activities.Unlock()
			a.errors = append(a.errors, err)
		}
	}()
}

func latestOf(queues []int) (ends []chan struct{}) {
	for _, queue := range queues {
		if a := activities.byNumber[queue]; a != nil {
			ends = append(ends, a.latest)
		}
	}
	return ends
}

// Wait waits for the work of some queues, or of all if none is given, and returns their errors that no call has yet.
func Wait(queues ...int) error {
	if activities.count.Load() == 0 {
		return nil
	}
	activities.Lock()
	if len(queues) == 0 {
		queues = slices.Sorted(maps.Keys(activities.byNumber))
	}
	ends := latestOf(queues)
	activities.Unlock()
	for _, end := range ends {
		<-end
	}
	activities.Lock()
	defer activities.Unlock()
	var all []error
	for _, queue := range queues {
		if a := activities.byNumber[queue]; a != nil {
			if all, a.errors = append(all, a.errors...), nil; slices.Contains(ends, a.latest) {
				delete(activities.byNumber, queue)
				activities.count.Add(-1)
			}
		}
	}
	return errors.Join(all...)
}
