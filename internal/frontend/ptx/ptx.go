// Package ptx translates NVIDIA's PTX to IR at ir.StageFront. docs/internals/ptx.md gives the design.
//
// The parser knows only the grammar. An instruction's meaning is checked when a kernel reaches it, so a library may
// hold functions that kiln could not run.
package ptx

import (
	"bytes"
	"fmt"

	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// Options are a build's settings. The zero value is the default.
type Options struct {
	Marks bool // add an ir.Mark at each line, for a debugger
	// ReadFile gives the text of a source that a .file names. If it is nil, the disk is read.
	ReadFile func(path string) ([]byte, error)
	// Refuse, if set, is told of each kernel that cannot be translated. The module then has the others.
	Refuse func(kernel string, why source.Diagnostic)
}

// Is reports whether text starts as PTX does.
func Is(text []byte) bool {
	s := scanner{file: &source.File{Text: string(text)}}
	return attempt(s.advance) == nil && s.token == ".version"
}

// Compile translates a module, or links several that follow one another in text. The result is nil if there are errors.
func Compile(name string, text []byte, options Options) (*ir.Module, source.Diagnostics) {
	var log source.Diagnostics
	file := source.NewFile(name, bytes.ReplaceAll(text, []byte{0}, []byte{' '})) // A program ends each module with a zero.
	k := newLinker(options, &diag.Reporter{Log: &log}, len(text))
	k.Guard(func() source.Pos { return k.at }, func() {
		if why := attempt(func() { k.link(parse(file)) }); why != nil {
			log.Add(*why)
		}
	})
	if log.HasErrors() {
		return nil, log
	}
	return k.module, log
}

// failAt ends the parsing, or the translation of a kernel. The panic spares each use of an operand from testing for an
// error.
func failAt(pos source.Pos, format string, args ...any) {
	panic(&source.Diagnostic{Severity: source.Error, Pos: pos, Message: fmt.Sprintf(format, args...)})
}

func attempt(work func()) (why *source.Diagnostic) {
	defer func() {
		cause := recover()
		if why, _ = cause.(*source.Diagnostic); why == nil && cause != nil {
			panic(cause)
		}
	}()
	work()
	return nil
}
