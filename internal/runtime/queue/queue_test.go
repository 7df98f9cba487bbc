package queue

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// bubble runs a test on a fake clock, where a deadlock fails at once.
func bubble(t *testing.T, test func(t *testing.T, s *Scheduler)) {
	synctest.Test(t, func(t *testing.T) {
		test(t, &Scheduler{})
		time.Sleep(2 * lingerTicks * tickLength) // the bubble fails unless every goroutine has then left
	})
}

func do(work func()) Command {
	return Command{Run: func() error { work(); return nil }}
}

func TestAWaiterRunsOnlyWhatItNeeds(t *testing.T) {
	bubble(t, func(t *testing.T, s *Scheduler) {
		var ran []string
		q := s.NewQueue(Options{})
		s.NewQueue(Options{}).Enqueue(do(func() { ran = append(ran, "unrelated") }))
		q.Enqueue(do(func() { ran = append(ran, "first") }))
		second := q.Enqueue(do(func() { ran = append(ran, "second") }))
		q.Enqueue(do(func() {}))
		start := time.Now()
		if err := second.Wait(); err != nil || !slices.Equal(ran, []string{"first", "second"}) || time.Since(start) != 0 {
			t.Errorf("after %v: ran %v, with error %v", time.Since(start), ran, err)
		}
		s.Flush()
	})
}

func TestCommandsRunWithNoWaiter(t *testing.T) {
	bubble(t, func(t *testing.T, s *Scheduler) {
		// Each command ends only once all have started.
		const count = 5
		var started sync.WaitGroup
		started.Add(count)
		q := s.NewQueue(Options{OutOfOrder: true})
		for range count {
			q.Enqueue(do(func() { started.Done(); started.Wait() }))
		}
		started.Wait()
	})
}

func TestOnlyBriefCommandsRunInEnqueue(t *testing.T) {
	bubble(t, func(t *testing.T, s *Scheduler) {
		q, ran := s.NewQueue(Options{}), 0
		brief := do(func() { ran++ })
		brief.Brief = true
		q.Enqueue(brief)
		release := make(chan struct{})
		q.Enqueue(do(func() { <-release }))
		q.Enqueue(brief)
		if ran != 1 {
			t.Errorf("%d brief commands ran, want only the one that nothing was in the way of", ran)
		}
		close(release)
		_ = q.Finish()
		if ran != 2 {
			t.Errorf("%d brief commands had run after Finish, want 2", ran)
		}
	})
}

func TestAFailedUserEvent(t *testing.T) {
	bubble(t, func(t *testing.T, s *Scheduler) {
		q, gate := s.NewQueue(Options{}), s.NewUserEvent()
		var kept Lifetime
		var freed atomic.Bool
		kept.AtEnd(func() { freed.Store(true) })
		forbidden := do(func() { panic("must not run") })
		forbidden.After, forbidden.Keeps = []*Event{gate}, []*Lifetime{&kept}
		held := q.Enqueue(forbidden)
		next := q.Enqueue(do(func() { panic("boom") }))
		kept.Release()
		if freed.Load() || held.End(nil) || !gate.End(errors.New("no")) || gate.End(nil) {
			t.Error("only a user event can be ended, once, and a waiting command keeps what it uses")
		}
		if err := held.Wait(); !errors.Is(err, ErrDependency) || !freed.Load() {
			t.Errorf("got %v, freed %v", err, freed.Load())
		}
		if err := next.Wait(); err == nil || !strings.Contains(err.Error(), "boom") {
			t.Errorf("the next command gave %v, want its own panic", err)
		}
		if err := q.Enqueue(Command{After: []*Event{held}}).Wait(); !errors.Is(err, ErrDependency) {
			t.Errorf("naming a failed event gave %v", err)
		}
	})
}

var errStopped = errors.New("stopped")

func TestAFailureSkipsWhatFollowsUntilItIsReported(t *testing.T) {
	reports := map[string]func(q *Queue, failed *Event) error{
		"Finish":          func(q *Queue, _ *Event) error { return q.Finish() },
		"its own event":   func(_ *Queue, failed *Event) error { return failed.Wait() },
		"a later command": func(q *Queue, _ *Event) error { return q.Enqueue(Command{AfterAll: true}).Wait() },
	}
	for name, report := range reports {
		for _, outOfOrder := range []bool{false, true} {
			bubble(t, func(t *testing.T, s *Scheduler) {
				var ran []string
				q, gate := s.NewQueue(Options{OutOfOrder: outOfOrder}), s.NewUserEvent()
				enqueue := func(name string, c Command) *Event {
					c.Run, c.AfterAll = do(func() { ran = append(ran, name) }).Run, true
					return q.Enqueue(c)
				}
				failed := q.Enqueue(Command{Run: func() error { return errStopped }})
				enqueue("before the failure", Command{})
				enqueue("always", Command{Always: true})
				time.Sleep(time.Second)
				last := enqueue("before the report", Command{After: []*Event{gate}})
				time.AfterFunc(time.Second, func() { gate.End(nil) })
				if err := report(q, failed); !errors.Is(err, errStopped) {
					t.Errorf("%s gave %v", name, err)
				}
				enqueue("after the report", Command{})
				if err := q.Finish(); err != nil || !slices.Equal(ran, []string{"always", "after the report"}) {
					t.Errorf("reported by %s: ran %q, then Finish gave %v", name, ran, err)
				}
				if err := last.Wait(); !errors.Is(err, ErrSkipped) || !errors.Is(err, errStopped) {
					t.Errorf("a skipped command gave %v", err)
				}
			})
		}
	}
}

