// Package pass is the pass manager. Each part of the compiler is a Pipeline: a table of named passes, which one loop
// runs, times, dumps, verifies and, where they are optional, skips.
package pass

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/launch"
)

// Options say which passes run and who watches them. The zero value runs them all, unwatched.
type Options struct {
	Disabled []string  // optional passes to skip
	Verify   bool      // check the IR after each pass
	Dump     io.Writer // takes each pass's name and time, and the IR after it
	DumpOnly []string  // if not nil, the only passes whose IR is dumped
	// Subroutine is nil unless the device takes ir.OpPureCall. It runs the optimiser on a function that may become a
	// subroutine, and leaves a poll in each loop that may run long.
	Subroutine func(*Unit) error
	// AsIfLarge has small kernels test what is done for large ones: every function that can be a subroutine is one.
	AsIfLarge bool
	// Observe is shown the function after each run of a pass that may have changed it.
	Observe func(name string, f *ir.Func)
	// Context, if not nil, ends a pipeline between two passes once it is done.
	Context context.Context
}

// Enabled reports whether an optional pass is to run.
func (o *Options) Enabled(name string) bool { return !slices.Contains(o.Disabled, name) }

// CodeDump is where a back end's listing is to go, or nil.
func (o *Options) CodeDump() io.Writer {
	if o.DumpOnly != nil {
		return nil
	}
	return o.Dump
}

// Unit is a function on its way through the pipelines. A pass may replace Func.
type Unit struct {
	analysis.Cache
	Options
}

// NewUnit returns a unit for f. facts may be nil until the optimiser runs.
func NewUnit(f *ir.Func, facts *analysis.Facts, options Options) *Unit {
	return &Unit{analysis.Cache{Func: f, Facts: facts}, options}
}

func (u *Unit) unit() *Unit { return u }

// State is what a pipeline's passes share: a *Unit, or a type that embeds one.
type State interface{ unit() *Unit }

// Pass is one row of a pipeline.
type Pass[S State] struct {
	name     string
	run      func(S) (changed bool)
	optional bool
	maxRuns  int
	cleanUp  func(*ir.Func)
}

// Required is a pass that always runs.
func Required[S State](name string, run func(S)) Pass[S] {
	return Pass[S]{name: name, maxRuns: 1, run: func(s S) bool { run(s); return true }}
}

// Optional is a pass that can be disabled. If run reports no change, the cached analyses are kept.
func Optional[S State](name string, run func(S) (changed bool)) Pass[S] {
	return Pass[S]{name: name, maxRuns: 1, run: run, optional: true}
}

// Switch names an optional part of a later pass, which asks Options.Enabled.
func Switch[S State](name string) Pass[S] { return Pass[S]{name: name, optional: true} }

// Repeat has the pass run again while it changes something, up to maxRuns times in all.
func (p Pass[S]) Repeat(maxRuns int) Pass[S] {
	p.maxRuns = maxRuns
	return p
}

// Then has cleanUp run after each change, before the function is dumped or verified.
func (p Pass[S]) Then(cleanUp func(*ir.Func)) Pass[S] {
	p.cleanUp = cleanUp
	return p
}

// Pipeline is passes in the order in which they run. A name may stand more than once.
type Pipeline[S State] []Pass[S]

// Names lists the passes.
func (pipeline Pipeline[S]) Names() []string { return pipeline.names(false) }

// Optional lists the passes that can be disabled.
func (pipeline Pipeline[S]) Optional() []string { return pipeline.names(true) }

func (pipeline Pipeline[S]) names(onlyOptional bool) (names []string) {
	for _, p := range pipeline {
		if (p.optional || !onlyOptional) && !slices.Contains(names, p.name) {
			names = append(names, p.name)
		}
	}
	return names
}

// Refuse ends the running pipeline with a launch.Refusal: the kernel is past one of the compiler's limits.
// The message follows the kernel's name, as in "it has too many barriers".
func Refuse(format string, args ...any) { panic(launch.Refusef(format, args...)) }

// Run runs the passes. It fails if one refuses the kernel or breaks the IR's rules, or if the context ends.
func (pipeline Pipeline[S]) Run(s S) (err error) {
	u := s.unit()
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case launch.Refusal:
			err = fmt.Errorf("kernel %q: %w", u.Func.Name, cause)
		default:
			panic(cause)
		}
	}()
	for _, p := range pipeline {
		for run := 0; run < p.maxRuns && (!p.optional || u.Enabled(p.name)); run++ {
			if changed, err := p.runOnce(s); err != nil {
				return err
			} else if !changed {
				break
			}
		}
	}
	return nil
}

func (p Pass[S]) runOnce(s S) (changed bool, err error) {
	u, start := s.unit(), time.Now()
	if u.Context != nil && u.Context.Err() != nil {
		return false, u.Context.Err()
	}
	changed = p.run(s)
	if changed && p.cleanUp != nil {
		p.cleanUp(u.Func)
	}
	if u.Dump != nil {
		u.dump(p.name, time.Since(start), changed)
	}
	if !changed {
		return false, nil
	}
	u.Invalidate()
	if u.Observe != nil {
		u.Observe(p.name, u.Func)
	}
	if u.Verify {
		if err := ir.Verify(u.Func); err != nil {
			return true, fmt.Errorf("internal error: after pass %s: %w\n%s", p.name, err, u.Func)
		}
	}
	return true, nil
}

func (u *Unit) dump(name string, took time.Duration, changed bool) {
	fmt.Fprintf(u.Dump, "; after %s (%v)\n", name, took.Round(time.Microsecond))
	if changed && (u.DumpOnly == nil || slices.Contains(u.DumpOnly, name)) {
		fmt.Fprintln(u.Dump, u.Func)
	}
}
