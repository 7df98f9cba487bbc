// Package pointsto describes what a Go kernel may do with the memory that its fields lead to. The front end writes the
// description, and package deepcopy reads it to copy no more than a launch needs.
//
// It is Steensgaard's analysis, with fields kept apart: each pointer has a path, and paths that meet in one variable
// become one. A loop along a list so gives a path that leads back to itself.
package pointsto

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/source"
)

// Path stands for all the memory that some chains of fields and pointers lead to, whatever the indices on the way.
// That of the nil pointer is nil, and takes no notes. Once it is complete, many goroutines may read it.
type Path struct {
	joined *Path  // the path that it has become part of, if any
	notes  *notes // shared by all the parts of what a pointer points to
	steps  []step
}

// step leads to a struct's field, or through the slice or pointer that a path ends at.
type step struct {
	field int
	to    *Path
}

const through = -1

type notes struct {
	joined            *notes
	used, written     bool
	usedAt, writtenAt source.Pos // the first places
}

// New returns the path of a variable, or of what one of a kernel's fields points to.
func New() *Path { return &Path{notes: &notes{}} }

// Root is the same for all the paths that have become one.
func (p *Path) Root() *Path {
	for p != nil && p.joined != nil {
		p = p.joined
	}
	return p
}

func (n *notes) root() *notes {
	for n.joined != nil {
		n = n.joined
	}
	return n
}

func (p *Path) next(field int) *Path {
	steps := p.Root().steps
	if i := slices.IndexFunc(steps, func(s step) bool { return s.field == field }); i >= 0 {
		return steps[i].to.Root()
	}
	return nil
}

// Field extends p to a struct's field.
func (p *Path) Field(index int) *Path {
	if p == nil {
		return nil
	}
	next := p.next(index)
	if next == nil {
		next = &Path{notes: p.notes}
		if index == through {
			next = New()
		}
		p.Root().steps = append(p.Root().steps, step{index, next})
	}
	return next
}

// Target extends p through the slice or pointer that it ends at.
func (p *Path) Target() *Path { return p.Field(through) }

// Join makes two paths one, with all that lies beyond them. Chains stay short if the newer one comes second.
func Join(older, newer *Path) {
	if older == nil || newer == nil {
		return
	}
	for work := [][2]*Path{{older, newer}}; len(work) > 0; work = work[1:] {
		kept, other := work[0][0].Root(), work[0][1].Root()
		if kept == other {
			continue
		}
		if a, b := kept.notes.root(), other.notes.root(); a != b {
			a.used, a.written, b.joined = a.used || b.used, a.written || b.written, a
			a.usedAt, a.writtenAt = cmp.Or(a.usedAt, b.usedAt), cmp.Or(a.writtenAt, b.writtenAt)
		}
		other.joined = kept
		for _, s := range other.steps {
			if own := kept.next(s.field); own != nil {
				work = append(work, [2]*Path{own, s.to})
			} else {
				kept.steps = append(kept.steps, s)
			}
		}
	}
}

// Use notes that the memory is read, or its address compared.
func (p *Path) Use(at source.Pos) {
	if p != nil {
		n := p.notes.root()
		n.used, n.usedAt = true, cmp.Or(n.usedAt, at)
	}
}

// Write notes that the memory is written.
func (p *Path) Write(at source.Pos) {
	if p != nil {
		p.Use(at)
		n := p.notes.root()
		n.written, n.writtenAt = true, cmp.Or(n.writtenAt, at)
	}
}

// Places returns where the memory is first used, and where it is first written.
func (p *Path) Places() (used, written source.Pos) {
	return p.notes.root().usedAt, p.notes.root().writtenAt
}

// Object is the same for the paths of all the parts of what a pointer may point to.
type Object *notes

// Object returns nil for the nil pointer.
func (p *Path) Object() Object {
	if p == nil {
		return nil
	}
	return p.notes.root()
}

// IsUsed reports whether a kernel may need the memory.
func (p *Path) IsUsed() bool { return p.notes.root().used }

// IsWritten reports whether a kernel may change the memory.
func (p *Path) IsWritten() bool { return p.notes.root().written }

// Beyond returns the path through the slice or pointer in some nested fields, or nil if the kernel never loads it.
func (p *Path) Beyond(fields []int) *Path {
	for _, field := range fields {
		if p = p.next(field); p == nil {
			return nil
		}
	}
	return p.next(through)
}
