package execute

// OpenACC's activity queues.

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kiln/kiln/internal/goroutine"
)

// activity is one queue. It exists from its first work until a Wait has seen its last.
type activity struct {
	latest chan struct{} // closed when all its work has ended
	errors []failure
}

// failure is the error of some work, with the goroutine that queued it.
type failure struct {
	err   error
	owner uint64
}

var activities struct {
	sync.Mutex
	byNumber map[int]*activity
	count    atomic.Int32 // of those, to be read without the lock
}

// Async runs work after the earlier work of a queue, and that of the queues in after. It returns at once.
func Async(queue int, after []int, work func() error) {
	owner := goroutine.ID()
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
			a.errors = append(a.errors, failure{err, owner})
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
func Wait(queues ...int) error { return wait(queues, func(failure) bool { return true }) }

// Drain waits for all queues, on behalf of a directive that does not ask to. It leaves other goroutines their errors.
func Drain() error { return wait(nil, func(f failure) bool { return f.owner == goroutine.ID() }) }

func wait(queues []int, takes func(failure) bool) error {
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
			a.errors = slices.DeleteFunc(a.errors, func(f failure) bool {
				if !takes(f) {
					return false
				}
				all = append(all, f.err)
				return true
			})
			if len(a.errors) == 0 && slices.Contains(ends, a.latest) {
				delete(activities.byNumber, queue)
				activities.count.Add(-1)
			}
		}
	}
	return errors.Join(all...)
}
