package kiln

// What package algorithms needs of queues and buffers.

import (
	"context"
	"errors"

	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/runtime/algorithms"
)

func init() {
	algorithms.BufferOf = func(buffer any) *algorithms.Buffer { return buffer.(anyBuffer).erased() }
	algorithms.TargetFor = func(q algorithms.Queue) (*algorithms.Target, error) { return q.(*Queue).algorithmsTarget() }
	algorithms.InTurn = inTurn
}

type anyBuffer interface{ erased() *algorithms.Buffer }

func (b *Buffer[T]) erased() *algorithms.Buffer {
	if b.isMissing() {
		return &algorithms.Buffer{}
	}
	return &algorithms.Buffer{Owner: b.owner, Memory: b.owner.memory}
}

func (q *Queue) algorithmsTarget() (*algorithms.Target, error) {
	if q == nil || q.device.device == nil {
		return nil, errors.New("kiln: the queue has no device: make it with NewQueue")
	}
	if q.target.Load() == nil {
		q.target.Store(algorithms.TargetOf(q.device.device, q.setting.checks, q.device.ID == registry.Ordinary))
	}
	return q.target.Load(), nil
}

func inTurn(ctx context.Context, buffers []algorithms.Use, run func() error) error {
	uses := make([]use, 0, usualBuffers)
	for _, b := range buffers {
		uses = append(uses, b.Owner.(*owner).use(true, b.Writes))
	}
	return perform(ctx, false, uses, run)
}
