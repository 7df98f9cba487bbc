package spirv

// What the functions of a program share.

import (
	"github.com/kiln/kiln/internal/frontend/globals"
	"github.com/kiln/kiln/internal/frontend/mangle"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// maxDepth bounds types, constants, scopes and calls within each other, and so ends a cycle among them.
const maxDepth = 2000

type linker struct {
	*diag.Reporter
	module  *ir.Module
	parts   []*part
	globals globals.Set
	typesOf map[*ir.Object]*typ

	generate func(name string, params ...string) *ir.Func
	builtins map[string]*overload // by name and types; nil where there is none

	at     source.Pos // of what is being translated
	budget int        // the steps that are left, which bounds time and memory
	depth  int
}

// part is a module, with what has been made of its ids.
type part struct {
	*linker
	*Unit
	Options
	types   map[id]*typ
	funcs   map[id]*ir.Func // nil while it is being translated
	objects map[id]*ir.Object
	scratch *function // in which constants are worked out
	debugInfo
}

func newLinker(parts []Part, r *diag.Reporter) *linker {
	k := &linker{
		Reporter: r, module: &ir.Module{}, typesOf: map[*ir.Object]*typ{}, generate: opencl.Builtins(),
		builtins: map[string]*overload{}, budget: diag.MaxValues,
	}
	k.globals = globals.Set{Reporter: r, Module: k.module, Describe: k.describeVariable}
	for _, given := range parts {
		p := &part{
			linker: k, Unit: given.Unit, Options: given.Options,
			types: map[id]*typ{}, funcs: map[id]*ir.Func{}, objects: map[id]*ir.Object{}, debugInfo: newDebugInfo(),
		}
		p.scratch = p.newFunction(&ir.Func{})
		k.parts, k.budget = append(k.parts, p), k.budget+p.size
	}
	return k
}

func (k *linker) link() {
	isTaken, isListed := map[string]bool{}, map[*ir.Func]bool{}
	for _, p := range k.parts {
		for _, entry := range p.entries {
			k.at = p.binaryPos(entry)
			if name := entry.text(2); isTaken[name] {
				failf("the program has two kernels named %.80q", name)
			}
			kernel := p.kernel(entry)
			k.module.Kernels, isTaken[kernel.Name] = append(k.module.Kernels, kernel), true
			k.list(kernel.Entry, isListed)
		}
		for _, v := range p.hostVariables { // even those that no kernel uses
			owner, name := p.resolve(v.name)
			owner.object(name).Symbol = v.decoration.text(2)
		}
	}
	k.globals.Pass()
}

// list adds a function to the module, after those that it calls.
func (k *linker) list(f *ir.Func, isListed map[*ir.Func]bool) {
	isListed[f] = true
	for v := range ir.Values(f.Blocks) {
		if callee, isCall := v.Aux.(*ir.Func); isCall && !isListed[callee] {
			k.list(callee, isListed)
		}
	}
	k.module.Funcs = append(k.module.Funcs, f)
}

func (k *linker) spend(steps int) {
	if k.budget -= steps; k.budget < 0 {
		failf("the SPIR-V module is too large: it expands to millions of operations")
	}
}

// enter starts on something that may lie within another of its kind. leave ends that.
func (k *linker) enter() {
	if k.depth++; k.depth > maxDepth {
		damaged("a definition refers to itself, or is more than %d deep", maxDepth)
	}
	k.spend(1)
}

func (k *linker) leave() { k.depth-- }

// resolve finds the definition of a function or variable that may be imported. Its own module is searched first.
func (p *part) resolve(name id) (*part, id) {
	linkage, isLinked := p.decoration(name, decorationLinkage)
	if !isLinked || linkage.word(max(len(linkage.words)-1, 0)) != linkageImport {
		return p, name
	}
	symbol := linkage.text(0)
	p.spend(len(p.parts) + len(symbol)/64)
	for _, other := range append([]*part{p}, p.parts...) {
		if exported, found := other.exports[symbol]; found {
			return other, exported
		}
	}
	failf("%.200q is used but never defined; link the program that has it", mangle.Full(symbol))
	return nil, 0
}
