package threadpool

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// meet needs every seat to be taken, each once.
func meet(t *testing.T, seats int) {
	var arrived sync.WaitGroup
	arrived.Add(seats)
	visits := make([]int, seats)
	Run(seats, func(seat int) {
		arrived.Done()
		arrived.Wait()
		visits[seat]++
	})
	if slices.Min(visits) != 1 || slices.Max(visits) != 1 {
		t.Errorf("the seats were taken %v times", visits)
	}
}

func TestEverySeatIsTakenWhetherHelpersWatchSleepOrHaveLeft(t *testing.T) {
	for _, pause := range []time.Duration{0, 0, watchTime, 10 * watchTime, stayTime, 2 * stayTime} {
		time.Sleep(pause)
		meet(t, 3*callsEach)
	}
	meet(t, 1)
	meet(t, len(helpers)+2)
}

func TestJobsAtOnceEachGetAllTheirSeats(t *testing.T) {
	var callers sync.WaitGroup
	for caller := range 4 {
		callers.Go(func() {
			random := rand.New(rand.NewPCG(uint64(caller), 1))
			for range 200 {
				meet(t, 1+random.IntN(6))
			}
		})
	}
	callers.Wait()
}

func TestNoWorkOutlivesItsJob(t *testing.T) {
	var late atomic.Int32
	for round := range 2000 {
		var over atomic.Bool
		Run(4, func(seat int) {
			for range round % 3 * (1 + seat) {
				runtime.Gosched()
			}
			if over.Load() {
				late.Add(1)
			}
		})
		over.Store(true)
	}
	if waitForHelpersToLeave(); late.Load() > 0 {
		t.Errorf("%d helpers worked after Run had returned", late.Load())
	}
}

func waitForHelpersToLeave() {
	for seat := range helpers {
		for helpers[seat].state.Load() != absent {
			time.Sleep(stayTime / 10)
		}
	}
}

func TestHelpersKeepNoJobAlive(t *testing.T) {
	Run(8, func(int) {})
	waitForHelpersToLeave()
	for seat := range helpers {
		if helpers[seat].offered.Load() != nil {
			t.Errorf("helper %d left with a job in hand", seat)
		}
	}
}

func TestHelpersCrossABubble(t *testing.T) {
	count := func(t *testing.T) {
		var arrived atomic.Int32
		Run(2, func(int) {
			for arrived.Add(1); arrived.Load() < 2; {
				runtime.Gosched()
			}
		})
		if arrived.Load() != 2 {
			t.Errorf("%d seats were taken", arrived.Load())
		}
	}
	waitForHelpersToLeave()
	synctest.Test(t, count)
	count(t)
	synctest.Test(t, count)
}
