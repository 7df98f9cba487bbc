package discrete

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/simt"
	"github.com/kiln/kiln/internal/device/specialize"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

// iterationsPerSecond turns a time limit into a budget. A tiny loop can run faster, and so use it up early.
const iterationsPerSecond = 100_000_000

// run is one launch.
type run struct {
	*executable
	*compiled
	*channel
	sequence *sequence // nil for a launch by itself
	ctx      context.Context
	launch   launch.Launch // its Args go on with simt's
	staged   []int
	watchers []func() bool // each ends a wait to stop the launch
	// Where the device is budgeted and time is limited, these stand for the time that was left before compiling.
	allowed   time.Duration
	budget    uint64
	stopClock context.CancelFunc

	mu       sync.Mutex
	ended    bool // the signal may be another launch's by now
	stopping bool
	outcome
}

func (e *executable) Run(ctx context.Context, l *launch.Launch) ([]check.Finding, error) {
	return e.runIn(ctx, nil, l)
}

func (e *executable) runIn(ctx context.Context, s *sequence, l *launch.Launch) (findings []check.Finding, err error) {
	if l, err = e.prepare(e.kernel, l); err != nil {
		return nil, err
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, ctx.Err()
	} else if l.HasParts(e.kernel) {
		return specialize.RunParts(ctx, e, l)
	}
	if !e.hasFaulted.Load() {
		if findings, err = e.runWith(ctx, s, &e.optimistic, l); !errors.Is(err, errReplay) {
			return findings, err
		}
		e.hasFaulted.Store(true)
	}
	return e.runWith(ctx, s, &e.reporting, l)
}

// errReplay ends a launch whose threads have met a fault that they do not report.
var errReplay = errors.New("the launch must be replayed")

func (e *executable) runWith(
	ctx context.Context, s *sequence, variants *specialize.Set[*compiled], l *launch.Launch,
) (findings []check.Finding, err error) {
	r := &run{executable: e, sequence: s, ctx: ctx, launch: *l, budget: math.MaxUint64, stopClock: func() {}}
	defer func() { r.stopClock() }()
	if deadline, ok := ctx.Deadline(); e.Language.Budgeted && (ok || l.Timeout > 0) {
		r.allowed = l.Timeout
		if ok && (l.Timeout == 0 || time.Until(deadline) < l.Timeout) {
			r.allowed = max(time.Until(deadline), 1)
		}
		r.budget = uint64(r.allowed.Seconds() * iterationsPerSecond / simt.IterationsPerPoll)
	}
	if s != nil {
		r.channel = s.channel
	} else if r.channel, err = e.takeChannel(); err != nil {
		return nil, err
	}
	r.args = append(append(r.args[:0], l.Args...), make([]launch.Arg, simt.ExtraArgs)...)
	r.launch.Args = r.args[:len(l.Args)]
	err = r.compileAndRun(variants)
	if isFit := (err == nil || errors.Is(err, errReplay)) && !r.stopping; s == nil {
		defer e.giveBack(r.channel, isFit)
	} else if !isFit {
		s.isUnfit = true
	}
	if err != nil {
		return specialize.Outcome(e.kernel, l, err)
	}
	return r.conclude()
}

func (r *run) compileAndRun(variants *specialize.Set[*compiled]) (err error) {
	if r.staged, err = r.place(r.gpu, r.kernel, r.launch.Args); err != nil {
		return err
	}
	v, err := variants.For(r.ctx, &r.launch)
	if err != nil {
		return err
	}
	if r.sequence == nil {
		defer v.Release()
	} else {
		r.sequence.running = append(r.sequence.running, v)
	}
	r.compiled = v.Code
	if err := r.bringOver(); err != nil {
		return err
	}
	if r.ShadowBytes > 0 {
		s, err := r.takeShadow(int64(r.shadowBlocks()) * r.ShadowBytes)
		if err != nil {
			return fmt.Errorf("shadow memory for local memory: %w", err)
		}
		defer r.keepShadow(s)
		r.launch.Args[len(r.kernel.Params)+simt.ArgShadows].Storage = s.Storage
	}
	r.ctx, r.stopClock = r.launch.StartClock(r.ctx)
	if err := r.coverRange(); err != nil {
		return err
	}
	return r.bringBack()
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
	if _, err := r.spills.reserve(r.gpu, int64(8*len(r.Spilled))); err != nil {
		return err
	}
	r.settings = append(r.settings[:0], make([]byte, simt.SettingStarts+8*len(r.Buffers))...)
	binary.LittleEndian.PutUint64(r.settings[simt.SettingBudget:], r.budget)
	extra := [simt.ExtraArgs]launch.Arg{
		simt.ArgSettings: {Bytes: r.settings},
		simt.ArgSignal:   {Storage: r.Signal().Storage}, simt.ArgInputs: {Storage: r.spills.Storage},
	}
	r.launch.Args = append(r.launch.Args, extra[:]...)
	return r.eachStaged(func(_ *ir.Object, arg *launch.Arg) error {
		return arg.Storage.Upload(arg.StorageOffset, arg.Bytes)
	})
}

func (r *run) bringBack() error {
	return r.eachStaged(func(object *ir.Object, arg *launch.Arg) error {
		if !r.Written[object] {
			return nil
		}
		return arg.Storage.Download(arg.Bytes, arg.StorageOffset)
	})
}

// watch has the threads signalled when the launch is to stop, from now until unwatch.
func (r *run) watch() {
	if r.watchers != nil || r.ctx.Done() == nil || r.Log.Stops.Words == 0 { // or else no thread would look
		return
	}
	r.watchers = append(r.watchers, context.AfterFunc(r.ctx, func() {
		if r.allowed == 0 || errors.Is(r.ctx.Err(), context.Canceled) {
			r.stop()
		}
	}))
	if r.allowed > 0 {
		r.watchers = append(r.watchers, time.AfterFunc(r.allowed, r.stop).Stop)
	}
}

func (r *run) unwatch() {
	for _, end := range r.watchers {
		end()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = true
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
func (r *run) isStopped() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	isLate := r.ctx.Err() != nil && (r.allowed == 0 || r.Log.Stops.Words == 0)
	return isLate || r.stopping || r.stopped
}
