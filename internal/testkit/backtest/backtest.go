// Package backtest tests any processor's back end: it makes functions of ir.StageMachine, and compares what their
// machine code does with what a plain evaluator does.
package backtest

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/internal/backend"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/sys/jit"
	"github.com/kiln/kiln/internal/sys/pages"
)

// Case is a function with the frame to call it on, which is all the memory that it touches.
type Case struct {
	Name  string
	Func  *ir.Func
	Frame []byte
}

// Check compiles and runs c, and says how the frame or the requests differ from what they should be.
func (c Case) Check(target backend.Target) error {
	if err := ir.Verify(c.Func); err != nil {
		return fmt.Errorf("%s: %w", c.Name, err)
	}
	frame, err := pages.Map(len(c.Frame))
	if err != nil {
		return err
	}
	defer pages.Unmap(frame)
	copy(frame, c.Frame)
	want := machine{frame: slices.Clone(c.Frame), address: uint64(uintptr(unsafe.Pointer(&frame[0])))}
	want.run(c.Func)
	code, err := target.Compile(c.Func, backend.Options{})
	if err != nil {
		return fmt.Errorf("%s: %w", c.Name, err)
	}
	requests, err := Run(code, frame)
	if err != nil {
		return err
	}
	if !slices.Equal(requests, want.requests) {
		return fmt.Errorf("%s: requests %v, want %v", c.Name, requests, want.requests)
	}
	for at := 0; at < len(frame); at += 8 {
		if got, want := load(frame[at:], ir.MemI64), load(want.frame[at:], ir.MemI64); got != want {
			return fmt.Errorf("%s: the frame has %#016x at byte %d, want %#016x", c.Name, got, at, want)
		}
	}
	return nil
}

// Run calls code on frame until it returns, and gives the requests that it made on the way.
func Run(code *backend.Code, frame []byte) (requests []uint32, err error) {
	routine, err := jit.Load(code)
	if err != nil {
		return nil, err
	}
	defer routine.Free()
	stack, err := jit.NewStack(code.StackBytes)
	if err != nil {
		return nil, err
	}
	defer stack.Free()
	for request := stack.Call(routine, unsafe.Pointer(&frame[0])); request != 0; request = stack.Resume() {
		requests = append(requests, request)
	}
	return requests, nil
}
