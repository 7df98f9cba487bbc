package queue

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
)

// Under the race detector, this fails if two uses that conflict are ever not ordered.
func TestConcurrentUsesAreOrdered(t *testing.T) {
	const goroutines, steps = 4, 300
	var (
		s         Scheduler
		resources [3]Resource
		counts    [3]int
		wanted    [goroutines][3]int
		group     sync.WaitGroup
	)
	q := s.NewQueue(Options{OutOfOrder: true})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for g := range goroutines {
		group.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(g)))
			for range steps {
				from, to := random.IntN(3), random.IntN(3)
				uses := []Use{{&resources[from], false}, {&resources[to], true}}
				run := func() { counts[to] += 1 + min(counts[from], 0) }
				var err error
				switch random.IntN(4) {
				case 0:
					err = s.Do(t.Context(), uses, run)
				case 1:
					err = s.Lend(context.Background(), uses, run)
				case 2:
					q.Enqueue(Command{Uses: uses, Run: func() error { run(); return nil }})
				default:
					if !errors.Is(s.Do(cancelled, uses, run), context.Canceled) {
						t.Error("a cancelled call did not fail")
					}
					continue
				}
				wanted[g][to]++
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	if err := q.Finish(); err != nil {
		t.Fatal(err)
	}
	for i, count := range counts {
		for g := range goroutines {
			count -= wanted[g][i]
		}
		if count != 0 {
			t.Errorf("resource %d is off by %d", i, count)
		}
	}
}

func TestAbandonedWaitKeepsTheOrder(t *testing.T) {
	var s Scheduler
	q, gate, uses := s.NewQueue(Options{OutOfOrder: true}), s.NewUserEvent(), []Use{{new(Resource), true}}
	q.Enqueue(Command{After: []*Event{gate}, Uses: uses})
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for waits := false; !waits; {
			s.mu.Lock()
			waits = s.sleepers > 0
			s.mu.Unlock()
		}
		cancel()
	}()
	if err := s.Do(ctx, uses, func() { t.Error("it ran out of its turn") }); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	last := q.Enqueue(Command{Uses: uses})
	if state, _ := last.Poll(); state != Queued {
		t.Error("a later use has overtaken the first")
	}
	gate.End(nil)
	if err := last.Wait(); err != nil {
		t.Error(err)
	}
}
