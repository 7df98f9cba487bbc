// Package typecheck applies the rules of OpenCL C that go beyond its grammar: scopes, types, conversions and overloads.
//
// C cannot be parsed without knowing which names are types, so checking is not a later pass. As in Clang, the parser
// hands over each construct as soon as it has read it, and gets back a typed node of package ast. Where a rule must
// hold while a part is being read, such as a loop's body, the parser passes a function that reads that part.
// An ill-typed construct is reported and abandoned, as package diag describes.
package typecheck

import (
	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/consteval"
	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/source"
)

// Name is an identifier or operator, as it is written.
type Name struct {
	Text string
	Pos  source.Pos
}

// Checker checks one unit. Each of its parts uses only those above it.
type Checker struct {
	Scopes *Scopes
	Exprs  *ExprChecker
	Calls  *CallChecker
	Types  *TypeBuilder
	Stmts  *StmtChecker
	Decls  *DeclChecker
}

// New returns a checker that adds what it is given to unit. The source of the built-in functions is checked with
// isLibrary set: it may call primitives, and a pointer of no address space is a pointer to any.
func New(unit *ast.Unit, library *Library, isLibrary bool, r *diag.Reporter) Checker {
	scopes := &Scopes{Reporter: r, version: unit.Version, innermost: map[scopeKey]int{}, bindings: make([]binding, 1, 32)}
	exprs := &ExprChecker{Reporter: r, constants: consteval.Evaluator{Reporter: r}, isLibrary: isLibrary, Contract: true}
	exprs.hasPrimitives, exprs.Version = isLibrary || unit.Primitives, unit.Version
	calls := &CallChecker{Reporter: r, scopes: scopes, exprs: exprs, library: library}
	builder := &TypeBuilder{Reporter: r, scopes: scopes, exprs: exprs}
	stmts := &StmtChecker{Reporter: r, exprs: exprs}
	decls := &DeclChecker{
		Reporter: r, scopes: scopes, exprs: exprs, calls: calls, types: builder, stmts: stmts, unit: unit,
	}
	return Checker{scopes, exprs, calls, builder, stmts, decls}
}
