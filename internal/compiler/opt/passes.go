// Package opt makes one work-item's code cheaper without changing what it does or which faults it meets.
package opt

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// pass is one row of the table. run reports whether it changed anything; if so, the function is tidied.
type pass struct {
	name string
	run  func(*ir.Func, *analysis.Facts) bool
	// rounds is how often it is run, at most, while it finds something to do.
	rounds int
}

var passes = []pass{
	{"flatten", flattenBranches, 1},
	{"unroll", unrollLoops, 6},
	{"registers", func(f *ir.Func, _ *analysis.Facts) bool { return lower.SplitPrivate(f) }, 1},
	{"bounds", useBounds, 1},
	{"reuse", reuseLoads, 2},
	{"carry", carryInRegisters, 3},
	{"hoist", hoistLoads, 1},
	{"sink", sinkStores, 1},
	{"flatten", flattenBranches, 1},
	{"combine", combineAccesses, 1},
	{"sums", regroupSums, 1},
}

// Passes names the passes that can be switched off.
func Passes() []string {
	var names []string
	for _, p := range passes {
		if !slices.Contains(names, p.name) {
			names = append(names, p.name)
		}
	}
	return names
}

// Refusal is what a pass panics with when a kernel is past one of the compiler's limits. It is the kernel's fault,
// not a bug, so whoever runs the passes returns it as an error.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Options say which passes run and who watches them.
type Options struct {
	Disabled []string
	Verify   bool      // check the IR after each pass
	Dump     io.Writer // takes the IR after each pass
}

// Runner runs passes over one function.
type Runner struct {
	Options
	Facts *analysis.Facts
	since time.Time
}

// Enabled reports whether an optional pass is to run.
func (r *Runner) Enabled(name string) bool { return !slices.Contains(r.Disabled, name) }

// Finished checks and dumps f, as far as the options ask, after the named pass. It panics if f is not valid.
func (r *Runner) Finished(name string, f *ir.Func) {
	if r.Dump != nil {
		_, _ = fmt.Fprintf(r.Dump, "; after %s (%v)\n%s\n", name, time.Since(r.since).Round(time.Microsecond), f)
		r.since = time.Now()
	}
	if r.Verify {
		if err := ir.Verify(f); err != nil {
			panic(fmt.Sprintf("after %s: %v", name, err))
		}
	}
}

// Optimise specialises a function of ir.StageCore for the runner's facts and runs the table of passes on it.
func (r *Runner) Optimise(f *ir.Func) {
	r.since = time.Now()
	MakeReducible(f)
	specialise(f, r.Facts)
	Tidy(f)
	r.Finished("specialise", f)
	for _, p := range passes {
		r.run(p, f)
	}
}

func (r *Runner) run(p pass, f *ir.Func) {
	for round := 0; round < p.rounds && r.Enabled(p.name) && p.run(f, r.Facts); round++ {
		Tidy(f)
		r.Finished(p.name, f)
	}
}

// Tidy simplifies f and joins its blocks.
func Tidy(f *ir.Func) {
	Simplify(f)
	JoinBlocks(f)
}
