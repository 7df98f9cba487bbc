// Package specialize compiles a kernel for the launches that it is given. It decides how much of a launch the code may
// take for granted, and keeps the code for later launches.
package specialize

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
)

// Pass is the name by which specialising on sizes and integer arguments is disabled, as if it were a pass.
const Pass = "specialise"

// Set is a kernel's variants: its code for different launches. It may be used from many goroutines.
type Set[Code any] struct {
	Kernel *ir.Kernel
	Level  check.Level
	Passes pass.Options
	// Describe, if it is not nil, appends whatever else of a launch the device's code depends on.
	Describe func(numbers []uint64, l *launch.Launch, grouped bool) []uint64
	Build    func(Job) (Code, error)
	Variants Cache[*choice, Code]

	// With a Disk, Build may store its code on the job's shelf, and Restore is first asked to load it from there.
	// Device is then all that decides the code, apart from the kernel, the level, the passes and the launch.
	Disk    *Disk
	Device  string
	Restore func(*Shelf) (code Code, found bool)

	families Cache[string, *family] // by lower.Key
	only     atomic.Pointer[family] // of a kernel whose uniform launches without a heap all have the empty key
}

// Job is a variant to compile.
type Job struct {
	*pass.Unit                // of ir.StageCore, with what the variant may take for granted as its Facts
	Grouped    bool           // the kernel uses its groups, so Facts has their size
	Launch     *launch.Launch // one of those that the code is to serve; its buffers may not be touched
	Shelf      *Shelf         // nil unless the code may be kept on disk
	Strategy   *abi.Strategy  // nil unless the job is an Alternative

	InlinedSize int // as in lower.Program
}

// Variant is an entry of Set.Variants.
type Variant[Code any] = Entry[*choice, Code]

// descriptions keeps a launch that needs no compiling from allocating.
var descriptions = sync.Pool{New: func() any { return new([]uint64) }}

// For returns code that suits a prepared launch. The caller releases it.
func (s *Set[Code]) For(ctx context.Context, l *launch.Launch) (*Variant[Code], error) {
	f, err := s.familyFor(ctx, l)
	if err != nil {
		return nil, err
	}
	description := descriptions.Get().(*[]uint64)
	defer descriptions.Put(description)
	*description = s.describe(f, l, (*description)[:0])
	suits := func(c *choice) bool { return c.family == f && c.suits(*description) }
	return s.Variants.Get(ctx, suits, func() (*choice, Compiler[Code]) {
		c, l := f.choose(*description), detach(s.Kernel, l)
		return c, func(ctx context.Context) (Code, error) { return s.compile(ctx, c, l, nil) }
	})
}

func (s *Set[Code]) familyFor(ctx context.Context, l *launch.Launch) (*family, error) {
	if f := s.only.Load(); f != nil && l.Whole == nil && l.Heap == nil {
		return f, nil
	}
	key := lower.Key(s.Kernel, l)
	lowered, err := byKey(ctx, &s.families, key, s.Kernel, l, s.newFamily)
	if err != nil {
		return nil, err
	}
	defer lowered.Release()
	if key == "" && l.Heap == nil {
		s.only.Store(lowered.Code)
	}
	return lowered.Code, nil
}

// Alternative compiles a variant again, for one of its launches and with another strategy. The caller owns the code.
func (s *Set[Code]) Alternative(
	ctx context.Context, variant *Variant[Code], l *launch.Launch, strategy *abi.Strategy,
) (code Code, err error) {
	c := *variant.key
	c.family = cmp.Or(c.twin, c.family)
	err = contain(func() (err error) {
		code, err = s.compile(ctx, &c, l, strategy)
		return err
	})
	return code, err
}

// Inlined returns a function that compiles a variant again with no subroutines, and may outlive the launch. The caller
// releases what that gives.
func (s *Set[Code]) Inlined(variant *Variant[Code], l *launch.Launch) Compiler[*Variant[Code]] {
	c, l := *variant.key, detach(s.Kernel, l)
	c.family = c.family.inlined()
	return func(ctx context.Context) (e *Variant[Code], err error) {
		e = &Variant[Code]{key: &c, free: s.Variants.Free}
		e.users.Store(1)
		e.Code, err = s.Alternative(ctx, e, l, nil)
		return e, err
	}
}

func (s *Set[Code]) compile(
	ctx context.Context, c *choice, l *launch.Launch, strategy *abi.Strategy,
) (code Code, err error) {
	shelf := c.shelf(c.family, strategy)
	if shelf != nil && strategy == nil && c.family.Calls && !c.family.inlines { // An earlier run may have got that far.
		twin := c.family.inlined()
		if code, found := s.Restore(c.shelf(twin, nil)); found {
			c.twin = twin
			return code, nil
		}
	}
	if shelf != nil {
		if code, found := s.Restore(shelf); found {
			return code, nil
		}
	}
	job, err := s.job(ctx, c, l)
	if err != nil {
		return code, err
	}
	if shelf != nil {
		job.Shelf, shelf.since = shelf, time.Now().Add(-c.family.lowering)
	}
	job.Strategy = strategy
	return s.Build(job)
}

