package golang

// Writes that would be lost. Each work-item has its own copy of the kernel's struct, and the caller sees none of them.

import (
	"cmp"
	"fmt"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln/kiln/internal/frontend/golang/taint"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch/pointsto"
)

// original is what a value was copied from.
type original uint8

const (
	noOriginal original = iota
	sharedMemory
	kernelField
)

// copied is a variable that was given a copy of the kernel's fields, or of something in shared memory.
type copied struct {
	variable *ssa.Alloc
	at       *value
	since    int32 // the ID of the first value after the copying
	isParam  bool
}

// accessLog is what the analyses need to know of a kernel's memory.
type accessLog struct {
	taint.Kernel
	writes    []*ir.Value
	variables map[*pointsto.Path]ir.Space // the private and local objects
	copies    []copied
}

func (log *accessLog) note(access *ir.Value, p *value) {
	log.Accesses[access] = taint.Access{Cell: p.path}
	if access.Op != ir.OpLoad {
		log.writes = append(log.writes, access)
	}
}

// finish settles each access's cell and space, now that all pointers have met.
func (log *accessLog) finish(slots []Slot) {
	spaces := map[pointsto.Object]ir.Space{}
	for path, space := range log.variables {
		spaces[path.Object()] = max(spaces[path.Object()], space)
	}
	for _, slot := range slots {
		delete(spaces, slot.Path.Object())
	}
	for v, access := range log.Accesses {
		space, isVariable := spaces[access.Cell.Object()]
		if object := objectOf(v.Args[0]); object != nil {
			space = object.Space
		} else if !isVariable {
			space = ir.Global
		}
		log.Accesses[v] = taint.Access{Cell: access.Cell.Root(), Space: space}
	}
}

// objectOf returns the object that a pointer is plainly within, or nil.
func objectOf(pointer *ir.Value) *ir.Object {
	for pointer.Op == ir.OpPtrAdd {
		pointer = pointer.Args[0]
	}
	object, _ := pointer.Aux.(*ir.Object)
	return object
}

func (c copied) mayTake(write *ir.Value, cell *pointsto.Path) bool {
	if object := objectOf(write.Args[0]); object != nil {
		return write.ID >= c.since && object == objectOf(c.at.x)
	}
	return write.ID >= c.since && cell.Object() == c.at.path.Object()
}

// fieldOf returns the field of a struct that holds a cell, or nil.
func fieldOf(t types.Type, path, cell *pointsto.Path) *types.Var {
	switch t := t.Underlying().(type) {
	case *types.Array:
		return fieldOf(t.Elem(), path, cell)
	case *types.Struct:
		for i := range t.NumFields() {
			if field := t.Field(i); path.Field(i).Root() == cell || fieldOf(field.Type(), path.Field(i), cell) != nil {
				return field
			}
		}
	}
	return nil
}

// refuseLostWrites refuses each atomic on a copy of the kernel's fields, each write through a pointer receiver of Run,
// and the writes to a copy that can only have been meant for its original, because nothing depends on them.
// That cannot be told if isPartial says that some calls were left out.
func (l *lowerer) refuseLostWrites(kernelType types.Type, isPartial bool) {
	type target struct {
		variable *ssa.Alloc
		field    *types.Var
	}
	var order []target
	suspects := map[target][]*ir.Value{}
	for _, c := range l.log.copies {
		t, function := elementOf(c.variable.Type()), c.variable.Parent()
		isKernel := types.Identical(t, kernelType) || c.isParam && function.Name() == "Run" && c.at.copyOf == kernelField
		for _, write := range l.log.writes {
			cell, to := l.log.Accesses[write].Cell, target{variable: c.variable}
			if !c.mayTake(write, cell) {
				continue
			}
			if isKernel {
				to.field = fieldOf(t, c.at.path, cell)
			}
			switch {
			case function.Name() == entryName, write.Op == ir.OpAtomic && c.at.copyOf == kernelField:
				l.refuseLostWrite(write, to.variable, to.field)
			case write.Op == ir.OpAtomic, c.isParam && (isKernel || function.Signature.Results().Len() == 0):
				if suspects[to] == nil {
					order = append(order, to)
				}
				suspects[to] = append(suspects[to], write)
			}
		}
	}
	for _, to := range order {
		if !isPartial && !l.log.Observes(suspects[to]) {
			l.refuseLostWrite(suspects[to][0], to.variable, to.field)
		}
	}
}

func (l *lowerer) refuseLostWrite(write *ir.Value, variable *ssa.Alloc, field *types.Var) {
	what := "write"
	if write.Op == ir.OpAtomic {
		what = "atomic operation"
	}
	l.At = write.Pos
	if field == nil {
		l.refuse("reach the original through a pointer or a slice: give a method a pointer receiver, and make a field of "+
			"the kernel a pointer", "this %s would be lost: %s is only a copy", what, cmp.Or(variable.Comment, "its target"))
	}
	spell := func(t types.Type) string {
		return types.TypeString(t, func(p *types.Package) string {
			if p == field.Pkg() {
				return ""
			}
			return p.Name()
		})
	}
	remedy := fmt.Sprintf("declare the field as %s *%s, and set it to the address of the caller's variable", field.Name(),
		spell(field.Type()))
	if isArray(field.Type()) {
		remedy = fmt.Sprintf("declare the field as %s []%s, and set it to a slice", field.Name(),
			spell(elementOf(field.Type())))
	} else if isAddress(field.Type()) {
		remedy = "write through the field, or change it before or after the launch"
	}
	l.refuse(remedy, "this %s would be lost: each work-item has its own copy of the kernel's field %s", what, field.Name())
}
