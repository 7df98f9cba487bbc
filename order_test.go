package kiln_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln"
)

type cells = kiln.View[int32]

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func TestWorkTakesEffectInOrder(t *testing.T) {
	const n = 300
	ctx, numbers, queues := t.Context(), rand.New(rand.NewPCG(7, 7)),
		[2]*kiln.Queue{must(kiln.NewQueue()), must(kiln.NewQueue())}
	var buffers [4]*kiln.Buffer[int32]
	var model [4]int32
	for i := range buffers {
		buffers[i] = must(kiln.NewBuffer[int32](n))
	}
	for i := range int32(400) {
		q, to, from := queues[numbers.IntN(2)], numbers.IntN(4), numbers.IntN(4)
		k := step{i, buffers[from].Reader(), buffers[to].Writer()}
		switch numbers.IntN(20) {
		case 0:
			equal(t, contents(t, buffers[from])[n-1:], model[from])
		case 1:
			model[to] = i
			succeed(t, buffers[to].Write(ctx, slices.Repeat([]int32{i}, n)))
		case 2:
			model[to] = 3*model[from] + i
			succeed(t, q.Run(ctx, kiln.Range1(n), k))
		case 3, 4, 5:
			model[to] = model[from]
			kiln.Copy(ctx, q, buffers[to], buffers[from])
		default:
			model[to] = 3*model[from] + i
			q.Submit(ctx, kiln.Range1(n), k)
		}
	}
	succeed(t, errors.Join(queues[0].Wait(), queues[1].Wait()))
	for i, b := range buffers {
		equal(t, contents(t, b)[:1], model[i])
	}
}

func TestLaunchKeepsItsBuffers(t *testing.T) {
	const n = 1 << 18 // so large that freeing a buffer unmaps it
	ctx, q := t.Context(), must(kiln.NewQueue())
	gate, out := must(kiln.NewBuffer[int32](n)), must(kiln.NewBuffer[int32](n))
	var last *kiln.Event
	succeed(t, gate.Host(ctx, func(v cells) error {
		closed, forgotten := must(kiln.NewBuffer[int32](n)), must(kiln.NewBuffer[int32](n))
		q.Submit(ctx, kiln.Range1(n), step{1, gate.Reader(), closed.Writer()})
		q.Submit(ctx, kiln.Range1(n), step{2, closed.Reader(), forgotten.Writer()})
		last = q.Submit(ctx, kiln.Range1(n), step{3, forgotten.Reader(), out.Writer()})
		closed.Close()
		closed.Close()
		is(t, q.Run(ctx, kiln.Range1(n), step{0, closed.Reader(), out.Writer()}), kiln.ErrClosed)
		runtime.GC()
		runtime.GC()
		if timing := last.Timing(); timing.Submitted.IsZero() || !timing.Started.IsZero() {
			t.Errorf("before its turn: %+v", timing)
		}
		v.Set(n-1, 10)
		return nil
	}))
	equal(t, contents(t, out)[n-2:], 18, 288)
	succeed(t, last.Wait())
	if timing := last.Timing(); timing.Started.Before(timing.Submitted) || timing.Ended.Before(timing.Started) {
		t.Errorf("after its turn: %+v", timing)
	}
	out.Close()
	is(t, out.Read(ctx, nil), kiln.ErrClosed)
	is(t, kiln.Copy(ctx, q, gate, out).Wait(), kiln.ErrClosed)
}

func TestWaitingInsideHostIsAnError(t *testing.T) {
	ctx, q, a, b, c := t.Context(), must(kiln.NewQueue()), filled[int32](1), filled[int32](0), filled[int32](0)
	var event *kiln.Event
	succeed(t, a.Host(ctx, func(cells) error {
		k := step{0, a.Reader(), b.Writer()}
		is(t, q.Run(ctx, kiln.Range1(1), k), kiln.ErrDeadlock)
		succeed(t, q.Run(ctx, kiln.Range1(1), step{5, b.Reader(), c.Writer()}))
		event = q.Submit(ctx, kiln.Range1(1), k)
		is(t, event.Wait(), kiln.ErrDeadlock)
		is(t, q.Wait(), kiln.ErrDeadlock)
		is(t, b.Read(ctx, make([]int32, 1)), kiln.ErrDeadlock)
		is(t, a.Host(ctx, nil), kiln.ErrDeadlock)
		return nil
	}))
	succeed(t, event.Wait())
	equal(t, append(contents(t, b), contents(t, c)...), 3, 5)
}

func TestCrossedHostsAreAnError(t *testing.T) {
	ctx, buffers := t.Context(), [2]*kiln.Buffer[int32]{filled[int32](0), filled[int32](0)}
	holding, results := [2]chan bool{make(chan bool), make(chan bool)}, make(chan error)
	for i, b := range buffers {
		go func() {
			results <- b.Host(ctx, func(cells) error {
				close(holding[i])
				<-holding[1-i]
				return buffers[1-i].Read(ctx, make([]int32, 1))
			})
		}()
	}
	is(t, errors.Join(<-results, <-results), kiln.ErrDeadlock)
}

