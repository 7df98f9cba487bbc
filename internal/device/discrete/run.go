package discrete

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/simt"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

const (
	// roundsPerSecond turns a time limit into a budget. A tiny loop can go round faster, and so use it up early.
	roundsPerSecond = 100_000_000
	// minGridBlocks is enough to fill any device, however long each block takes.
	minGridBlocks = 4096
)

// run is one launch.
type run struct {
	*executable
	*compiled
	*channel
	ctx      context.Context
	launch   launch.Launch // its Args go on with simt's
	staged   []int
	settings [simt.SettingsBytes]byte
	// Where the device is budgeted and time is limited, these stand for the time that was left before compiling.
	allowed   time.Duration
	budget    uint64
	stopClock context.CancelFunc

	mu       sync.Mutex
	ended    bool // the signal may be another launch's by now
	stopping bool
	outcome
}

func (e *executable) Run(ctx context.Context, l *launch.Launch) (findings []check.Finding, err error) {
	if l, err = e.prepare(l); err != nil {
		return nil, err
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, ctx.Err()
	}
	r := &run{executable: e, ctx: ctx, launch: *l, budget: math.MaxUint64, stopClock: func() {}}
	defer func() { r.stopClock() }()
	if deadline, ok := ctx.Deadline(); e.Language.Budgeted && (ok || l.Timeout > 0) {
		if r.allowed = l.Timeout; ok && (l.Timeout == 0 || time.Until(deadline) < l.Timeout) {
			r.allowed = max(time.Until(deadline), 1)
		}
		r.budget = uint64(r.allowed.Seconds() * roundsPerSecond / simt.RoundsPerPoll)
	}
	r.launch.Args = append(make([]launch.Arg, 0, len(l.Args)+simt.ExtraArgs), l.Args...)
	if r.channel, err = e.takeChannel(); err != nil {
		return nil, err
	}
	err = r.compileAndRun()
	e.giveBack(r.channel, err == nil && !r.stopping)
	if err != nil {
		return nil, err
	}
	return r.conclude()
}

func (r *run) compileAndRun() (err error) {
	if r.staged, err = r.place(r.offloader, r.kernel, r.launch.Args); err != nil {
		return err
	}
	v, err := r.variants.For(&r.launch)
	if err != nil {
		return err
	}
	defer v.Release()
	r.compiled = v.Code
	if err := r.bringOver(); err != nil {
		return err
	}
	r.ctx, r.stopClock = r.launch.StartClock(r.ctx)
	if err := r.runGrids(); err != nil {
		return err
	}
	return errors.Join(r.bringBack(), r.readLog())
}

// eachStaged visits the arguments in the host's memory that the code uses.
func (r *run) eachStaged(visit func(object *ir.Object, arg *launch.Arg) error) error {
	for _, object := range r.Buffers {
		if object.IsParam && slices.Contains(r.staged, object.Param) {
			if err := visit(object, &r.launch.Args[object.Param]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) bringOver() error {
	fresh, err := r.log.reserve(r.offloader, r.Log.Bytes)
	if fresh && err == nil {
		err = r.clearLog()
	}
	if err == nil {
		_, err = r.spills.reserve(r.offloader, int64(8*len(r.Spilled)))
	}
	if err != nil {
		return err
	}
	binary.LittleEndian.PutUint64(r.settings[simt.SettingBudget:], r.budget)
	extra := [simt.ExtraArgs]launch.Arg{
		simt.ArgSettings: {Bytes: r.settings[:]}, simt.ArgLog: {Storage: r.log.Storage},
		simt.ArgSignal: {Storage: r.Signal().Storage}, simt.ArgInputs: {Storage: r.spills.Storage},
	}
	r.launch.Args = append(r.launch.Args, extra[:]...)
	return r.eachStaged(func(_ *ir.Object, arg *launch.Arg) error { return arg.Storage.Upload(arg.StorageOffset, arg.Bytes) })
}

func (r *run) bringBack() error {
	return r.eachStaged(func(object *ir.Object, arg *launch.Arg) error {
		if !r.Written[object] {
			return nil
		}
		return arg.Storage.Download(arg.Bytes, arg.StorageOffset)
	})
}

// runGrids covers the range with grids that the hardware allows and that end soon, in increasing order.
func (r *run) runGrids() error {
	defer r.watch()()
	var total, step, first, blocks [3]uint64
	room := max(r.GridWork/max(r.MaxWork, 1)/uint64(r.block[0]*r.block[1]*r.block[2]), minGridBlocks)
	for d, size := range r.launch.Global {
		total[d] = (size-1)/uint64(r.block[d]) + 1
		step[d] = max(min(total[d], r.MaxGrid[d], room), 1)
		if room /= step[d]; step[d] < total[d] {
			room = 0
		}
	}
	for first[2] < total[2] {
		for d := range blocks {
			blocks[d] = min(step[d], total[d]-first[d])
		}
		// The first runs even if time is already up, so that an endless loop can name itself.
		if first != [3]uint64{} {
			if stopped, err := r.isStopped(); stopped || err != nil {
				r.skipFrom(first)
				return err
			}
		}
		if err := r.runGrid(first, blocks); err != nil {
			return err
		}
		for d := range first {
			if first[d] += blocks[d]; first[d] < total[d] || d == 2 {
				break
			}
			first[d] = 0
		}
	}
	return nil
}

func (r *run) runGrid(first, blocks [3]uint64) error {
	for d, n := range first {
		binary.LittleEndian.PutUint64(r.settings[simt.SettingFirstBlock+8*d:], n)
	}
	buffers, inputs := make([]Place, len(r.Buffers)), make([]uint64, len(r.Inputs))
	for i, object := range r.Buffers {
		if buffers[i] = (Place{r.tables, r.starts[object]}); object.IsParam {
			buffers[i] = Place{r.launch.Args[object.Param].Storage, r.launch.Args[object.Param].StorageOffset}
		}
	}
	for i, in := range r.Inputs {
		inputs[i] = r.launch.Input(r.kernel, in)
	}
	var spilled []byte
	for _, in := range r.Spilled {
		spilled = binary.LittleEndian.AppendUint64(spilled, r.launch.Input(r.kernel, in))
	}
	if spilled != nil {
		if err := r.spills.Upload(0, spilled); err != nil {
			return err
		}
	}
	return r.Stream.Run(r.code, blocks, buffers, inputs)
}

// watch signals the threads when the launch is to stop, until end is called.
func (r *run) watch() (end func()) {
	if r.ctx.Done() == nil || r.Log.Stops.Words == 0 { // no thread would look
		return func() {}
	}
	unwatch := context.AfterFunc(r.ctx, func() {
		if r.allowed == 0 || errors.Is(r.ctx.Err(), context.Canceled) {
			r.stop()
		}
	})
	var timer *time.Timer
	if r.allowed > 0 {
		timer = time.AfterFunc(r.allowed, r.stop)
	}
	return func() {
		if unwatch(); timer != nil {
			timer.Stop()
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.ended = true
	}
}

func (r *run) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.ended {
		r.stopping = true
		r.Signal().Words[simt.SignalStop].Store(1)
	}
}

// isStopped reports whether the host or a thread has stopped the launch.
func (r *run) isStopped() (bool, error) {
	header, err := r.header()
	r.mu.Lock()
	defer r.mu.Unlock()
	isLate := r.ctx.Err() != nil && (r.allowed == 0 || r.Log.Stops.Words == 0)
	return isLate || r.stopping || header != nil && simt.IsStopped(header), err
}
