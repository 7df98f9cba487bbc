package opencl

import "github.com/kiln/kiln/internal/source/words"

// scopes maps each name to its innermost declaration, so that a look-up costs the same at any depth.
type scopes struct {
	names    map[scopeKey]*symbol
	declared []*symbol
	marks    []int // len(declared) when each open scope began
}

type scopeKey struct {
	name  string
	isTag bool
}

func (s *symbol) key() scopeKey { return scopeKey{s.name, s.kind == symbolTag} }

func (s *scopes) enter() { s.marks = append(s.marks, len(s.declared)) }

func (s *scopes) leave() {
	mark := s.marks[len(s.marks)-1]
	for i := len(s.declared) - 1; i >= mark; i-- {
		s.names[s.declared[i].key()] = s.declared[i].shadowed
	}
	s.declared, s.marks = s.declared[:mark], s.marks[:len(s.marks)-1]
}

func (s *scopes) lookup(name string) *symbol { return s.names[scopeKey{name, false}] }

func (s *scopes) lookupTag(name string) *symbol { return s.names[scopeKey{name, true}] }

// isInnermost reports whether sym, which may be nil, was declared in the innermost scope.
func (s *scopes) isInnermost(sym *symbol) bool { return sym != nil && sym.scope == len(s.marks) }

func (s *scopes) add(sym *symbol) {
	sym.scope, sym.shadowed = len(s.marks), s.names[sym.key()]
	s.names[sym.key()] = sym
	s.declared = append(s.declared, sym)
}

// declare adds a symbol, unless its scope already has that name.
func (p *parser) declare(sym *symbol) {
	if old := p.scopes.names[sym.key()]; p.scopes.isInnermost(old) && old.kind != symbolBroken {
		p.errorf(sym.pos, "%q is already declared on line %d; give this one another name", sym.name, old.pos.Line)
	}
	p.scopes.add(sym)
}

// similarName returns a hint that names the visible symbol of this kind most like a misspelt name, or "".
func (p *parser) similarName(name string, kind symbolKind, others ...string) string {
	for _, sym := range p.scopes.declared {
		if sym.kind == kind {
			others = append(others, sym.name)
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
