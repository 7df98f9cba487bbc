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
	file     string // without its folder
	number   int
}

// site is an instruction, and its lines: one in its function, and one in each call that was inlined on the way.
type site struct {
	Frame
	symbol string
	lines  []line
}

// Finder serves one kernel.
type Finder struct {
	entry, instance string
	sites           map[line][]site // of the functions with a kind of name in a file
}

// NewFinder takes the name of a kernel's type, with any type arguments, or else that of an outlined loop. The loop's
// function must be among callers.
func NewFinder(kernel string, callers []uintptr) *Finder {
	f := &Finder{entry: source.FunctionName("." + kernel + ".Run"), instance: kernel, sites: map[line][]site{}}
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
		wanted, pos = append(wanted, line{call.Func, path.Base(pos.File.Name), int(pos.Line)}), call.Pos
	}
	slices.Reverse(wanted)
	for len(wanted) > 0 {
		best, least := site{lines: wanted[:1]}, []int(nil)
		for _, s := range f.sitesFor(wanted[0]) {
			if flaws := f.flaws(s, wanted); flaws != nil && (least == nil || slices.Compare(flaws, least) < 0) {
				best, least = s, flaws
			}
		}
		if wanted = wanted[len(best.lines):]; least != nil {
			frames = append(frames, best.Frame)
		}
	}
	slices.Reverse(frames)
	return frames
}

// flaws measures how a site differs from the first of some lines, the worst sort first. It is nil if the site will not
// do. Go may have no code for a line, and numbers its closures in another way, but only one of those may be the case.
func (f *Finder) flaws(s site, wanted []line) []int {
	distance, misnamed := 0, 0
	for i, has := range s.lines {
		if distance != 0 || i == len(wanted) || has.kind() != wanted[i].kind() {
			return nil
		}
		distance = max(has.number-wanted[i].number, wanted[i].number-has.number)
		if has.function != wanted[i].function {
			if misnamed++; distance != 0 {
				return nil
			}
		}
	}
	otherInstance := 0
	if !strings.Contains(s.symbol, f.instance) {
		otherInstance = 1
	}
	return []int{-len(s.lines), min(distance, 1), misnamed, otherInstance, distance}
}

// kind keeps of a line only its file and the last part of its function's name. All closures have the same.
func (l line) kind() line {
	last := l.function[strings.LastIndexAny(l.function, ".-")+1:]
	if name := strings.TrimRight(last, "0123456789"); name == "func" || name == "range" || name == "" {
		last = "func"
	}
	return line{function: last, file: l.file}
}

func (f *Finder) sitesFor(wanted line) []site {
	kind, t := wanted.kind(), ownTable()
	sites, known := f.sites[kind]
	if known {
		return sites
	}
	for _, function := range t.byFile[kind.file] {
		if (line{function: source.FunctionName(t.symbol(function)), file: kind.file}).kind() == kind {
			sites = append(sites, t.sitesOf(function)...)
		}
	}
	f.sites[kind] = sites
	return sites
}

// sitesOf gives a site for each change of line.
func (t table) sitesOf(f *function) (sites []site) {
	sizes, symbol := slices.Collect(t.runs(f, f.frameSizes)), strings.ReplaceAll(t.symbol(f), "go.shape.", "")
	for r := range t.runs(f, f.lines) {
		// The runtime looks up the size of a frame at the instruction if it is the innermost, and otherwise after it.
		i, _ := slices.BinarySearchFunc(sizes, r.start+2, func(size run, pc uintptr) int { return cmp.Compare(size.end, pc) })
		if i == len(sizes) || max(r.start, sizes[i].start) >= r.end {
			continue
		}
		s := site{Frame: Frame{max(r.start, sizes[i].start) + 1, uintptr(sizes[i].value)}, symbol: symbol}
		if s.PC >= sizes[i].end {
			continue
		}
		// Inlined calls are expanded only if another address follows.
		frames := runtime.CallersFrames([]uintptr{s.PC, f.public().Entry()})
		for frame, more := (runtime.Frame{}), true; more && frame.Func == nil; {
			frame, more = frames.Next()
			s.lines = append(s.lines, line{source.FunctionName(frame.Function), path.Base(frame.File), frame.Line})
		}
		slices.Reverse(s.lines)
		sites = append(sites, s)
	}
	return sites
}
