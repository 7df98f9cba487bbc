package kiln

// What package algorithms needs of queues and buffers.

import (
	"context"
	"errors"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/runtime/algorithms"
)

func init() {
	algorithms.BufferOf = func(buffer any) *algorithms.Buffer { return buffer.(anyBuffer).erased() }
	algorithms.Perform = performAlgorithm
}

type anyBuffer interface{ erased() *algorithms.Buffer }

func (b *Buffer[T]) erased() *algorithms.Buffer {
	if b.isMissing() {
		return &algorithms.Buffer{}
	}
	return &algorithms.Buffer{Owner: b.owner, Memory: b.owner.memory}
}

func performAlgorithm(
	ctx context.Context, on algorithms.Queue, buffers []algorithms.Use, run func(device.Device, check.Level) error,
) error {
	q := on.(*Queue)
	if q == nil || q.device.device == nil {
		return errors.New("kiln: the queue has no device: make it with NewQueue")
	}
	var uses []use
	for _, b := range buffers {
		uses = append(uses, b.Owner.(*owner).use(true, b.Writes))
	}
	return perform(ctx, false, uses, func() error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return run(q.device.device, q.setting.checks)
	})
}
