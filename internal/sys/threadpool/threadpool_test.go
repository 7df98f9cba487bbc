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

// meet needs every index to be run, each once.
func meet(t *testing.T, count int) {
	var arrived sync.WaitGroup
	arrived.Add(count)
	visits := make([]int, count)
	Run(count, func(index int) {
		arrived.Done()
		arrived.Wait()
		visits[index]++
	})
	if slices.Min(visits) != 1 || slices.Max(visits) != 1 {
		t.Errorf("the indices were run %v times", visits)
	}
}

func TestEveryIndexRunsWhetherWorkersSpinSleepOrHaveLeft(t *testing.T) {
	for _, pause := range []time.Duration{0, 0, spinTime, 10 * spinTime, stayTime, 2 * stayTime} {
		time.Sleep(pause)
		meet(t, 3*fanOut)
	}
	meet(t, 1)
	meet(t, len(workers)+2)
}

func TestJobsAtOnceEachGetAllTheirWorkers(t *testing.T) {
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
	for iteration := range 2000 {
		var over atomic.Bool
		Run(4, func(index int) {
			for range iteration % 3 * (1 + index) {
				runtime.Gosched()
			}
			if over.Load() {
				late.Add(1)
			}
		})
		over.Store(true)
	}
	waitForWorkersToLeave()
	if late.Load() > 0 {
		t.Errorf("%d workers worked after Run had returned", late.Load())
	}
}

func waitForWorkersToLeave() {
	for index := range workers {
		for workers[index].state.Load() != absent {
			time.Sleep(stayTime / 10)
		}
	}
}

func TestWorkersKeepNoJobAlive(t *testing.T) {
	Run(8, func(int) {})
	waitForWorkersToLeave()
	for index := range workers {
		if workers[index].offered.Load() != nil {
			t.Errorf("worker %d left with a job in hand", index)
		}
	}
}

func TestWorkersCrossABubble(t *testing.T) {
	count := func(t *testing.T) {
		var arrived atomic.Int32
		Run(2, func(int) {
			for arrived.Add(1); arrived.Load() < 2; {
				runtime.Gosched()
			}
		})
		if arrived.Load() != 2 {
			t.Errorf("%d indices were run", arrived.Load())
		}
	}
	waitForWorkersToLeave()
	synctest.Test(t, count)
	count(t)
	synctest.Test(t, count)
}

func TestASplitCoversEachNumberOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	const piece = 7
	for total := range uint64(200) {
		visits := make([]int, total)
		Split(total, piece, func(start, end uint64) {
			for i := start; i < end; i++ {
				visits[i]++
			}
		})
		if !slices.Equal(visits, slices.Repeat([]int{1}, int(total))) {
			t.Fatalf("%d numbers were covered %v times", total, visits)
		}
	}
}

func TestSplitsKeepToTheirLimit(t *testing.T) {
	defer LimitSplits(0)
	LimitSplits(1)
	var calls atomic.Int32
	Split(1000, 1, func(_, _ uint64) { calls.Add(1) })
	if calls.Load() != 1 {
		t.Errorf("one thread took %d pieces", calls.Load())
	}
}
