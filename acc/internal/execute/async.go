package execute

// OpenACC's activity queues. A fault keeps the work behind it from running, as a panic would in the serial program.

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/runtime/audit"
	"github.com/kiln/kiln/internal/runtime/queue"
)

// activity is one queue. It exists from its first work until a wait has seen its last.
type activity struct {
	*queue.Queue
	latest *queue.Event
}

var (
	scheduler  queue.Scheduler
	activities = struct {
		sync.Mutex
		byNumber map[int]*activity
		// drained has the faults that Drain has returned, perhaps to another goroutine than the one that is going to wait.
		drained map[int]error
	}{byNumber: map[int]*activity{}, drained: map[int]error{}}
)

// Async runs work after the earlier work of a queue, and that of the queues in after. It returns at once. If any of
// that has failed, the work is skipped, unless it cleans up.
func Async(number int, after []int, cleansUp bool, work func() error) {
	enqueue(number, after, queue.Command{Run: work, Always: cleansUp})
}

// AsyncLoop is Async for the loop at a place, whose launch must get the context.
func AsyncLoop(number int, after []int, place string, work func(context.Context) error) {
	if !Default().auditsQueues() {
		Async(number, after, false, func() error { return work(context.Background()) })
		return
	}
	ended := make(chan struct{}) // A wait for the event would report its fault too soon.
	enqueue(number, after, queue.Command{Run: func() error { return audited.Run(number, place, work) }}).
		Notify(queue.Ended, func(error) { close(ended) })
	<-ended
}

// audited has the queued loops while every check is on.
var audited audit.Loops

func (s *Setting) auditsQueues() bool { return s.FindsRaces && s.SharesMemory() }

func findingOf(f audit.LoopFinding) error {
	at := strings.LastIndexByte(f.Place, ':')
	line, _ := strconv.Atoi(f.Place[at+1:])
	return &kiln.Finding{Kind: f.Kind, File: f.Place[:max(at, 0)], Line: line, Count: 1, Message: f.Message}
}

func enqueue(number int, after []int, command queue.Command) *queue.Event {
	if len(after) > 0 && Default().auditsQueues() {
		audited.Follow(number, after)
	}
	activities.Lock()
	defer activities.Unlock()
	for _, other := range after {
		if a := activities.byNumber[other]; a != nil {
			command.After = append(command.After, a.Enqueue(queue.Command{}))
		}
	}
	a := activities.byNumber[number]
	if a == nil {
		a = &activity{Queue: scheduler.NewQueue(queue.Options{})}
		activities.byNumber[number] = a
	}
	delete(activities.drained, number)
	state.Or(hasQueued)
	a.latest = a.Enqueue(command)
	scheduler.Flush()
	return a.latest
}

// Wait waits for the work of some queues, or of all if none is given, and returns their faults. Each is returned once,
// except that the first wait to name its queue returns it even if Drain has.
func Wait(numbers ...int) error { return wait(numbers, false) }

// Drain waits for all queues, on behalf of a directive that does not ask to.
func Drain() error {
	if state.Load()&hasQueued == 0 {
		return nil
	}
	return wait(nil, true)
}

func wait(numbers []int, isDrain bool) error {
	activities.Lock()
	defer activities.Unlock()
	var faults []error
	note := func(err error) {
		if err != nil && !slices.ContainsFunc(faults, func(known error) bool { return errors.Is(known, err) }) {
			faults = append(faults, err)
		}
	}
	for _, number := range numbers {
		note(activities.drained[number])
		delete(activities.drained, number)
	}
	if len(numbers) == 0 && len(activities.byNumber) > 0 {
		numbers = slices.Sorted(maps.Keys(activities.byNumber))
	}
	for _, number := range numbers {
		a := activities.byNumber[number]
		if a == nil {
			continue
		}
		latest, end := a.latest, a.Enqueue(queue.Command{})
		activities.Unlock()
		failed := end.Wait() != nil
		activities.Lock()
		if failed {
			note(end.Cause())
		}
		if failed && isDrain {
			activities.drained[number] = end.Cause()
		}
		if activities.byNumber[number] == a && a.latest == latest {
			delete(activities.byNumber, number)
		}
	}
	faults = append(faults, lists.Map(audited.Await(numbers), findingOf)...)
	if len(activities.byNumber) == 0 {
		state.And(^hasQueued)
	}
	return errors.Join(faults...)
}