func TestEachQueueReportsAFailureThatReachesIt(t *testing.T) {
	bubble(t, func(t *testing.T, s *Scheduler) {
		first, second, apart := s.NewQueue(Options{OutOfOrder: true}), s.NewQueue(Options{}), s.NewQueue(Options{})
		failed := first.Enqueue(Command{Run: func() error { return errStopped }})
		second.Enqueue(Command{After: []*Event{failed}})
		second.Enqueue(do(func() { t.Error("a command ran after one that was skipped") }))
		time.Sleep(time.Second)
		if err := errors.Join(apart.Finish(), first.Enqueue(do(func() {})).Wait()); err != nil {
			t.Errorf("independent commands gave %v", err)
		}
		for _, q := range []*Queue{second, first} {
			if err, again := q.Finish(), q.Finish(); !errors.Is(err, errStopped) || again != nil {
				t.Errorf("Finish gave %v, then %v", err, again)
			}
		}
	})
}

func TestAListenerMayCallTheScheduler(t *testing.T) {
	bubble(t, func(t *testing.T, s *Scheduler) {
		s.InListener = func() bool { return true }
		first, second, third, start := s.NewUserEvent(), s.NewUserEvent(), s.NewUserEvent(), time.Now()
		done := make(chan error)
		second.Notify(Ended, func(error) { third.End(nil) })
		first.Notify(Ended, func(error) {
			second.End(nil)
			done <- third.Wait()
		})
		first.End(nil)
		if err := <-done; err != nil || time.Since(start) != 0 {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
	})
}

func TestListeners(t *testing.T) {
	bubble(t, func(t *testing.T, s *Scheduler) {
		var heard []State
		q := s.NewQueue(Options{Timed: true})
		e := q.Enqueue(do(func() { time.Sleep(time.Second) }))
		for _, state := range []State{Ended, Running, Ready} {
			e.Notify(state, func(error) { heard = append(heard, state) })
		}
		_ = q.Finish()
		if !slices.Equal(heard, []State{Ready, Running, Ended}) || e.Time(Ended)-e.Time(Running) != time.Second {
			t.Errorf("heard %v; ran from %v to %v", heard, e.Time(Running), e.Time(Ended))
		}
		waitsForCaller := make(chan struct{})
		e.Notify(Ended, func(error) { <-waitsForCaller })
		start := time.Now()
		_ = q.Finish()
		if time.Since(start) != 0 {
			t.Error("a listener that blocks held up more than one call")
		}
		close(waitsForCaller)
	})
}

// In random graphs with many waiters, each command must run once, after all that it names or that its queue implies.
func TestRandomGraphs(t *testing.T) {
	for seed := range uint64(100) {
		bubble(t, func(t *testing.T, s *Scheduler) {
			random := rand.New(rand.NewPCG(seed, 0))
			queues := []*Queue{s.NewQueue(Options{}), s.NewQueue(Options{}), s.NewQueue(Options{OutOfOrder: true})}
			gate := s.NewUserEvent()
			const count = 60
			var runs [count]atomic.Int32
			var events []*Event
			var earlier, barriers [3][]int
			var waiters sync.WaitGroup
			for n := range count {
				q := random.IntN(len(queues))
				command := Command{Brief: random.IntN(3) == 0, AfterAll: random.IntN(6) == 0, BeforeAll: random.IntN(6) == 0}
				needs := slices.Clone(barriers[q])
				if command.AfterAll || !queues[q].options.OutOfOrder {
					needs = slices.Clone(earlier[q])
				}
				if named := random.IntN(2*n + 1); named < n {
					needs, command.After = append(needs, named), []*Event{events[named]}
				} else if random.IntN(20) == 0 {
					command.After = []*Event{gate}
				}
				command.Run = func() error {
					if slices.ContainsFunc(needs, func(need int) bool { return runs[need].Load() != 1 }) {
						t.Errorf("seed %d: command %d ran before one of %v", seed, n, needs)
					}
					time.Sleep(time.Duration(n%3) * tickLength)
					runs[n].Add(1)
					return nil
				}
				e := queues[q].Enqueue(command)
				events, earlier[q] = append(events, e), append(earlier[q], n)
				if command.BeforeAll {
					barriers[q] = append(barriers[q], n)
				}
				if random.IntN(8) == 0 {
					waiters.Go(func() { _ = e.Wait() })
				}
			}
			gate.End(nil)
			for _, q := range queues {
				_ = q.Finish()
			}
			for n := range runs {
				if runs[n].Load() != 1 {
					t.Errorf("seed %d: command %d ran %d times", seed, n, runs[n].Load())
				}
			}
			waiters.Wait()
		})
	}
}

func BenchmarkEnqueueAndFinish(b *testing.B) {
	q, command := new(Scheduler).NewQueue(Options{}), do(func() {})
	b.ReportAllocs()
	for b.Loop() {
		q.Enqueue(command)
		_ = q.Finish()
	}
}
