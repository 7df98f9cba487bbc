package workbench

import (
	"bytes"
	"cmp"
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/memory"
	"github.com/kiln/kiln/internal/mirror"
)

// launchAll runs and times the job's launches, each round from the initial contents.
func (s *Session) launchAll(ctx context.Context, report *Report) (err error) {
	for _, b := range s.Buffers() {
		b.data.Touch()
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
	for round := range s.Job.Repeat {
		if round > 0 {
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

// Snapshot is what a session's buffers and images held at one time.
type Snapshot struct {
	copies   []snapshotCopy
	isSifted bool
}

type snapshotCopy struct {
	of         Buffer
	live       []byte // the contents, or the record of which are unset
	kept       *memory.Block
	to, from   mirror.Use // of live and kept
	isOnlyRead bool
}

// Snapshot copies the session's data. The caller frees the copy.
func (s *Session) Snapshot() (*Snapshot, error) {
	snapshot := &Snapshot{}
	for _, b := range s.Buffers() {
		parts := [][]byte{b.data.Bytes}
		if b.data.unset != nil {
			parts = append(parts, b.data.unset.Bytes)
		}
		for _, live := range parts {
			kept, err := memory.Allocate(int64(len(live)))
			if err != nil {
				snapshot.Free()
				return nil, err
			}
			copy(kept.Bytes, live)
			snapshot.copies = append(snapshot.copies, snapshotCopy{of: b, live: live, kept: kept, to: s.mirrorOf(b.data).UseAll(), from: mirror.New(kept.Bytes).UseAll()})
		}
	}
	return snapshot, nil
}

// Restore undoes the launches since the snapshot. An input that the first of them left alone is not copied again;
// its declaration is not enough, since a kernel can cast const away.
func (s *Snapshot) Restore() { s.restoreOn(nil) }

// restoreOn is Restore within a device's own memory, if it has any.
func (s *Snapshot) restoreOn(d device.Device) {
	discrete, _ := d.(device.Discrete)
	for i := range s.copies {
		c := &s.copies[i]
		if !s.isSifted {
			c.isOnlyRead = c.of.IsInput && c.to.NewerOn() == nil && bytes.Equal(c.live, c.kept.Bytes)
		}
		if c.isOnlyRead {
			continue
		}
		// A device with no room for the snapshot gets it from the host each time.
		if done, _ := mirror.CopyOn(discrete, c.to, c.from); !done {
			copy(c.live, c.kept.Bytes)
			c.to.Wrote(nil, c.to.Span)
		}
	}
	s.isSifted = true
}

// RestoreAll is Restore for when the first launch may have been stopped part of the way through.
func (s *Snapshot) RestoreAll() {
	s.isSifted = false
	s.Restore()
}

// Contents returns what one of the session's buffers held.
func (s *Snapshot) Contents(b Buffer) []byte {
	return s.copies[slices.IndexFunc(s.copies, func(c snapshotCopy) bool { return c.of.data == b.data })].kept.Bytes
}

// Free gives back the snapshot's memory. s may be nil.
func (s *Snapshot) Free() {
	if s == nil {
		return
	}
	for _, c := range s.copies {
		c.from.Free()
		c.kept.Free()
	}
	s.copies = nil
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

// Measure times the chosen step, each time from the snapshot. It runs it least times, and then until a span of
// time has gone by, so that brief launches get more runs.
func (s *Session) Measure(ctx context.Context, from *Snapshot, least int, span time.Duration) (Timing, error) {
	const most = 1000
	var times []time.Duration
	for start := time.Now(); len(times) < least || len(times) < most && time.Since(start) < span; {
		from.restoreOn(s.Device)
		_, elapsed, err := s.runOnDevice(ctx, s.Step())
		if err != nil {
			return Timing{}, err
		}
		times = append(times, elapsed)
	}
	return TimingOf(times), s.bringBack()
}
