package fuzzgen

import (
	"slices"

	"github.com/kiln/kiln/internal/lists"
)

// scope is what a statement may use, and what it must respect. An inner scope is a copy of the outer one.
type scope struct {
	*generator
	places []*place
	depth  int // of blocks
	trips  int // roughly how often a statement here runs
	// converged says that a group's work-items all run this statement together. Only then may it hold a barrier,
	// or write a uniform place.
	converged bool
	breakTo   *target
	loop      *target
	labels    []*target
	helper    *helper // being written, if not the kernel
}

// target is somewhere to jump to. If the code there is converged, so must the jump be.
type target struct {
	converged   bool
	label, fuel string
}

// place is a variable, or a family of elements or fields, that expressions can read.
type place struct {
	typ
	// text gives an lvalue. If uniform is set, any index in it is the same for the whole group.
	text        func(s *scope, uniform bool) *node
	uniform     bool // the group's work-items agree on it
	writable    bool
	addressable bool   // in private memory
	most        extent // if not nil, it is from zero to this
	isID        bool   // it is linear in the work-item's id or in a loop's count
	// change, if not nil, gives a statement that acts on the whole of what the place is part of.
	change func(*scope) *node
}

func named(name string) func(*scope, bool) *node {
	return func(*scope, bool) *node { return code(name) }
}

func (s *scope) add(p *place) *place {
	s.places = append(s.places, p)
	return p
}

func (s *scope) inner(converged bool) *scope {
	in := *s
	in.places, in.labels = slices.Clip(s.places), slices.Clip(s.labels)
	in.depth++
	in.converged = s.converged && converged
	return &in
}

// find returns a place that fits, favouring recent ones, or nil.
func (s *scope) find(fits func(*place) bool) *place {
	found := lists.Filter(s.places, fits)
	if len(found) == 0 {
		return nil
	}
	return found[max(s.IntN(len(found)), s.IntN(len(found)))]
}

func (s *scope) mayJump(to *target) bool { return to != nil && (s.converged || !to.converged) }

// checksum gives the statements that fold a value into the checksum.
func (s *scope) checksum(t typ, value *node) *node {
	if t.n > 1 {
		var list []*node
		for _, i := range s.Perm(t.n)[:min(t.n, 4)] {
			list = append(list, s.checksum(t.element(), code("$.s$", value, component(i))))
		}
		return join("", list).or(&node{})
	}
	if t.isFloat() {
		value = code("as_$(tidy_$($))", t.unsigned(), t, value)
	}
	if t.bytes() == 8 {
		return line("h = h * 31 + (uint)((ulong)$ * 0x100000001UL >> 32);", value)
	}
	return line("h = h * 31 + $;", value)
}

func component(i int) string { return "0123456789abcdef"[i : i+1] }