func TestAnotherGoroutineWaitsForHost(t *testing.T) {
	b, result, got := filled[int32](0), make(chan error), make([]int32, 1)
	succeed(t, b.Host(t.Context(), func(v cells) error {
		ctx, cancel := context.WithCancel(t.Context())
		go func() { result <- b.Write(ctx, []int32{9}) }()
		cancel()
		is(t, <-result, context.Canceled)
		go func() { result <- b.Read(t.Context(), got) }()
		runtime.Gosched()
		v.Set(0, 4)
		return nil
	}))
	succeed(t, <-result)
	equal(t, got, 4)
}

func TestNoErrorGoesUnnoticed(t *testing.T) {
	ctx, q, a, b, c := t.Context(), must(kiln.NewQueue()), filled[int32](1), filled[int32](0), filled[int32](0)
	tooFar := func() *kiln.Event { return q.Submit(ctx, kiln.Range1(2), step{0, a.Reader(), b.Writer()}) }
	tooFar()
	kiln.Copy(ctx, q, c, b)
	if err := c.Read(ctx, make([]int32, 1)); !errors.As(err, new(*kiln.Finding)) {
		t.Errorf("reading what came from a failed launch: %v", err)
	}
	equal(t, contents(t, c), 3)
	succeed(t, q.Wait())

	tooFar()
	failWith(t, q.Wait(), "out-of-bounds")
	failWith(t, tooFar().Wait(), "out-of-bounds")
	succeed(t, q.Wait())
	equal(t, contents(t, b), 3)

	q.Submit(ctx, kiln.Range1(1), unknown{step{0, a.Reader(), b.Writer()}})
	failWith(t, b.Host(ctx, nil), "not registered")
}

func TestWorkBehindAStoppedLaunchIsNotDone(t *testing.T) {
	ctx, q, flag, b, c := t.Context(), must(kiln.NewQueue()), filled[int32](0), filled[int32](7), filled[int32](8)
	stop := func() (stopped, behind *kiln.Event) {
		running, cancel := context.WithCancel(ctx)
		defer cancel()
		stopped = q.Submit(running, kiln.Range1(1), spin{flag.ReadWriter()})
		q.Submit(ctx, kiln.Range1(1), step{1, flag.Reader(), b.Writer()})
		return stopped, kiln.Copy(ctx, q, c, b)
	}
	stopped, _ := stop()
	is(t, stopped.Wait(), context.Canceled)
	is(t, c.Read(ctx, make([]int32, 1)), context.Canceled) // although the cause has been returned
	succeed(t, q.Wait())

	_, behind := stop()
	is(t, behind.Wait(), context.Canceled)
	succeed(t, q.Wait())

	stop()
	is(t, flag.Write(ctx, []int32{1}), context.Canceled)
	if err := q.Wait(); !errors.Is(err, context.Canceled) || strings.Count(err.Error(), "canceled") != 1 {
		t.Errorf("the work behind it must fail as one: %v", err)
	}
	equal(t, slices.Concat(contents(t, flag), contents(t, b), contents(t, c)), 0, 7, 8)

	succeed(t, q.Run(ctx, kiln.Range1(1), step{1, flag.Reader(), b.Writer()}))
	equal(t, contents(t, b), 1)
}

func TestDeadlockIsFoundOnceOtherHostsHaveReturned(t *testing.T) {
	ctx, a, b, result := t.Context(), filled[int32](0), filled[int32](0), make(chan error)
	succeed(t, b.Host(ctx, func(cells) error {
		go func() {
			result <- a.Host(ctx, func(cells) error {
				result <- nil
				return a.Write(ctx, []int32{1})
			})
		}()
		return <-result
	}))
	is(t, <-result, kiln.ErrDeadlock)
	equal(t, contents(t, a), 0)
}

func TestHostMayWaitForAnotherHost(t *testing.T) {
	ctx, a, b, result, got := t.Context(), filled[int32](0), filled[int32](0), make(chan error), make([]int32, 1)
	succeed(t, b.Host(ctx, func(v cells) error {
		go func() {
			result <- a.Host(ctx, func(cells) error {
				result <- nil
				return b.Read(ctx, got)
			})
		}()
		err := <-result
		runtime.Gosched()
		v.Set(0, 4)
		return err
	}))
	succeed(t, <-result)
	equal(t, got, 4)
}

func TestWrongBuffers(t *testing.T) {
	second := func(_ any, err error) error { return err }
	failWith(t, second(kiln.NewBuffer[*int](1)), "cannot hold *int")
	failWith(t, second(kiln.NewBuffer[int](1, 1, 1, 1)), "not 4")
	failWith(t, second(kiln.NewBuffer[int](1, -1)), "negative")
	failWith(t, second(kiln.NewBuffer[int](1<<40, 1<<40)), "bytes")
	b := must(kiln.NewBuffer[int32](2, 3))
	failWith(t, b.Read(t.Context(), nil), "6 elements to 0")
	failWith(t, kiln.Copy(t.Context(), must(kiln.NewQueue()), filled[int32](1), b).Wait(), "6 elements to 1")
	panics := func(want string, f func()) {
		defer func() { failWith(t, fmt.Errorf("%v", recover()), want) }()
		f()
	}
	var kept cells
	panics("x = 2 is out of range", func() {
		_ = b.Host(t.Context(), func(v cells) error { kept = v; v.At2(2, 0); return nil })
	})
	panics("outside its call", func() { kept.At(0) })
	panics("only a kernel", func() { b.Reader().At(0) })
	equal(t, contents(t, b), 0, 0, 0, 0, 0, 0) // the panic has let go of it
}
