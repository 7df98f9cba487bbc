package workbench

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"time"
)

// launchAll runs and times the job's launches, each time from the initial contents.
func (s *Session) launchAll(ctx context.Context, report *Report) (err error) {
	for _, b := range s.Buffers() {
		b.Touch()
	}
	initial := &Snapshot{}
	if s.Job.Repeat > 1 {
		if initial, err = s.Snapshot(); err != nil {
			return err
		}
		defer initial.Free()
	}
	runtime.GC() // Decoding a picture leaves garbage, which should not be collected while the clock runs.

	defer func() { err = cmp.Or(err, s.bringBack()) }()
	for repeat := range s.Job.Repeat {
		if repeat > 0 {
			initial.restoreOn(s.Device)
		}
		findings, elapsed, err := s.runOnDevice(ctx, s.Steps...)
		if len(report.Findings) == 0 {
			report.Findings = findings
		}
		if err != nil {
			return err
		}
		report.Launches = append(report.Launches, elapsed)
		if len(findings) > 0 && !s.Job.KeepGoing {
			break
		}
	}
	return nil
}

// Timing sums up several runs of one launch.
type Timing struct {
	Median time.Duration
	Noise  float64 // half the distance between the quartiles, as a share of the median
	Runs   int
}

// TimingOf sums up times, of which there is at least one.
func TimingOf(times []time.Duration) Timing {
	sorted, last := slices.Sorted(slices.Values(times)), len(times)-1
	median := max((sorted[last/2]+sorted[len(times)/2])/2, 1)
	return Timing{median, float64(sorted[last-last/4]-sorted[last/4]) / 2 / float64(median), len(times)}
}

// Measure times the chosen step, each time from the snapshot. It runs it least times or as often as the job repeats,
// and then until a span of time has gone by, so that brief launches get more runs.
func (s *Session) Measure(ctx context.Context, from *Snapshot, least int, span time.Duration) (Timing, error) {
	const most = 1000
	var times []time.Duration
	for start := time.Now(); len(times) < max(least, s.Job.Repeat) || len(times) < most && time.Since(start) < span; {
		from.restoreOn(s.Device)
		_, elapsed, err := s.runOnDevice(ctx, s.Step())
		if err != nil {
			return Timing{}, err
		}
		times = append(times, elapsed)
	}
	return TimingOf(times), s.bringBack()
}
