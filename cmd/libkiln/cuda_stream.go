//go:build linux && cgo && (amd64 || arm64)

package main

// CUDA's streams and events.

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
	"github.com/kiln/kiln/cmd/libkiln/internal/cuda"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/runtime/audit"
	"github.com/kiln/kiln/internal/runtime/queue"
)

type cudaStream struct {
	object
	queue *commandQueue
	// isBlocking orders its commands with those of the default stream.
	isBlocking  bool
	isDestroyed atomic.Bool
	last        atomic.Pointer[queue.Event]
}

func (*cudaStream) kind() kind { return kind{"a stream", cuda.InvalidHandle} }

type cudaEvent struct {
	object
	isTimed  bool
	recorded atomic.Pointer[queue.Event]
}

func (*cudaEvent) kind() kind { return kind{"an event", cuda.InvalidHandle} }

const (
	nonBlockingStream = 1
	untimedEvent      = 2
)

var cudaStreamFunctions = map[string]any{
	"cudaStreamCreate":                                        func(c cudaCall, out address) { c.createStream(out, 0) },
	"cuStreamCreate cudaStreamCreateWithFlags":                cudaCall.createStream,
	"cuStreamCreateWithPriority cudaStreamCreateWithPriority": cudaCall.createStream,
	"cudaDeviceGetStreamPriorityRange": func(_ cudaCall, least, greatest address) {
		store[int32](least, 0)
		store[int32](greatest, 0)
	},
	"cuStreamDestroy cudaStreamDestroy": func(c cudaCall, h handle) {
		find[*cudaStream](c.call, "stream", h).count(-1, 0)
	},
	"cuStreamSynchronize cudaStreamSynchronize": func(c cudaCall, h handle) {
		c.wait(c.submit(h, audit.Work{}))
	},
	"cuStreamQuery cudaStreamQuery": func(c cudaCall, h handle) cl.Status { return c.query(c.stream(h).last.Load()) },
	"cuStreamWaitEvent cudaStreamWaitEvent": func(c cudaCall, h, event handle) {
		if recorded := c.event(event).recorded.Load(); recorded != nil {
			c.submit(h, audit.Work{Command: queue.Command{After: []*queue.Event{recorded}}})
		}
	},
	"cuStreamAddCallback cudaStreamAddCallback": func(c cudaCall, h handle, function, data address) {
		c.submitCallback(h, function, address(h), 0, data)
	},
	"cuLaunchHostFunc cudaLaunchHostFunc": func(c cudaCall, h handle, function, data address) {
		c.submitCallback(h, function, data)
	},

	"cudaEventCreate":                        func(c cudaCall, out address) { c.createEvent(out, 0) },
	"cuEventCreate cudaEventCreateWithFlags": cudaCall.createEvent,
	"cuEventDestroy cudaEventDestroy":        func(c cudaCall, h handle) { c.event(h).count(-1, 0) },
	"cuEventRecord cudaEventRecord cudaEventRecordWithFlags": func(c cudaCall, h, on handle) {
		c.event(h).recorded.Store(c.submit(on, audit.Work{}))
	},
	"cuEventSynchronize cudaEventSynchronize": func(c cudaCall, h handle) { c.wait(c.event(h).recorded.Load()) },
	"cuEventQuery cudaEventQuery": func(c cudaCall, h handle) cl.Status {
		return c.query(c.event(h).recorded.Load())
	},
	"cuEventElapsedTime cudaEventElapsedTime": cudaCall.elapsedTime,
}

func (x *context) newStream() *cudaStream {
	return &cudaStream{queue: x.newQueue(cl.QUEUE_PROFILING_ENABLE)}
}

func (c cudaCall) createStream(out address, flags uint32) {
	give[handle](out, 0)
	s := c.context.newStream()
	s.isBlocking, s.destroy = flags&nonBlockingStream == 0, func() {
		s.isDestroyed.Store(true)
		c.context.scheduler.Flush()
	}
	store(out, publish(s, c.context))
	cudaState.Lock()
	defer cudaState.Unlock()
	cudaState.streams = append(slices.DeleteFunc(cudaState.streams, func(old *cudaStream) bool {
		return old.isDestroyed.Load() && old.last.Load() == nil
	}), s)
}

// stream takes each thread's own default stream for the legacy one, which orders more.
func (c cudaCall) stream(h handle) *cudaStream {
	if h <= 2 {
		return cudaState.legacy
	}
	return find[*cudaStream](c.call, "stream", h)
}

func (c cudaCall) event(h handle) *cudaEvent { return find[*cudaEvent](c.call, "event", h) }

func (c cudaCall) createEvent(out address, flags uint32) {
	give[handle](out, 0)
	store(out, publish(&cudaEvent{isTimed: flags&untimedEvent == 0}, c.context))
}

// submit enqueues work on a stream, and waits for it if it is blocking.
func (c cudaCall) submit(on handle, w audit.Work) *queue.Event {
	s, state := c.stream(on), &cudaState
	follow := func(other *cudaStream) {
		if last := other.last.Load(); last != nil {
			w.After = append(w.After, last)
		}
	}
	state.Lock()
	if s.isBlocking {
		follow(state.legacy)
	}
	for _, other := range state.streams {
		if s == state.legacy && other.isBlocking {
			follow(other)
		}
	}
	e := s.queue.enqueue(w)
	s.last.Store(e)
	state.Unlock()
	if w.IsBlocking {
		c.wait(e)
	}
	return e
}

func (c cudaCall) submitCallback(on handle, function address, arguments ...address) {
	need("the function", function)
	x := c.context
	c.submit(on, audit.Work{Command: queue.Command{Run: func() error {
		x.tellOfEnd(function, arguments...)
		return nil
	}}})
}

// wait waits for all the events that are not nil, even if one fails. It forgets those that are a stream's last, so that
// a failure is given once.
func (c cudaCall) wait(events ...*queue.Event) {
	var failure error
	for _, e := range events {
		if e != nil {
			failure = cmp.Or(failure, c.context.wait(e))
			for _, s := range c.allStreams() {
				s.last.CompareAndSwap(e, nil)
			}
		}
	}
	if c.context.hasAborted.Swap(false) {
		panic(refusal{status: cuda.FailedAssertion, isReported: true})
	} else if failure != nil {
		refuse(cuda.LaunchFailure, "%v", failure)
	}
}

func (cudaCall) allStreams() []*cudaStream {
	cudaState.Lock()
	defer cudaState.Unlock()
	return append(slices.Clone(cudaState.streams), cudaState.legacy)
}

func (c cudaCall) synchronize() {
	c.wait(lists.Map(c.allStreams(), func(s *cudaStream) *queue.Event { return s.last.Load() })...)
}

func (c cudaCall) query(e *queue.Event) cl.Status {
	if e != nil {
		if state, _ := c.context.poll(e); state != queue.Ended {
			return cuda.NotReady
		}
	}
	c.wait(e)
	return 0
}

func (c cudaCall) elapsedTime(out address, start, end handle) cl.Status {
	first, second := c.event(start), c.event(end)
	from, to := first.recorded.Load(), second.recorded.Load()
	if from == nil || to == nil || !first.isTimed || !second.isTimed {
		refuse(cuda.InvalidHandle, "both events must have been recorded, and made with timing")
	}
	if status := max(c.query(from), c.query(to)); status != 0 {
		return status
	}
	give(out, float32((to.Time(queue.Ended)-from.Time(queue.Ended)).Seconds()*1000))
	return 0
}
