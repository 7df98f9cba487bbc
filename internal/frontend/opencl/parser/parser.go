// Package parser reads the grammar of OpenCL C by recursive descent, and hands each construct to package typecheck.
// All that it asks in return is which names are types or functions, and whether a type is that of a function, a
// vector or an array of characters.
//
// Each function carries the rule that it reads, in which [x] is optional and {x} is repeated.
package parser

import (
	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/frontend/opencl/typecheck"
	"github.com/kiln/kiln/internal/frontend/preprocess"
)

// Options are what a build says of the language.
type Options struct {
	SinglePrecisionConstants bool                   // 1.0 is a float
	HasExtension             func(name string) bool // for #pragma OPENCL EXTENSION
}

type parser struct {
	stream
	typecheck.Checker
	options Options
	nesting int
	packs   []int64 // the stack of #pragma pack, whose last is in force
}

// Parse reads a file's tokens, which end in EOF.
//
//	unit = {declaration}
func Parse(tokens []preprocess.Token, options Options, checker typecheck.Checker, r *diag.Reporter) {
	p := &parser{stream: newStream(tokens, r), Checker: checker, options: options, packs: []int64{0}}
	for i := range p.tokens {
		if t := &p.tokens[i]; t.Text == "generic" && checker.Exprs.Version >= 200 {
			t.Text = "__generic"
		}
	}
	r.Guard(p.pos, func() {
		for !p.atEnd() {
			p.applyPragmas()
			if !p.attempt(func() { p.declaration(nil) }) {
				p.next()
			}
		}
	})
}

// attempt runs parse. If that is abandoned, it skips as resynchronize does, and reports false.
func (p *parser) attempt(parse func(), until ...string) bool {
	start, nesting, depth := p.at, p.nesting, p.Scopes.Depth()
	if p.Try(parse) {
		return true
	}
	for p.Scopes.Depth() > depth {
		p.Scopes.Leave()
	}
	p.nesting = nesting
	p.resynchronize(start, until)
	return false
}

// enter counts one more level of nesting, which leave takes back.
func (p *parser) enter() {
	if p.nesting++; p.nesting > diag.MaxNesting {
		p.Fatalf(p.pos(), "the code is nested more than %d levels deep; move the inner parts into functions or variables",
			diag.MaxNesting)
	}
}

func (p *parser) leave() { p.nesting-- }
