// Package opencl compiles OpenCL C 1.2 to IR at ir.StageFront.
//
// It works in two stages. Parsing (parse_*.go) and checking (check_*.go) run together, and turn a file's tokens
// into a typed tree (tree.go), which is a Unit. Linking (link.go) matches names across units and lowers
// (lower_*.go) what the kernels reach, built-in functions included.
package opencl

import (
	"slices"

	"github.com/kiln/kiln/internal/frontend/preprocess"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// Unit is a source file that has been checked but not linked. It may be linked any number of times, also at once.
type Unit struct {
	functions []*function
	variables []*symbol // those that other units can see
	marks     bool
}

// Compile compiles a whole program. The module is nil if there are errors.
func Compile(file *source.File, options Options) (*ir.Module, source.Diagnostics) {
	unit, diagnostics := CompileUnit(file, options)
	if unit == nil {
		return nil, diagnostics
	}
	module, more := Link(unit)
	return module, append(diagnostics, more...)
}

// CompileUnit checks one file of a program. The unit is nil if there are errors.
func CompileUnit(file *source.File, options Options) (*Unit, source.Diagnostics) {
	var diagnostics source.Diagnostics
	var p *parser
	where := func() source.Pos {
		if p == nil {
			return source.Pos{File: file, Line: 1, Column: 1}
		}
		return p.pos()
	}
	guard(&diagnostics, where, func() {
		tokens := preprocess.Run(file, options.preprocessing(), &diagnostics)
		if !diagnostics.HasErrors() {
			p = newParser(tokens, &options, newLibrary(), &diagnostics)
			p.translationUnit()
		}
	})
	if diagnostics = options.treatWarnings(diagnostics); diagnostics.HasErrors() {
		return nil, diagnostics
	}
	p.unit.marks = options.Marks
	return p.unit, diagnostics
}

// Link joins units into a program. The module is nil if there are errors.
func Link(units ...*Unit) (*ir.Module, source.Diagnostics) {
	var diagnostics source.Diagnostics
	k := newLinker(&diagnostics)
	guard(&diagnostics, func() source.Pos { return k.at }, func() { k.link(units) })
	if diagnostics.HasErrors() {
		return nil, diagnostics
	}
	return k.module, diagnostics
}

// Builtin returns the IR of the built-in function that takes exactly these types, spelled as in OpenCL C, or nil if
// there is none. It is how other front ends share the library: they emit an ir.OpCall of the result.
func Builtin(name string, params ...string) *ir.Func {
	k := newLinker(&source.Diagnostics{})
	for _, overload := range k.library.overloads(name) {
		if slices.Equal(overload.Params, params) {
			f := k.libraryFunc(overload)
			k.lowerCallee(f, source.Pos{})
			return f
		}
	}
	return nil
}

func (o *Options) treatWarnings(diagnostics source.Diagnostics) source.Diagnostics {
	if o.NoWarnings {
		return slices.DeleteFunc(diagnostics, func(d source.Diagnostic) bool { return d.Severity == source.Warning })
	}
	if o.WarningsAreErrors {
		for i := range diagnostics {
			diagnostics[i].Severity = source.Error
		}
	}
	return diagnostics
}
