//go:build amd64 || arm64

package jit

// What the signal handler does with a sample. It runs outside the runtime, so none of it may grow the stack, call
// the race detector or store a pointer.

import (
	"reflect"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/kiln/kiln/internal/sys/gocode"
)

func framePointer() uintptr

var _, _ = showDecoy, clearDecoy // only the handler's assembly calls them

// generatedCode is the name that a profile has for code with no lines in Go.
//
//go:noinline
func generatedCode() {}

var unknownCode [1]gocode.Frame

// installSampler leaves alone a handler that is not Go's, such as that of a host program's own profiler.
func installSampler() {
	unknownCode[0].PC = reflect.ValueOf(generatedCode).Pointer() + 1
	handle(unix.SIGPROF, func(handler uintptr) bool { return runtime.FuncForPC(handler) != nil })
}

func isProfiling() bool {
	timer, err := unix.Getitimer(unix.ItimerProf)
	return err == nil && timer.Interval != unix.Timeval{}
}

// showDecoy changes the registers of generated code that has been interrupted.
//
//go:nosplit
//go:norace
func showDecoy(r *stackRecord, registers *registers) {
	decoy, frames := &r.decoy, r.routine.framesAt(registers.pc)
	decoy.count = 0
	for i := 0; i < len(frames) && i < maxFrames/2; i++ {
		frame := frames[i]
		if !hasLinkRegister {
			frame.Bytes += 8
		}
		if frame.Bytes > 0 || i == 0 { // only the innermost can keep its return address in the register
			decoy.frames[decoy.count] = frame
			decoy.count++
		}
	}
	if r.callers == nil {
		decoy.follow(registers.goFramePointer(r))
	}
	for i := 0; r.callers != nil && i < r.callers.count && decoy.count < maxFrames; i++ {
		decoy.frames[decoy.count] = r.callers.frames[i]
		decoy.count++
	}
	if r.layDecoy(^uintptr(0)) {
		registers.pc, registers.sp = decoy.frames[0].PC-1, r.decoyStart
		registers.setLink(decoy.frames[1].PC)
	}
}

// clearDecoy follows Go's own handler.
//
//go:nosplit
//go:norace
func clearDecoy(r *stackRecord) { r.layDecoy(0) }

// layDecoy writes the return addresses of as many frames as fit, under a mask. It reports whether the first did.
//
//go:nosplit
//go:norace
func (r *stackRecord) layDecoy(mask uintptr) bool {
	frames, sp, i := &r.decoy.frames, r.decoyStart, 1
	for ; i < r.decoy.count && sp+frames[i-1].Bytes+frames[i].Bytes+64 < r.decoyStart+decoyBytes; i++ {
		slot := sp
		if sp += frames[i-1].Bytes; !hasLinkRegister {
			slot = sp - 8
		}
		*wordAt(slot) = frames[i].PC & mask
	}
	return i > 1
}

//go:nosplit
//go:norace
func (l *lines) framesAt(pc uintptr) []gocode.Frame {
	if l.spans == nil {
		if l.state == unwanted {
			l.state = wanted
		}
		return unknownCode[:]
	}
	spans := *l.spans
	for len(spans) > 1 {
		if half := len(spans) / 2; spans[half].start <= pc {
			spans = spans[half:]
		} else {
			spans = spans[:half]
		}
	}
	if spans[0].frames == nil {
		return unknownCode[:]
	}
	return spans[0].frames
}
