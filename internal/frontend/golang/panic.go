package golang

// Panics, which end a work-item and keep their value.

import (
	"runtime"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// panic has a fault of its own for each type that the value may have.
func (f *frame) panic(in *ssa.Panic) {
	v := f.zero(in.X.Type())
	if !is[*ssa.Const](in.X) {
		v = f.operand(in.X)
	}
	for _, a := range append(slices.Clip(v.alternatives), alternative{}) {
		own, next := f.newBlock(), (*ir.Block)(nil)
		if a.typ == nil || f.holds(v, a.typ) == f.Bool(true) {
			f.Block.JumpTo(own)
		} else {
			next = f.newBlock()
			f.Block.BranchTo(f.holds(v, a.typ), own, next)
		}
		f.Block = own
		if f.panicWith(a); next == nil {
			return
		}
		f.Block = next
	}
}

// panicWith puts a small value in its fault's details, which costs a launch nothing until it is met.
func (l *lowerer) panicWith(a alternative) {
	e, decode := &encoder{lowerer: l, isLenient: true}, func(*words) any { return new(runtime.PanicNilError) }
	site := &ir.Site{Kind: check.Panic, Pos: l.At, Note: "the kernel panicked"}
	if l.Block.Cold = true; a.typ != nil {
		decode = e.dynamic(a.typ, a.value)
	}
	site.Value = &ir.GoFormat{Use: ir.Panics, Decode: func(from []uint64) any { return decode((*words)(&from)) }}
	if e.inPieces = e.inPieces || len(e.pending) > len(check.Fault{}.Details); e.inPieces {
		e.emit(site.Value)
	}
	build.Fault(l.Builder, l.Bool(true), site, e.pending...)
	l.Block.Cold = true
	l.Block.ReturnWith()
}
