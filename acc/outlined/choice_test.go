package outlined

import (
	"testing"
	"time"
)

// play gives a contest made-up times, and returns the time that so many executions take in all.
func play(c *contest, executions int, serial, launch func(run int) time.Duration) (total time.Duration) {
	const iterations = 1000
	for run := range executions {
		isSerial, took := c.next(&Traits{Work: 50, HasLoops: true, IsIrregular: true}, iterations, 1) != "", launch(run)
		if isSerial {
			took = serial(run)
		}
		c.note(isSerial, iterations, took)
		total += took
	}
	return total
}

func TestContestsCostLittleMoreThanTheFasterWay(t *testing.T) {
	const ms, executions = time.Millisecond, 4000
	steady := func(d time.Duration) func(int) time.Duration { return func(int) time.Duration { return d } }
	between := func(from, to int, during, otherwise time.Duration) func(int) time.Duration {
		return func(run int) time.Duration {
			if from <= run && run < to {
				return during
			}
			return otherwise
		}
	}
	for name, c := range map[string]struct{ serial, launch func(int) time.Duration }{
		"launches win":            {steady(20 * ms), steady(ms)},
		"the serial loop wins":    {steady(ms), steady(20 * ms)},
		"launches start slowly":   {steady(3 * ms), between(0, 3, 5*ms, ms)},
		"some launches compile":   {steady(3 * ms), between(5, 8, 30*ms, ms)},
		"launches become slow":    {steady(3 * ms), between(2000, executions, 9*ms, ms)},
		"the serial loop was hit": {between(0, 4, 3*ms, ms), steady(2 * ms)},
	} {
		var best time.Duration
		for run := range executions {
			best += min(c.serial(run), c.launch(run))
		}
		if got := play(&contest{patience: minPatience}, executions, c.serial, c.launch); got > best*106/100 {
			t.Errorf("%s: took %v, where %v would do", name, got, best)
		}
	}
}
