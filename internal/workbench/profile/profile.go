// Package profile says where a launch's time goes. Its time and the device's limits are measured on the device.
// Operations, bytes and lanes are counted on the interpreter, in a sample of the groups if all would take long.
package profile

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/workbench"
)

// Profile describes one launch.
type Profile struct {
	Device, Kernel string
	Range          launch.Range // with the group size that the device would choose
	Lanes          int
	workbench.Timing
	Limits Limits

	Groups  uint64 // how many were counted; 0 if even one would take too long
	Total   Work
	Traffic float64 // bytes to and from buffers and images, counting each at most once read and once written
	Lines   []Line  // in the order of the source
	Remarks []device.Remark
}

// Work is what was counted, scaled to the whole launch.
type Work struct {
	Cost     float64 // operations on whole vectors, with the slow kinds weighted
	Busy     float64 // the part of Cost whose lanes had work-items
	Flops    float64
	Integers float64
	Bytes    float64 // that were asked of buffers and images
}

// Fullness is the share of lanes that had work-items.
func (w Work) Fullness() float64 { return w.Busy / max(w.Cost, 1e-9) }

func (w *Work) add(other Work, times float64) {
	*w = Work{w.Cost + other.Cost*times, w.Busy + other.Busy*times, w.Flops + other.Flops*times,
		w.Integers + other.Integers*times, w.Bytes + other.Bytes*times}
}

// Line is the work of one line of the source.
type Line struct {
	Pos source.Pos // with no column
	Work
}

// Take profiles a session's chosen launch, which starts from the snapshot. It leaves the data in no certain state.
func Take(ctx context.Context, s *workbench.Session, from *workbench.Snapshot) (*Profile, error) {
	step, info := s.Step(), s.Device.Info()
	printed := step.Launch.Output
	step.Launch.Output = io.Discard
	defer func() { step.Launch.Output = printed }()
	l, err := step.Launch.Prepared(step.Kernel)
	if err != nil {
		return nil, err
	}
	p := &Profile{Device: info.Description, Kernel: step.Kernel.Label(), Range: l.Range, Lanes: max(info.Lanes, 1)}
	if p.Timing, err = s.Measure(ctx, from, 5, 200*time.Millisecond); err != nil {
		return nil, err
	}
	from.Restore()
	if err := p.count(ctx, step.Kernel, l); err != nil {
		return nil, err
	}
	if p.Limits, err = measureLimits(ctx, s.Device, int64(p.Traffic)); err != nil {
		return nil, err
	}
	// The remarks are on the kernel's own code, not on the shadows that every check would add.
	executable, err := s.Device.Load(step.Kernel, min(s.Checks, check.Safe))
	if err != nil {
		return nil, err
	}
	defer executable.Release()
	if remarker, ok := executable.(device.Remarker); ok {
		p.Remarks, err = remarker.Remarks(step.Launch)
	}
	slices.SortFunc(p.Remarks,
		func(a, b device.Remark) int { return cmp.Or(byLine(a.Pos, b.Pos), cmp.Compare(a.Text, b.Text)) })
	p.Remarks = slices.CompactFunc(p.Remarks,
		func(a, b device.Remark) bool { return byLine(a.Pos, b.Pos) == 0 && a.Text == b.Text })
	return p, err
}

func byLine(a, b source.Pos) int {
	return cmp.Or(cmp.Compare(a.File.Name, b.File.Name), cmp.Compare(a.Line, b.Line))
}

// Rate gives an amount of the launch's work in billions a second.
func (p *Profile) Rate(amount float64) float64 { return amount / float64(p.Median.Nanoseconds()) }

// Arithmetic gives the work and the limit of the kind that matters: floating-point, unless there is next to none.
func (p *Profile) Arithmetic() (amount, limit float64, unit string) {
	if p.Total.Flops*20 < p.Total.Integers {
		return p.Total.Integers, p.Limits.Integers, "integer Gop/s"
	}
	return p.Total.Flops, p.Limits.Flops, "GFLOP/s"
}
