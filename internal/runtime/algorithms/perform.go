package algorithms

// Bringing an algorithm's operands to where it runs.

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/launch/pointsto"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/runtime/deepcopy"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/sys/jit"
)

// task is one call of an algorithm, with the two ways to carry it out.
type task struct {
	operands []operand
	// These say where the plain loop is quicker: on any device, on a CPU, and on a GPU.
	isShort, slowOnCPU, slowOnGPU bool
	isCounting                    bool // the kernels take at most maxCounted elements
	// mayStop lets the context end the kernels. The others may work in place, where stopping would lose elements.
	mayStop bool
	plain   func() error
	kernels func(j *job, operands []array) error
}

func (t *task) perform(ctx context.Context, q Queue) error {
	on, err := TargetFor(q)
	if err != nil {
		return err
	}
	var uses []Use
	for _, o := range t.operands {
		if o.buffer == nil {
			continue
		} else if o.buffer.Memory == nil {
			return ErrNoBuffer
		}
		if i := slices.IndexFunc(uses, func(u Use) bool { return u.Memory == o.buffer.Memory }); i >= 0 {
			uses[i].Writes = uses[i].Writes || o.writes
		} else {
			uses = append(uses, Use{o.buffer, o.writes})
		}
	}
	if uses == nil {
		return t.performGuarded(ctx, on)
	}
	return InTurn(ctx, uses, func() error { return t.performGuarded(ctx, on) })
}

// performGuarded makes an error of a slice that cannot be written, or that lies past the end of its mapped file.
func (t *task) performGuarded(ctx context.Context, on *Target) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	jit.CatchFaults()
	bad := launch.CatchBadAddress(func() { err = t.performOn(ctx, on) })
	return cmp.Or(bad, err)
}

func (t *task) performOn(ctx context.Context, on *Target) error {
	isPresent := func(o operand) bool { return o.buffer == nil && on.space.Holds(o.Bytes) }
	mustStay := on.space != nil && slices.ContainsFunc(t.operands, isPresent)
	isLong := t.isCounting && slices.ContainsFunc(t.operands, func(o operand) bool { return o.isLong() })
	isPlain := !eager && (t.isShort || on.isPlain || t.slowOnCPU && !on.isGPU || t.slowOnGPU && on.discrete != nil)
	switch {
	case isLong && mustStay:
		return fmt.Errorf("algo: a slice in a data region may have at most %d elements here", maxCounted)
	case isLong || isPlain && !mustStay:
		if err := t.place(nil); err != nil {
			return err
		}
		return t.plain()
	}
	if err := t.place(on.discrete); err != nil {
		return err
	}
	if on.space == nil || lists.All(t.operands, func(o operand) bool { return o.buffer != nil }) {
		return t.runJob(ctx, on)
	}
	return t.runOnCopies(ctx, on)
}

// place brings the buffers to a device, or to the host if that is nil.
func (t *task) place(d device.Discrete) (err error) {
	for i, o := range t.operands {
		if o.buffer != nil && len(o.Bytes) > 0 {
			if t.operands[i].Storage, err = o.buffer.Memory.Place(d, o.writes); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *task) runJob(ctx context.Context, on *Target) (err error) {
	if !t.mayStop {
		ctx = context.Background()
	}
	j := on.newJob(ctx)
	defer func() {
		err = cmp.Or(j.end(), err)
		if cause := recover(); cause != nil {
			lack, ok := cause.(outOfMemory)
			if !ok {
				panic(cause)
			}
			err = fmt.Errorf("algo: %w", lack.error)
		}
	}()
	for i := range t.operands {
		j.operands[i] = t.operands[i].array
	}
	return t.kernels(j, j.operands[:])
}

// runOnCopies treats slices as a launch does, so that data regions count.
func (t *task) runOnCopies(ctx context.Context, on *Target) error {
	l := &deepcopy.Launch{Linked: &launch.Arg{}}
	var copied []*operand
	for i := range t.operands {
		if o := &t.operands[i]; o.buffer == nil && len(o.Bytes) > 0 {
			root := deepcopy.Root{Type: o.slice, Path: pointsto.New(), Word: make([]byte, 8), Arg: &launch.Arg{}}
			if root.Path.Use(source.Pos{}); o.writes {
				root.Path.Write(source.Pos{})
			}
			header := unsafe.Slice(&o.Bytes[0], o.len()) // has the length of the slice that it stands for
			l.Point(&root, unsafe.Pointer(&header))
			l.Roots, copied = append(l.Roots, root), append(copied, o)
		}
	}
	l.Run = func() error {
		for i, root := range l.Roots {
			copied[i].Storage = root.Arg.Storage
			copied[i].StorageOffset = root.Arg.StorageOffset + int64(binary.LittleEndian.Uint64(root.Word))
		}
		return t.runJob(ctx, on)
	}
	return on.space.Run(ctx, l)
}
