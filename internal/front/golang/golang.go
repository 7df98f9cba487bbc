// Package golang compiles a kernel written in Go to IR at ir.StageFront, with no toolchain.
//
// The declarations that the kernel's Run method reaches are picked out (packages.go) and type-checked (check.go),
// against the kernel-side versions of the packages that kernels may import (library/). Their SSA form is then
// lowered into one function (function.go), with every call inlined: that is what lets a failed test end the
// work-item, and what makes each closure known where it is called.
package golang

import (
	"fmt"
	"go/token"
	"io/fs"
	"reflect"
	"runtime/debug"
	"unicode/utf8"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// The first parameters of every kernel.
const (
	// ParamFields is the bytes of the kernel's struct. In place of each address that a Slot names, it has an
	// offset into the slot's buffer.
	ParamFields = iota
	// ParamLinked is all the data that holds pointers or is reached through them. A pointer in it, or to it, is
	// LinkedBase plus an offset, or zero.
	ParamLinked
)

// Kernel is a compiled kernel, and how a value of its struct becomes its arguments.
type Kernel struct {
	*ir.Kernel
	Slots []Slot
	// UsesCapacity says that the kernel may reach the elements between a slice's length and its capacity.
	UsesCapacity bool
	// WritesLinked says that the kernel may write through a pointer that came from ParamLinked.
	WritesLinked bool
}

// SlotKind says what a Slot holds.
type SlotKind uint8

// The kinds of slot.
const (
	// Flat is a slice of, or pointer to, data without pointers. Param is its memory.
	Flat SlotKind = iota
	// Linked is any other slice or pointer. It points into ParamLinked.
	Linked
	// Picture is an *image.Gray or *image.RGBA. Param is its pixels, and the next one the bytes of its struct,
	// which starts with a slice that is treated as a Flat slot is.
	Picture
	// Accessor is a buffer's accessor. Param is the buffer, and the next one a Shape.
	Accessor
)

// Slot is a part of a kernel's struct that refers to memory.
type Slot struct {
	Kind   SlotKind
	Name   string // as the kernel spells it, without the receiver
	Offset uintptr
	Type   reflect.Type
	Param  int
}

// Shape is a buffer's width, height and depth, and then how many of those it was given.
type Shape [4]int64

// compiler is what the stages share.
type compiler struct {
	fset        *token.FileSet
	files       map[*token.File]*source.File // the user's own
	diagnostics source.Diagnostics
}

// stop is what a stage panics with once it has reported an error that it cannot go on from.
type stop struct{}

// Compile compiles the Run method of a struct type, whose source is among the Go files in files. The kernel is nil
// if there are errors.
func Compile(files fs.FS, real reflect.Type) (kernel *Kernel, diagnostics source.Diagnostics) {
	c := &compiler{fset: token.NewFileSet(), files: map[*token.File]*source.File{}}
	defer func() {
		cause := recover()
		if _, reported := cause.(stop); cause != nil && !reported {
			c.diagnostics.Errorf(source.Pos{}, "internal error compiling %s: %v\nplease report this with the kernel's source\n%s", real, cause, debug.Stack())
		}
		diagnostics = c.diagnostics
	}()
	return c.lower(c.check(c.load(files, real)), real), nil
}

// place converts a position. One in the library is no place.
func (c *compiler) place(pos token.Pos) source.Pos {
	tokens := c.fset.File(pos)
	file := c.files[tokens]
	if file == nil {
		return source.Pos{}
	}
	offset, line := tokens.Offset(pos), tokens.PositionFor(pos, false).Line
	before := file.Text[tokens.Offset(tokens.LineStart(line)):offset]
	return source.Pos{File: file, Line: int32(line), Column: int32(utf8.RuneCountInString(before) + 1)}
}

// report adds an error, with a note that says what to do about it.
func (c *compiler) report(pos source.Pos, remedy, format string, args ...any) {
	c.diagnostics.Add(source.Diagnostic{Pos: pos, Message: fmt.Sprintf(format, args...), Notes: []string{remedy}})
}

func (c *compiler) fail(pos source.Pos, remedy, format string, args ...any) {
	c.report(pos, remedy, format, args...)
	panic(stop{})
}
