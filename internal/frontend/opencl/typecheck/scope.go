package typecheck

import (
	"slices"

	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/source/words"
)

// Scopes maps each name to its innermost declaration, so that a look-up costs the same at any depth.
type Scopes struct {
	*diag.Reporter
	version   int              // of the language
	innermost map[scopeKey]int // an index in bindings
	bindings  []binding        // the first is empty, and stands for no declaration
	starts    []int            // len(bindings) when each open scope began
}

type scopeKey struct {
	name  string
	isTag bool
}

func keyOf(sym *ast.Symbol) scopeKey { return scopeKey{sym.Name, sym.Kind == ast.SymTag} }

type binding struct {
	sym      *ast.Symbol
	depth    int // of its scope; 0 is the file's
	shadowed int // the binding that it hides
}

// Depth counts the open scopes, apart from the file's.
func (s *Scopes) Depth() int { return len(s.starts) }

// Enter opens a scope.
func (s *Scopes) Enter() { s.starts = append(s.starts, len(s.bindings)) }

// Leave closes the innermost scope.
func (s *Scopes) Leave() {
	start := s.starts[len(s.starts)-1]
	for _, b := range slices.Backward(s.bindings[start:]) {
		s.innermost[keyOf(b.sym)] = b.shadowed
	}
	s.bindings, s.starts = s.bindings[:start], s.starts[:len(s.starts)-1]
}

func (s *Scopes) find(key scopeKey) binding { return s.bindings[s.innermost[key]] }

func (s *Scopes) lookup(name string) *ast.Symbol { return s.find(scopeKey{name: name}).sym }

// lookupTag finds a struct, union or enum. A tag that is being declared hides any in outer scopes.
func (s *Scopes) lookupTag(name string, declares bool) *ast.Symbol {
	if b := s.find(scopeKey{name, true}); !declares || b.depth == s.Depth() {
		return b.sym
	}
	return nil
}

// IsDeclared reports whether the program has given the name a meaning here.
func (s *Scopes) IsDeclared(name string) bool { return s.lookup(name) != nil }

// Type returns the type that a typedef or the language gives the name, or nil.
func (s *Scopes) Type(name string) *types.Type {
	switch sym := s.lookup(name); {
	case sym == nil:
		return s.predeclared(name)
	case sym.Kind == ast.SymTypedef:
		return sym.Type
	}
	return nil
}

// MayBeCalled reports whether the name is that of a function, or else unknown and so perhaps built in.
func (s *Scopes) MayBeCalled(name string) bool {
	if sym := s.lookup(name); sym != nil {
		return sym.Kind == ast.SymFunction
	}
	return s.predeclared(name) == nil
}

func (s *Scopes) predeclared(name string) *types.Type {
	if t := types.Predeclared(name); t != nil || s.version < 200 {
		return t
	}
	return types.ForAtomics(name)
}

func (s *Scopes) add(sym *ast.Symbol) {
	s.bindings = append(s.bindings, binding{sym, s.Depth(), s.innermost[keyOf(sym)]})
	s.innermost[keyOf(sym)] = len(s.bindings) - 1
}

// declare adds a symbol, with an error if its scope already has that name.
func (s *Scopes) declare(sym *ast.Symbol) {
	if old := s.find(keyOf(sym)); old.sym != nil && old.depth == s.Depth() && old.sym.Kind != ast.SymBroken {
		s.Errorf(sym.Pos, "%q is already declared on line %d; give this one another name", sym.Name, old.sym.Pos.Line)
	}
	s.add(sym)
}

// similarName returns a hint that names the visible symbol of this kind most like a misspelt name, or "".
func (s *Scopes) similarName(name string, kind ast.SymbolKind, others ...string) string {
	for _, b := range s.bindings[1:] {
		if b.sym.Kind == kind {
			others = append(others, b.sym.Name)
		}
	}
	return didYouMean(name, others)
}

func didYouMean(name string, candidates []string) string {
	best, least := "", min(len(name)/3, 2)+1
	for _, candidate := range candidates {
		if len(name) > 64 || max(len(name)-len(candidate), len(candidate)-len(name)) >= least {
			continue
		}
		if d := words.EditDistance(name, candidate); d < least {
			best, least = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return `; did you mean "` + best + `"?`
}
