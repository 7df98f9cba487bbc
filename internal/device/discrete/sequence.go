package discrete

import (
	"context"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/specialize"
	"github.com/kiln/kiln/internal/launch"
)

// Starter is a Stream that can queue grids, and runs them in order.
type Starter interface {
	Start(code Code, blocks [3]uint64, buffers []Place, inputs []uint64) error
	// Wait returns when all the grids have ended.
	Wait() error
}

// Sharer is a Driver whose device can write straight to memory of the host.
type Sharer interface {
	AllocateShared(size int64) (launch.Storage, error)
}

func (d *gpu) HasShuffles() bool { return d.Language.Shuffles }

func (d *gpu) AllocateResult(size int64) (launch.Storage, error) {
	if sharer, ok := d.driver.(Sharer); ok {
		return sharer.AllocateShared(max(size, 1))
	}
	return d.Allocate(size)
}

// sequence keeps one channel for all its launches, since a stream runs its grids in order.
type sequence struct {
	*gpu
	channel *channel // nil until there is something to wait for
	isUnfit bool
	running []*specialize.Variant[*compiled]
}

func (d *gpu) NewSequence() device.Sequence { return &sequence{gpu: d} }

func (s *sequence) Run(ctx context.Context, e device.Executable, l *launch.Launch) (_ []check.Finding, err error) {
	if s.channel == nil {
		if s.channel, err = s.takeChannel(); err != nil {
			s.channel = nil
			return nil, err
		}
	}
	return e.(*executable).runIn(ctx, s, l)
}

func (s *sequence) Wait() (err error) {
	if s.channel == nil {
		return nil
	}
	if starter, ok := s.channel.Stream.(Starter); ok {
		err = starter.Wait()
	}
	for _, v := range s.running {
		v.Release()
	}
	s.giveBack(s.channel, err == nil && !s.isUnfit)
	*s = sequence{gpu: s.gpu}
	return err
}

// starter is nil if the launch must be waited for, since the host has something to do when it has ended.
func (r *run) starter() Starter {
	if r.sequence == nil || r.Log.IsUsed() || r.staged != nil || r.Spilled != nil {
		return nil
	}
	starter, _ := r.Stream.(Starter)
	return starter
}
