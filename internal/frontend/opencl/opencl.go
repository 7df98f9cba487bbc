// Package opencl compiles OpenCL C to IR at ir.StageFront. It joins these packages:
//
//	preprocess  text to tokens
//	parser      the grammar; it hands each construct to typecheck
//	typecheck   scopes, types and overloads; it builds the typed tree of package ast, out of package types
//	consteval   the values of constant expressions, for typecheck
//	irgen       linking, and the IR of what the kernels reach, built-in functions included
//	diag        errors and limits, for all of them
package opencl

import (
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/frontend/opencl/irgen"
	"github.com/kiln/kiln/internal/frontend/opencl/parser"
	"github.com/kiln/kiln/internal/frontend/opencl/typecheck"
	"github.com/kiln/kiln/internal/frontend/preprocess"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// Unit is a source file that has been checked but not linked. It may be linked any number of times, also at once.
type Unit = ast.Unit

// MaxVariableBytes is the largest size of a global variable.
const MaxVariableBytes = diag.MaxVariableBytes

// latestVersion is that of the language in which the built-in functions are written.
const latestVersion = 300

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
	var tokens []preprocess.Token
	r := &diag.Reporter{Log: &diagnostics, NoWarnings: options.Primitives}
	unit := &Unit{Version: options.version(), Marks: options.Marks, Primitives: options.Primitives}
	unit.NonUniform, unit.SubGroupSize = unit.Version >= 200 && !options.UniformGroups, options.SubGroupSize
	r.Guard(func() source.Pos { return source.Pos{File: file, Line: 1, Column: 1} }, func() {
		tokens = preprocess.Run(file, options.preprocessing(), &diagnostics)
	})
	if !diagnostics.HasErrors() {
		syntax := parser.Options{SinglePrecisionConstants: options.SinglePrecisionConstants, HasExtension: hasExtension}
		parser.Parse(tokens, syntax, typecheck.New(unit, typecheck.NewLibrary(unit.Version), false, r), r)
	}
	if diagnostics = options.treatWarnings(diagnostics, r); diagnostics.HasErrors() {
		return nil, diagnostics
	}
	unit.Unportable = r.Unportable
	return unit, diagnostics
}

// Link joins units into a program. The module is nil if there are errors.
func Link(units ...*Unit) (*ir.Module, source.Diagnostics) {
	var diagnostics source.Diagnostics
	library := typecheck.NewLibrary(latestVersion)
	module := irgen.Link(units, libraryParser(library, &diagnostics), &diag.Reporter{Log: &diagnostics})
	if diagnostics.HasErrors() {
		return nil, diagnostics
	}
	return module, diagnostics
}

// Builtin returns the IR of the built-in function that takes exactly these types, spelled as in OpenCL C, or nil if
// there is none. It is how other front ends share the library: they emit an ir.OpCall of the result.
func Builtin(name string, params ...string) *ir.Func { return Builtins()(name, params...) }

// Builtins returns a Builtin whose results share their helpers, tables and local memory, as those of one program do.
func Builtins() func(name string, params ...string) *ir.Func {
	library, log := typecheck.NewLibrary(latestVersion), &source.Diagnostics{}
	generate := irgen.Builtins(libraryParser(library, log), &diag.Reporter{Log: log})
	return func(name string, params ...string) *ir.Func {
		for _, fn := range library.Overloads(name) {
			if slices.Equal(fn.Overload.Params, params) {
				return generate(fn)
			}
		}
		return nil
	}
}

// libraryParser checks each built-in function as a unit of its own.
func libraryParser(library *typecheck.Library, log *source.Diagnostics) irgen.LibraryParser {
	return func(fn *ast.LibraryFunction) *ast.Function {
		name := "built-in " + fn.Name + "(" + strings.Join(fn.Overload.Params, ", ") + ")"
		file := &source.File{Name: name, Text: fn.Source()}
		r, unit, before := &diag.Reporter{Log: log, NoWarnings: true}, &Unit{Version: latestVersion}, len(*log)
		parser.Parse(preprocess.Split(file), parser.Options{}, typecheck.New(unit, library, true, r), r)
		if len(*log) > before {
			return nil
		}
		return unit.Functions[len(unit.Functions)-1]
	}
}

func (o *Options) treatWarnings(diagnostics source.Diagnostics, r *diag.Reporter) source.Diagnostics {
	if o.NoWarnings {
		return slices.DeleteFunc(diagnostics, func(d source.Diagnostic) bool { return d.Severity == source.Warning })
	}
	if o.WarningsAreErrors {
		for i, d := range diagnostics {
			if !r.IsAdvice(d) {
				diagnostics[i].Severity = source.Error
			}
		}
	}
	return diagnostics
}
