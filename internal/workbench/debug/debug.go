// Package debug steps through a launch on the interpreter.
//
// Work-items run one at a time, each until it returns or waits at a barrier, in the same order on every run. The
// interpreter calls the debugger before each statement, and commands are read within that call.
package debug

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/workbench"
)

// Console is where commands come from and answers go.
type Console struct {
	In          io.Reader
	Out         io.Writer
	Prompt      string
	Interrupted atomic.Bool // set it to stop at the next statement
}

// Outcome is what a session came to.
type Outcome struct {
	Findings int // how many were shown
	Mistakes int // commands that failed
}

// place is a work-item's group, and its number in it.
type place struct{ group, item uint64 }

func placeOf(w interp.WorkItem) place {
	group, item := w.Place()
	return place{group, item}
}

// goal says where to stop, besides breakpoints and findings: at a statement of a work-item, within a depth of calls.
type goal struct {
	place
	depth    int  // 0 for nowhere
	isDirect bool // pass breakpoints and findings on the way
}

type ending uint8

const (
	running ending = iota
	restarting
	quitting
)

type debugger struct {
	*Console
	Outcome
	commands  *bufio.Scanner
	kernel    *ir.Kernel
	launch    *launch.Launch
	lines     []source.Pos          // of the statements
	functions map[string]source.Pos // the first statement of each
	patience  time.Duration         // how long one command may run the kernel; 0 for ever
	resumed   time.Time

	breakpoints []*breakpoint
	goal        goal
	ending      ending
	failure     error // in reading commands
	shown       []check.Finding
	latest      []visit // for each work-item of the group

	isLive  bool // there is a current work-item
	current interp.WorkItem
	frame   int
}

// visit is the statement that a work-item last began, for each depth of calls.
type visit struct {
	group uint64
	at    []source.Pos
}

// Run debugs the job's chosen launch until it is told to quit or its commands end.
func Run(ctx context.Context, job *workbench.Job, console *Console) (Outcome, error) {
	s, err := job.Open()
	if err != nil {
		return Outcome{}, err
	}
	defer s.Close()
	d := &debugger{Console: console, commands: bufio.NewScanner(console.In), goal: goal{depth: anyDepth},
		functions: map[string]source.Pos{}, patience: job.Timeout}
	marked := *job
	marked.Marks, marked.Messages, marked.Kernel = true, io.Discard, s.Step().Kernel.Name
	if d.kernel, err = marked.FindKernel(); err != nil {
		return Outcome{}, err
	}
	if d.launch, err = s.Step().Launch.Prepared(d.kernel); err != nil {
		return Outcome{}, err
	}
	d.findLines(d.kernel.Entry, map[*ir.Func]bool{})
	earlier, _, err := s.Run(ctx, s.Steps[:s.Chosen]...)
	d.show(earlier)
	if err != nil {
		return d.Outcome, err
	}
	err = d.launchUntilQuit(ctx, s)
	return d.Outcome, err
}

func (d *debugger) launchUntilQuit(ctx context.Context, s *workbench.Session) error {
	from, err := s.Snapshot()
	if err != nil {
		return err
	}
	defer from.Free()
	executable := interp.Watch(d.kernel, s.Checks, d)
	defer executable.Release()
	for d.ending != quitting {
		d.ending, d.shown, d.latest = running, nil, make([]visit, d.launch.GroupSize())
		d.resumed = time.Now()
		findings, err := executable.Run(ctx, d.launch)
		d.isLive = false
		if err != nil && findings == nil {
			return err
		} else if d.ending == running {
			if findings == nil && s.Chosen == len(s.Steps)-1 {
				findings = s.Verify()
			}
			d.show(findings)
			d.reportIdleConditions()
			fmt.Fprintln(d.Out, "the launch has ended")
			d.converse()
		}
		from.RestoreAll()
	}
	return d.failure
}

func (d *debugger) findLines(f *ir.Func, seen map[*ir.Func]bool) {
	seen[f] = true
	for v := range ir.Values(f.Blocks) {
		if callee, ok := v.Aux.(*ir.Func); ok && !seen[callee] {
			d.findLines(callee, seen)
		} else if mark := v.Mark(); mark != nil && !mark.Leaves {
			d.lines = append(d.lines, v.Pos.Plain())
			if !d.functions[mark.Func].IsKnown() {
				d.functions[mark.Func] = v.Pos.Plain()
			}
		}
	}
}

// Statement stops if the work-item has come to a new line, or to a loop's next iteration, and something waits for that.
func (d *debugger) Statement(w interp.WorkItem) {
	here, pos := placeOf(w), w.Frame(0).Pos
	if d.ending != running || !d.latest[here.item].moveTo(here.group, w.Depth(), pos) {
		return
	}
	hasPassed := d.goal.depth > 0 && !d.goal.isDirect && d.hasReturned(w, d.goal.place)
	if hasPassed {
		fmt.Fprintf(d.Out, "work-item %s has returned\n", d.spell(d.goal.place))
	}
	isReached := hasPassed || d.goal.place == here && w.Depth() <= d.goal.depth
	if !d.goal.isDirect && d.breaksAt(w, pos) || isReached || d.Interrupted.Load() {
		d.stopAt(w)
	} else if d.patience > 0 && time.Since(d.resumed) > d.patience {
		fmt.Fprintf(d.Out, "timeout: the kernel has run for %v\n", d.patience)
		d.Findings++
		d.stopAt(w)
	}
}

func (v *visit) moveTo(group uint64, depth int, pos source.Pos) (isNewLine bool) {
	if v.group != group {
		v.group, v.at = group, v.at[:0]
	}
	for len(v.at) < depth {
		v.at = append(v.at, source.Pos{})
	}
	last := v.at[depth-1]
	v.at = append(v.at[:depth-1], pos)
	return last.File != pos.File || last.Line != pos.Line || last.Column >= pos.Column
}

// hasReturned reports whether the work-item at a place has returned by the time that w runs.
func (d *debugger) hasReturned(w interp.WorkItem, p place) bool {
	if group := placeOf(w).group; group != p.group {
		return group > p.group
	}
	_, _, hasReturned := w.Peer(p.item)
	return hasReturned
}

// Fault stops at each new finding.
func (d *debugger) Fault(w interp.WorkItem, findings []check.Finding) {
	if d.ending == running && d.show(findings) && !d.goal.isDirect && w.Depth() > 0 {
		d.stopAt(w)
	}
}

// show prints the findings that are new, and reports whether there were any.
func (d *debugger) show(findings []check.Finding) bool {
	before := len(d.shown)
	for _, f := range findings {
		if !slices.ContainsFunc(d.shown, func(old check.Finding) bool { return old.Kind == f.Kind && old.Pos == f.Pos }) {
			fmt.Fprintln(d.Out, f)
			d.shown = append(d.shown, f)
			d.Findings++
		}
	}
	return len(d.shown) > before
}

func (d *debugger) stopAt(w interp.WorkItem) {
	d.isLive, d.current, d.frame, d.goal = true, w, 0, goal{}
	d.sayWhere()
	d.converse()
	if d.ending != running {
		w.Stop()
	}
	d.Interrupted.Store(false)
}

func (d *debugger) spell(p place) string { return d.launch.Spell(d.launch.GlobalID(p.group, p.item)) }

func (d *debugger) sayWhere() {
	f := d.current.Frame(d.frame)
	fmt.Fprintf(d.Out, "work-item %s in %s at %s:%d\n", d.spell(placeOf(d.current)), f.Func, f.Pos.File.Name, f.Pos.Line)
	d.quote(f.Pos, 0)
}
