//go:build linux && cgo && (amd64 || arm64)

package main

// With every check on, package audit watches the host's calls. This file tells it who makes them, and reports what it
// finds at the host's own lines.

// #include "host.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/runtime/audit"
	"github.com/kiln/kiln/internal/runtime/queue"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/sys/symbols"
	"github.com/kiln/kiln/internal/workbench/hosted"
)

// caller describes the call that this thread is making, or is nil unless every check is on.
func caller() *audit.Call {
	if !C.kiln_notes_callers {
		return nil
	}
	return currentCall()
}

func currentCall() *audit.Call {
	c := C.kiln_current_caller()
	if c == nil {
		return &audit.Call{Function: "call"}
	}
	stack := unsafe.Slice((*uintptr)(unsafe.Pointer(&c.stack)), c.depth)
	return &audit.Call{Function: C.GoString(c.function), Thread: uint64(c.thread), Stack: slices.Clone(stack)}
}

// audited has the contexts whose auditors have something left to check at the end.
var audited sync.Map

func (x *context) startAudit() {
	if !C.kiln_notes_callers {
		return
	}
	x.auditor = audit.New(audit.Options{Report: x.reportHostFinding, Strict: environment().strict, WatchFrees: watchFrees,
		IsRuntimes: isSYCLs,
		IsMapped: func(bytes []byte) bool {
			return len(bytes) == 0 || bool(C.kiln_is_readable(C.kiln_word(addressOf(bytes)), C.size_t(len(bytes))))
		}})
	audited.Store(x, nil)
	x.life.AtEnd(func() {
		audited.Delete(x)
		x.auditor.Close()
	})
}

var freeWatchers struct {
	sync.Mutex
	count int
}

func watchFrees(on bool) {
	freeWatchers.Lock()
	defer freeWatchers.Unlock()
	if on {
		freeWatchers.count++
	} else {
		freeWatchers.count--
	}
	C.kiln_watch_frees(freeWatchers.count > 0)
}

// observeAll is for when the host is told something from which it may infer that commands have ended.
func (x *context) observeAll() {
	if x.auditor != nil {
		x.auditor.ObserveAll()
	}
}

// tellOfEnd calls a callback that says that something is no longer in use.
func (x *context) tellOfEnd(function address, arguments ...address) {
	x.observeAll()
	callBack(function, arguments...)
}

func (x *context) observe(e *queue.Event, state queue.State) {
	if x.auditor != nil {
		x.auditor.Observe(e, state)
	}
}

// wait waits for an event on the host's behalf.
func (x *context) wait(e *queue.Event) error {
	err := e.Wait()
	if !errors.Is(err, queue.ErrDeadlock) {
		x.observe(e, queue.Ended)
	}
	return err
}

// poll asks for an event's state on the host's behalf.
func (x *context) poll(e *queue.Event) (queue.State, error) {
	state, err := e.Poll()
	x.observe(e, state)
	return state, err
}

// hostFrames leaves out the driver's own frames, and all from an interpreter's on, whose lines help no one.
func hostFrames(call *audit.Call) (frames []symbols.Frame, isInterpreted bool) {
	const ownFrames = 2 // of callers.c and dispatch.c
	for _, address := range call.Stack[min(ownFrames, len(call.Stack)):] {
		frame := symbols.FrameOf(address)
		if name := filepath.Base(frame.Object); interpreter.MatchString(name) {
			return frames, true
		} else if frame.Object != "" && !strings.HasPrefix(name, "libOpenCL.") {
			frames = append(frames, frame)
		}
	}
	return frames, false
}

var interpreter = regexp.MustCompile(`^(lib)?(python[0-9.]*|jvm|julia|ruby)\b|^_ctypes\.|^libffi\b`)

func isSYCLs(call *audit.Call) bool {
	frames, _ := hostFrames(call)
	return slices.ContainsFunc(frames, func(f symbols.Frame) bool { return strings.Contains(f.Object, "/libsycl.so") })
}

// placeOf finds the line of the host's own code that led to a call, or else a header's.
func placeOf(call *audit.Call) (pos source.Pos) {
	line := lineOf(call)
	if line.File == "" {
		return pos
	}
	text, _ := os.ReadFile(line.File) // Without it there is no excerpt.
	return source.Pos{File: source.NewFile(line.File, text), Line: int32(line.Line), Column: int32(max(line.Column, 1))}
}

func lineOf(call *audit.Call) (innermost symbols.Line) {
	frames, _ := hostFrames(call)
	for _, frame := range frames {
		for _, line := range frame.Lines() {
			if innermost = cmp.Or(innermost, line); !isForeign(line.File) {
				return line
			}
		}
	}
	return innermost
}

