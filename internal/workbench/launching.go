package workbench

import (
	"bytes"
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/memory"
)

// launchAll runs and times the job's launches, each from the initial contents.
func (job *Job) launchAll(ctx context.Context, executable device.Executable, b *binding, report *Report) error {
	var snapshots []snapshot
	for _, d := range b.data() {
		d.Touch()
		if job.Repeat > 1 {
			initial, err := memory.Allocate(int64(len(d.Bytes)))
			if err != nil {
				return err
			}
			defer initial.Free()
			copy(initial.Bytes, d.Bytes)
			snapshots = append(snapshots, snapshot{d, initial.Bytes})
		}
	}
	runtime.GC() // Decoding a picture leaves garbage, which should not be collected while the clock runs.

	for round := range job.Repeat {
		if round == 1 {
			snapshots = slices.DeleteFunc(snapshots, snapshot.isNeedless)
		}
		if round > 0 {
			for _, s := range snapshots {
				copy(s.of.Bytes, s.initial)
			}
		}
		findings, elapsed, err := job.launchOnce(ctx, executable, b)
		if len(report.Findings) == 0 {
			report.Findings = findings
		}
		if err != nil {
			return err
		}
		report.Launches = append(report.Launches, elapsed)
		if len(findings) > 0 && !job.KeepGoing {
			break
		}
	}
	return nil
}

func (job *Job) launchOnce(ctx context.Context, executable device.Executable, b *binding) ([]check.Finding, time.Duration, error) {
	if err := ctx.Err(); err != nil {
		return nil, 0, err
	}
	if job.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, job.Timeout)
		defer cancel()
	}
	start := time.Now()
	findings, err := executable.Run(ctx, &b.launch)
	return findings, time.Since(start), err
}

// snapshot is what a buffer or image held before the first launch.
type snapshot struct {
	of      *data
	initial []byte
}

// isNeedless reports, after one launch, whether the data is only read. Its declaration is not enough, since a
// kernel can cast const away.
func (s snapshot) isNeedless() bool { return isInput(s.of.param) && bytes.Equal(s.of.Bytes, s.initial) }
