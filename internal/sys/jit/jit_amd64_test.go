package jit

import (
	"io"
	"runtime"
	"runtime/pprof"
	"slices"
	"sync/atomic"
	"testing"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/kiln/kiln/internal/backend"
)

var leave = []byte{
	0x31, 0xc0, // xor eax, eax
	0x48, 0x8d, 0x4c, 0x24, 0x08, // lea rcx, [rsp+8]
	0xc3, // ret
}

// asking counts in the frame's first word, makes request 7, and counts again.
var asking = slices.Concat([]byte{
	0xff, 0x45, 0x00, // inc dword [rbp]
	0x55,             // push rbp
	0xb8, 7, 0, 0, 0, // mov eax, 7
	0x48, 0x8d, 0x4c, 0x24, 0x10, // lea rcx, [rsp+16]
	0xff, 0x51, 0xf8, // call [rcx-8]
	0x5d,             // pop rbp
	0xff, 0x45, 0x00, // inc dword [rbp]
}, leave)

func prepare(t testing.TB, code []byte) (*Stack, *Routine) {
	if !cpu.X86.HasAVX {
		t.Skip("the processor has no AVX")
	}
	routine, err := Load(&backend.Code{Bytes: code, StackBytes: 64})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(routine.Free)
	stack, err := NewStack(64)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stack.Free)
	return stack, routine
}

func TestResumeElsewhereOrAbandon(t *testing.T) {
	stack, routine := prepare(t, asking)
	var count uint32
	for want := uint32(1); want <= 2; want++ {
		if request := stack.Call(routine, unsafe.Pointer(&count)); request != 7 || count != want {
			t.Fatalf("request %d and count %d, want 7 and %d", request, count, want)
		}
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	done := make(chan uint32)
	go func() { done <- stack.Resume() }()
	if request := <-done; request != 0 || count != 3 {
		t.Fatalf("request %d and count %d, want 0 and 3", request, count)
	}
}

func TestEachCallStartsWithDefaultRounding(t *testing.T) {
	stack, routine := prepare(t, slices.Concat([]byte{
		0x0f, 0xae, 0x5d, 0x00, // stmxcsr [rbp]
		0x0f, 0xae, 0x55, 0x04, // ldmxcsr [rbp+4]
	}, leave))
	const flushToZero = 0x9fc0
	frame := [2]uint32{0, flushToZero}
	tiny := []float32{1e-38}
	stack.Call(routine, unsafe.Pointer(&frame))
	if frame[0] != 0x1f80 {
		t.Errorf("the code ran with MXCSR %#x", frame[0])
	}
	if tiny[0]/16 == 0 {
		t.Error("Go's MXCSR was not restored")
	}
}

// The code spins until the test lets it go, so the test hangs if the collector waits for it.
func TestCollectorAndProfilerRunMeanwhile(t *testing.T) {
	stack, routine := prepare(t, slices.Concat([]byte{
		0x4d, 0x31, 0xf6, // xor r14, r14
		0x48, 0xff, 0x45, 0x08, // inc qword [rbp+8]
		0x83, 0x7d, 0x00, 0x00, // cmp dword [rbp], 0
		0x74, 0xf6, // je back to the inc
	}, leave))
	if err := pprof.StartCPUProfile(io.Discard); err == nil {
		defer pprof.StopCPUProfile()
	}
	var frame struct{ stop, turns atomic.Uint64 }
	done := make(chan uint32)
	go func() { done <- stack.Call(routine, unsafe.Pointer(&frame)) }()
	for frame.turns.Load() < 30e6 {
		runtime.GC()
		runtime.Stack(make([]byte, 1<<14), true)
	}
	frame.stop.Store(1)
	if request := <-done; request != 0 {
		t.Fatalf("request %d", request)
	}
}

type refills struct{ given, stop uint32 }

//go:nosplit
func (r *refills) Refill() bool {
	return atomic.AddUint32(&r.given, 1) > 0 && atomic.LoadUint32(&r.stop) == 0
}

func TestCollectorAndProfilerRunDuringRefills(t *testing.T) {
	if isSanitized {
		t.Skip("a sanitized build makes no refills")
	}
	stack, routine := prepare(t, slices.Concat([]byte{0xff, 0x45, 0x00}, leave)) // inc dword [rbp]
	if err := pprof.StartCPUProfile(io.Discard); err == nil {
		defer pprof.StopCPUProfile()
	}
	var calls uint32
	more, done := &refills{}, make(chan uint32)
	go func() { done <- stack.CallAgain(routine, unsafe.Pointer(&calls), more) }()
	for atomic.LoadUint32(&more.given) < 1e6 {
		runtime.GC()
		runtime.Stack(make([]byte, 1<<14), true)
	}
	atomic.StoreUint32(&more.stop, 1)
	if request := <-done; request != 0 || calls != more.given {
		t.Fatalf("request %d, and %d calls for %d refills", request, calls, more.given)
	}
}

// The code's return address is the last instruction to run on its stack.
func TestNoGoFunctionRunsOnTheStackOfGeneratedCode(t *testing.T) {
	stack, routine := prepare(t, slices.Concat([]byte{
		0x48, 0x8b, 0x04, 0x24, // mov rax, [rsp]
		0x48, 0x89, 0x45, 0x00, // mov [rbp], rax
	}, leave))
	var caller uintptr
	stack.Call(routine, unsafe.Pointer(&caller))
	if f := runtime.FuncForPC(caller); caller == 0 || f != nil {
		t.Errorf("the code returns to %#x, in %q", caller, f.Name())
	}
}

func BenchmarkCall(b *testing.B) {
	stack, routine := prepare(b, leave)
	for b.Loop() {
		stack.Call(routine, nil)
	}
}
