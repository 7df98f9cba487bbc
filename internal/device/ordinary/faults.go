package ordinary

// Making findings of panics, at the places that the compiled kernel has.

import (
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source"
)

// recoverItem ends only the work-item that has panicked. A bad address goes on, to stop the launch.
func (g *group) recoverItem(item int) {
	value := recover()
	if _, isBadAddress := value.(interface{ Addr() uintptr }); isBadAddress {
		panic(value)
	} else if value == nil || value == (abandoned{}) {
		return
	}
	site := g.places().site(kindOf(value), "", ownCalls())
	g.mu.Lock()
	defer g.mu.Unlock()
	g.faults.RecordPanic(check.Fault{Site: site, Group: g.number, Interval: g.interval, Item: uint64(item)}, value)
}

// kindOf knows the runtime's errors, and the accessors'.
func kindOf(value any) string {
	if err, ok := value.(runtime.Error); ok {
		return check.KindOfError(err.Error())
	} else if text, _ := value.(string); strings.HasPrefix(text, "kiln: ") {
		return check.KindOfError(text)
	}
	return check.Panic
}

// line is a line of a file, without the file's folder.
type line struct {
	file   string
	number int
}

// mark is a position, and what is there: a kind of finding, the name of a function that is called, or "".
type mark struct {
	pos  source.Pos
	what string
}

// places gives Go's own lines a column and a text.
type places struct {
	marks map[line][]mark
	sites *sync.Map // so that the collector is not given a new one for each fault
}

func placesOf(kernel *ir.Kernel) places {
	p := places{map[line][]mark{}, new(sync.Map)}
	add := func(pos source.Pos, what string) {
		if at := (line{path.Base(pos.File.Name), int(pos.Line)}); !slices.Contains(p.marks[at], mark{pos, what}) {
			p.marks[at] = append(p.marks[at], mark{pos, what})
		}
	}
	for v := range ir.Values(kernel.Entry.Blocks) {
		what := ""
		if !v.Pos.IsKnown() {
			continue
		} else if site, ok := v.Aux.(*ir.Site); ok {
			what = check.KindOf(site)
		} else if v.Op == ir.OpBarrier || tradesInSubGroup(v) {
			what = check.BarrierDivergence
		}
		add(v.Pos.Plain(), what)
		for _, call := range v.Pos.Calls() {
			add(call.Pos, call.Func)
		}
	}
	return p
}

// site is where in the kernel some calls lead.
func (p places) site(kind, note string, here calls) *ir.Site {
	key := fmt.Sprint(kind, here)
	if site, known := p.sites.Load(key); known {
		return site.(*ir.Site)
	}
	var stack []source.Call
	what, frames := kind, runtime.CallersFrames(here)
	for frame, more := frames.Next(); more && !isLauncher(frame); frame, more = frames.Next() {
		if marks := p.marks[line{path.Base(frame.File), frame.Line}]; marks != nil && !source.IsOwnFunction(frame.Function) {
			stack, what = append(stack, source.Call{Func: what, Pos: choose(marks, what)}), source.FunctionName(frame.Function)
		}
	}
	site := &ir.Site{Kind: kind, Note: note}
	if stack != nil {
		site.Pos = stack[0].Pos.Within(stack[1:])
	}
	p.sites.Store(key, site)
	return site
}

func isLauncher(frame runtime.Frame) bool {
	return source.IsOwnFunction(frame.Function) && source.FunctionName(frame.Function) == "group.runItem"
}

// choose gives the position of something if its line has just one, and otherwise the start of the line.
func choose(marks []mark, what string) source.Pos {
	if fitting := lists.Filter(marks, func(m mark) bool { return m.what == what }); len(fitting) == 1 {
		return fitting[0].pos
	}
	pos := marks[0].pos
	text := strings.Split(pos.File.Text, "\n")[pos.Line-1]
	pos.Column = int32(len(text)-len(strings.TrimLeft(text, " \t"))) + 1
	return pos
}
