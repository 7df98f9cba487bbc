package golang

// Where pointers may be kept. Shared memory may hold none. And each variable has one cell, however often it is
// declared, so no pointer to one in a loop may outlive its iteration: that would need an allocation.

import (
	"go/types"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// lifetimes follows the loops in which variables are declared.
type lifetimes struct {
	*emitter
	depth          int // how many loops are around the code being lowered, in all frames
	shared         []sharedVariable
	doubtfulStores map[source.Pos]bool
}

// sharedVariable is one in a loop whose address is taken.
type sharedVariable struct {
	typ   types.Type
	depth int
}

func (l *lifetimes) share(t types.Type) {
	if l.depth > 0 {
		l.shared = append(l.shared, sharedVariable{t, l.depth})
	}
}

// youngestTarget is the greatest depth so far of a variable that a pointer within a t could point into.
func (l *lifetimes) youngestTarget(t types.Type) (depth int) {
	anyPart(t, func(pointer types.Type) bool {
		for _, v := range l.shared {
			if v.depth > depth && isAddress(pointer) && !isString(pointer) && couldHold(v.typ, elementOf(pointer)) {
				depth = v.depth
			}
		}
		return false
	})
	return depth
}

func couldHold(variable, target types.Type) bool {
	if array, ok := target.Underlying().(*types.Array); ok {
		return couldHold(variable, array.Elem()) // it may have been a slice of a longer one
	}
	return anyPart(variable,
		func(part types.Type) bool { return types.IdenticalIgnoreTags(part.Underlying(), target.Underlying()) })
}

func (l *lifetimes) checkPointerStore(to, pointer *value) {
	switch {
	case to.space == anySpace:
		l.doubtfulStores[l.At] = true
	case to.space != privateSpace:
		l.refuseSharedPointer()
	}
	if pointer.youngest > to.oldest {
		l.refuseAllocation()
	}
}

const pointerAdvice = "store an index, or keep the pointer in a variable of the function"

func (e *emitter) refuseSharedPointer() {
	e.refuse(pointerAdvice, "a kernel cannot store a pointer, slice or string outside its own variables, "+
		"since the garbage collector would not see it")
}

func (e *emitter) refuseAllocation() {
	e.refuse("declare an array before the loop, and point into that",
		"a kernel cannot allocate: this keeps a pointer to a variable that is made anew in each iteration of a loop")
}

// settleDoubtfulStores refuses the stores of pointers that prove, once pointers are traced through variables, to
// reach shared memory.
func (l *lowerer) settleDoubtfulStores() {
	if len(l.doubtfulStores) == 0 || !l.kernel.Params[ParamLinked].Linked {
		return
	}
	program, err := lower.Kernel(l.kernel.Kernel, nil, check.Off)
	if err != nil {
		l.refuse("make the kernel smaller", "%v", err)
	}
	for v := range ir.Values(program.Func.Blocks) {
		if v.Op == ir.OpStore && l.doubtfulStores[v.Pos] && v.Access().Object == l.kernel.Params[ParamLinked].Object {
			l.At = v.Pos
			l.refuseSharedPointer()
		}
	}
}
