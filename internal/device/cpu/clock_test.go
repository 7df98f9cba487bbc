package cpu

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kiln/kiln/internal/launch"
)

func TestCompilingWithinALaunchDoesNotCountTowardsItsTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &run{clock: clock{caller: t.Context()}}
		r.launch = &launch.Launch{Timeout: 3 * time.Second}
		r.startClock(r.launch.Timeout)
		defer r.stopClock()
		time.Sleep(time.Second)
		r.pauseFor(time.Minute, func(context.Context) { time.Sleep(time.Minute) })
		for _, isDue := range []bool{false, true} {
			time.Sleep(1500 * time.Millisecond)
			if synctest.Wait(); r.isLate() != isDue || r.stopped.Load() != isDue {
				t.Errorf("late: %v, stopped: %v; want both %v", r.isLate(), r.stopped.Load(), isDue)
			}
		}
	})
}

func TestALaunchDoesNotPauseNearItsCallersDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		r := &run{clock: clock{caller: ctx}}
		r.launch = &launch.Launch{}
		r.startClock(0)
		defer r.stopClock()
		for estimate, want := range map[time.Duration]bool{time.Millisecond: true, time.Second / 2: false} {
			paused := false
			if r.pauseFor(estimate, func(context.Context) { paused = true }); paused != want {
				t.Errorf("paused for %v: %v", estimate, paused)
			}
		}
	})
}