func (s *Set[Code]) job(ctx context.Context, c *choice, l *launch.Launch) (Job, error) {
	if err := s.lower(ctx, c.family, l); err != nil {
		return Job{}, err
	}
	core := c.family.core
	if c.family.inlines && analysis.FindFeatures(core.Func).NeedsGroupSize() != c.family.Grouped {
		return Job{}, errors.New("the subroutines change whether the kernel uses its groups")
	}
	own := core.Func.Clone()
	removeIndexTests(own, c.passedTests())
	unit := pass.NewUnit(own, c.facts(), s.options(ctx))
	return Job{Unit: unit, Grouped: c.family.Grouped, Launch: l, InlinedSize: core.InlinedSize}, nil
}

// Lowered returns what compile makes of a kernel for the launches that have the same lower.Key as l.
func Lowered[Code any](
	ctx context.Context, cache *Cache[string, Code], kernel *ir.Kernel, l *launch.Launch,
	compile func(context.Context, *launch.Launch) (Code, error),
) (*Entry[string, Code], error) {
	return byKey(ctx, cache, lower.Key(kernel, l), kernel, l, compile)
}

func byKey[Code any](
	ctx context.Context, cache *Cache[string, Code], key string, kernel *ir.Kernel, l *launch.Launch,
	compile func(context.Context, *launch.Launch) (Code, error),
) (*Entry[string, Code], error) {
	return cache.Get(ctx, func(other string) bool { return other == key }, func() (string, Compiler[Code]) {
		l := detach(kernel, l)
		return key, func(ctx context.Context) (Code, error) { return compile(ctx, l) }
	})
}

// detach copies what the compiler reads of a launch, which its caller may reuse while compiling goes on.
func detach(kernel *ir.Kernel, l *launch.Launch) *launch.Launch {
	own := *l
	own.Args = slices.Clone(l.Args)
	for i, param := range kernel.Params {
		own.Args[i].Mappings = slices.Clone(l.Args[i].Mappings)
		if param.Kind == ir.ParamValue || param.Kind == ir.ParamSampler {
			own.Args[i].Bytes = slices.Clone(l.Args[i].Bytes)
		}
	}
	return &own
}

// Outcome is what a launch gives if err kept it from getting its code. A deadline that has passed is a finding.
func Outcome(kernel *ir.Kernel, l *launch.Launch, err error) ([]check.Finding, error) {
	if !errors.Is(err, context.DeadlineExceeded) {
		return nil, err
	}
	faults := check.NewCollector(kernel, l)
	faults.RecordTimeout(source.Pos{}, 0, 0)
	return faults.Findings(), nil
}

// Inspect hands to look what would be compiled for a launch if it were the first. It keeps nothing.
func (s *Set[Code]) Inspect(l *launch.Launch, look func(Job) error) error {
	l, err := l.Prepared(s.Kernel)
	if err != nil {
		return err
	}
	if l.HasParts(s.Kernel) {
		l = slices.Collect(l.Parts())[0]
	}
	return contain(func() error {
		f, err := s.newFamily(context.Background(), l)
		if err != nil {
			return err
		}
		job, err := s.job(context.Background(), f.choose(s.describe(f, l, nil)), l)
		if err != nil {
			return err
		}
		return look(job)
	})
}

// Clear frees the code, once the launches that use it have ended.
func (s *Set[Code]) Clear() {
	s.only.Store(nil)
	s.families.Clear()
	s.Variants.Clear()
}

func (s *Set[Code]) options(ctx context.Context) pass.Options {
	options := s.Passes
	options.Context = ctx
	return options
}

func (s *Set[Code]) newFamily(ctx context.Context, l *launch.Launch) (*family, error) {
	f := &family{kernel: s.Kernel}
	if s.Disk != nil && lower.FrontSize(s.Kernel) >= s.Disk.MinSize {
		root := &Shelf{disk: s.Disk, kernel: s.Kernel, digest: digestOf(s.Kernel)}
		f.shelf = root.under(root.digest.sum, s.Device, s.Level, s.Passes.Disabled, s.Passes.AsIfLarge,
			lower.Key(s.Kernel, l))
	}
	if !f.shelf.Load(&f.traits) {
		if err := s.lower(ctx, f, l); err != nil {
			return nil, err
		}
		f.traits = traitsOf(s.Kernel, f.core, s.Passes.Enabled(Pass))
	}
	f.changes = make([]int, len(f.Inputs))
	return f, nil
}

// lower gives a family its core, if it has none yet.
func (s *Set[Code]) lower(ctx context.Context, f *family, l *launch.Launch) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.core != nil {
		return nil
	}
	start, options := time.Now(), s.options(ctx)
	if f.inlines {
		options.Subroutine = nil
	}
	program, err := lower.KernelWith(options, s.Kernel, l, s.Level)
	if err != nil {
		return err
	}
	opt.ReadStructArguments(program.Func, s.Kernel)
	f.core, f.lowering = program, time.Since(start)
	return nil
}

func (s *Set[Code]) describe(f *family, l *launch.Launch, numbers []uint64) []uint64 {
	numbers = f.describe(l, numbers)
	if s.Describe != nil {
		numbers = s.Describe(numbers, l, f.Grouped)
	}
	return numbers
}
