// Package gocode finds what Go's compiler made of a kernel's source in the running program. A profile can name only
// such code, so it stands in for the generated code of the same lines.
package gocode

import (
	"cmp"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/source"
)

// Frame is a function that is under way.
type Frame struct {
	PC    uintptr // as a return address is, one past a byte of its instruction
	Bytes uintptr // how far the function has moved the stack pointer
}

// line is a line of a function.
type line struct {
	function string // as source.FunctionName gives it
	kind
	number int
}

// kind is what must agree for two lines to be compared at all.
type kind struct {
	file string // without its folder
	name string // the last part of the function's; all closures have the same
}

func newLine(function, file string, number int) line {
	last := function[strings.LastIndexAny(function, ".-")+1:]
	if name := strings.TrimRight(last, "0123456789"); name == "func" || name == "range" || name == "" {
		last = "func"
	}
	return line{function, kind{path.Base(file), last}, number}
}

// site is an instruction, and its lines: one in its function, and one in each call that was inlined on the way.
type site struct {
	Frame
	otherInstance int // 1 if it is of the kernel with other type arguments, or of no kernel
	lines         []line
}

// Finder serves one kernel.
type Finder struct {
	entry, instance string
	sites           map[kind][]site
}

// NewFinder takes the name of a kernel's type, with any type arguments, or else that of an outlined loop. The loop's
// function must be among callers.
func NewFinder(kernel string, callers []uintptr) *Finder {
	f := &Finder{entry: source.FunctionName("." + kernel + ".Run"), instance: kernel, sites: map[kind][]site{}}
	if file, _, isLoop := strings.Cut(kernel, ".go:"); isLoop {
		frames := runtime.CallersFrames(callers)
		for frame, more := frames.Next(); more; frame, more = frames.Next() {
			if path.Base(frame.File) == path.Base(file)+".go" && !source.IsOwnFunction(frame.Function) {
				f.entry = source.FunctionName(frame.Function)
				break
			}
		}
	}
	return f
}

// Find returns the frames that are the most like a position and the calls that led there, innermost first.
func (f *Finder) Find(pos source.Pos) (frames []Frame) {
	var wanted []line
	for _, call := range append(pos.Calls(), source.Call{Func: f.entry}) {
		wanted, pos = append(wanted, newLine(call.Func, pos.File.Name, int(pos.Line))), call.Pos
	}
	slices.Reverse(wanted)
	for len(wanted) > 0 {
		best, least := site{lines: wanted[:1]}, unfit
		for _, s := range f.sitesFor(wanted[0].kind) {
			if flaws := s.flaws(wanted); slices.Compare(flaws[:], least[:]) < 0 {
				best, least = s, flaws
			}
		}
		if wanted = wanted[len(best.lines):]; least != unfit {
			frames = append(frames, best.Frame)
		}
	}
	slices.Reverse(frames)
	return frames
}

// unfit is the flaws of a site that will not do.
var unfit = [5]int{1}

// flaws measures how a site differs from the first of some lines, the worst sort first. Go may have no code for a line,
// and numbers its closures in another way, but only one of those may be the case.
func (s site) flaws(wanted []line) [5]int {
	distance, misnamed := 0, 0
	for i, has := range s.lines {
		if distance != 0 || i == len(wanted) || has.kind != wanted[i].kind {
			return unfit
		}
		distance = max(has.number-wanted[i].number, wanted[i].number-has.number)
		if has.function != wanted[i].function {
			if misnamed++; distance != 0 {
				return unfit
			}
		}
	}
	return [...]int{-len(s.lines), min(distance, 1), misnamed, s.otherInstance, distance}
}

func (f *Finder) sitesFor(wanted kind) []site {
	sites, known := f.sites[wanted]
	if known {
		return sites
	}
	t := ownTable()
	for _, function := range t.byFile[wanted.file] {
		symbol, template := t.symbol(function), site{otherInstance: 1}
		if strings.Contains(strings.ReplaceAll(symbol, "go.shape.", ""), f.instance) {
			template.otherInstance = 0
		}
		if newLine(source.FunctionName(symbol), wanted.file, 0).kind == wanted {
			sites = append(sites, t.sitesOf(function, template)...)
		}
	}
	f.sites[wanted] = sites
	return sites
}

// sitesOf gives a site for each change of line.
func (t table) sitesOf(f *function, template site) (sites []site) {
	sizes := slices.Collect(t.runs(f, f.frameSizes))
	for r := range t.runs(f, f.lines) {
		// The runtime looks up the size of a frame at the instruction if it is the innermost, and otherwise after it.
		i, _ := slices.BinarySearchFunc(sizes, r.start+2, func(size run, pc uintptr) int { return cmp.Compare(size.end, pc) })
		if i == len(sizes) || max(r.start, sizes[i].start) >= r.end {
			continue
		}
		s := template
		if s.Frame = (Frame{max(r.start, sizes[i].start) + 1, uintptr(sizes[i].value)}); s.PC >= sizes[i].end {
			continue
		}
		// Inlined calls are expanded only if another address follows.
		frames := runtime.CallersFrames([]uintptr{s.PC, f.public().Entry()})
		for frame, more := (runtime.Frame{}), true; more && frame.Func == nil; {
			frame, more = frames.Next()
			s.lines = append(s.lines, newLine(source.FunctionName(frame.Function), frame.File, frame.Line))
		}
		slices.Reverse(s.lines)
		sites = append(sites, s)
	}
	return sites
}