// isForeign tells the headers of the system, of OpenCL's wrappers and of SYCL from the host's own files.
func isForeign(path string) bool {
	return slices.ContainsFunc([]string{"/usr/include/", "/include/c++/", "/include/sycl/", "/CL/", "/boost/compute/",
		"/include/cuda", "/include/crt/", "/tmpxft_"},
		func(folder string) bool { return strings.Contains(path, folder) })
}

var syclRemedies = map[string]string{
	check.CommandRace: "pass the other command's event to depends_on, or wait for it first, or make the queue in_order",
	check.HostAccess:  "wait for the command's event, or for its queue, before touching or freeing that memory",
}

func (x *context) reportHostFindings(findings []audit.Finding) {
	for _, f := range findings {
		x.reportHostFinding(f)
	}
}

func (x *context) reportHostFinding(f audit.Finding) {
	if x.reword != nil {
		x.reword(&f)
	}
	// Finding lines is slow, so most repeats are told by their stacks.
	if _, seen := x.reported.LoadOrStore(fmt.Sprint(f.Kind, f.Kernel, f.Remedy, f.At.Stack), nil); seen {
		return
	}
	finding, others := check.Finding{Kind: f.Kind, Pos: placeOf(f.At), Message: f.Message, Count: 1}, ""
	for _, other := range f.Others {
		note, pos := other.What+" by "+other.Function, placeOf(other.Call)
		if pos.IsKnown() {
			note = strings.TrimSuffix(note+" at "+hosted.Nearby(pos).String()+"\n"+source.Excerpt(pos), "\n")
			finding.Related = cmp.Or(finding.Related, pos)
		}
		finding.Notes, others = append(finding.Notes, note), others+note
	}
	frames, isInterpreted := hostFrames(f.At)
	objects := slices.Compact(lists.Map(frames, func(f symbols.Frame) string { return f.Object }))
	if isSYCLs(f.At) {
		f.Remedy = cmp.Or(syclRemedies[f.Kind], f.Remedy)
	}
	finding.Notes = append(finding.Notes, f.Remedy)
	place := finding.Pos.String()
	if !finding.Pos.IsKnown() && len(frames) > 0 {
		place = fmt.Sprint(frames[0])
		note := "the call came from " + filepath.Base(objects[0])
		if !isInterpreted {
			note += "; compile the host program with -g to see its lines"
		}
		finding.Notes = append(finding.Notes, note)
	}
	if _, seen := x.reported.LoadOrStore(fmt.Sprint(f.Kind, f.Kernel, f.Remedy, place, others), nil); !seen {
		shown := finding
		shown.Pos = hosted.Nearby(shown.Pos)
		x.give(shown.String(), hosted.Finding{Finding: finding, Kernel: f.Kernel, Objects: objects})
	}
}

func countLaunches(change int64) { atomic.AddInt64((*int64)(&C.kiln_unfinished_launches), change) }

//export kilnEnd
func kilnEnd() int32 {
	return answer("exit", func(*call) {
		for x := range audited.Range {
			x.(*context).closed.Store(true) // The host's callback may be gone by now.
			x.(*context).auditor.End()
		}
		if environment().strict {
			reportLeaks()
		}
	})
}

// leak is the objects that one place in the host has made and never released.
type leak struct {
	made  *audit.Call
	kind  string
	count int
}

func reportLeaks() {
	var leaks []*leak
	byPlace := map[string]*leak{}
	note := func(made *audit.Call, kind string) {
		line := lineOf(made)
		place := fmt.Sprint(made.Function, line)
		if frames, _ := hostFrames(made); line.File == "" && len(frames) > 0 {
			place = fmt.Sprint(made.Function, frames[0])
		}
		if byPlace[place] == nil {
			byPlace[place] = &leak{made: made, kind: kind}
			leaks = append(leaks, byPlace[place])
		}
		byPlace[place].count++
	}
	for _, s := range handles.referenced() {
		_, noun, _ := strings.Cut(s.kind.name, " ")
		note(s.object.common().made, noun)
	}
	if h := heap.Load(); h != nil {
		for _, a := range h.Live() {
			if made := ownerOf(a).made; made != nil { // or else it is a variable of CUDA's
				note(made, "allocation")
			}
		}
	}
	reporter := &context{}
	for _, l := range leaks {
		verb := map[bool]string{true: "was", false: "were"}[l.count == 1]
		reporter.reportHostFinding(audit.Finding{Kind: check.Leak, At: l.made,
			Message: fmt.Sprintf("%s from %s %s never released", words.Counted(l.count, l.kind), l.made.Function, verb),
			Remedy:  "release each " + l.kind + " once it is not needed, as often as it was made and retained"})
	}
}

// originOf says which call made an allocation, for findings in kernels.
func originOf(made *audit.Call) string {
	if pos := placeOf(made); pos.IsKnown() {
		return fmt.Sprintf("%s at %v", made.Function, pos)
	}
	return made.Function
}
