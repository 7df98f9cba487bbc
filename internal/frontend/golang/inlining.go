package golang

// The calls that lead to a place, as findings name them.

import (
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln/kiln/internal/source"
)

// inliningOf describes a call that is made now. That of Run, and those around it, are no calls of the user's.
func (l *lowerer) inliningOf(function *ssa.Function) *source.Inlining {
	switch {
	case !l.At.IsKnown() || l.At == l.kernel.Pos:
		return nil
	case !l.place(function.Pos()).IsKnown(): // it is generated, or the library's
		return l.stack[len(l.stack)-1].inlining
	}
	return &source.Inlining{Call: source.Call{Func: nameOfFunction(function), Pos: l.At}}
}

// nameOfFunction spells a function much as a Go traceback does, without its package and type arguments.
func nameOfFunction(function *ssa.Function) string {
	name, _, _ := strings.Cut(function.Name(), "[")
	if parent := function.Parent(); parent != nil {
		number := function.Name()[strings.LastIndexByte(function.Name(), '$')+1:]
		return strings.TrimPrefix(nameOfFunction(parent)+".func"+number, "_kernel.Run.") // as an outlined loop is called
	}
	if receiver := function.Signature.Recv(); receiver != nil {
		t := types.Unalias(receiver.Type())
		if pointer, ok := t.(*types.Pointer); ok {
			t = types.Unalias(pointer.Elem())
		}
		if named, ok := t.(*types.Named); ok {
			return named.Obj().Name() + "." + name
		}
	}
	return name
}
