package deepcopy

// Following slices and pointers.

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/internal/launch/pointsto"
)

// graph is the memory that some roots reach.
type graph struct {
	capacity  bool
	spans     []span // marked as going back if a kernel may write them
	links     []link
	work      []visit
	seen      map[visit]bool
	snapshots snapshots   // tables to leave out
	tables    []visit     // those that were not left out
	observe   func(visit) // may be nil
}

// link is a slice, string or pointer that a kernel may load.
type link struct {
	at       unsafe.Pointer
	to       uintptr // zero for nil
	size     uint8   // of the link itself
	followed bool    // its target has bytes that are in the graph
}

// visit is a span with the way to it.
type visit struct {
	span
	path *pointsto.Path // nil for a clause, which stands for all that it reaches
}

// add takes in a span and all that it leads to.
func (g *graph) add(v visit) {
	for g.note(v); len(g.work) > 0; {
		v, g.work = g.work[0], g.work[1:]
		g.follow(v)
	}
}

// note takes in a span if it is used, and reports whether it did.
func (g *graph) note(v visit) bool {
	if v.size == 0 || v.path != nil && !v.path.IsUsed() {
		return false
	}
	if g.observe != nil {
		g.observe(v)
	}
	if v.layout.links != nil {
		if g.seen[v] || g.snapshots.holds(v) {
			return true
		} else if g.seen == nil {
			g.seen = map[visit]bool{}
		}
		g.seen[v], g.work = true, append(g.work, v)
		if isTable(v) {
			g.tables = append(g.tables, v)
		}
	}
	if v.path != nil && v.path.IsWritten() {
		v.direction = toHost
	}
	g.spans = append(g.spans, v.span)
	return true
}

func (g *graph) follow(v visit) {
	count := int(v.size / v.layout.size)
	for _, field := range v.layout.links {
		path, kind := v.path, field.typ.Kind()
		if path != nil {
			if path = path.Beyond(field.fields); path == nil {
				continue
			}
		} else if kind == reflect.String { // which is never present, since an update could not write to it
			continue
		}
		element, size := elementOf(field.typ), uint8(field.typ.Size())
		g.links, g.spans = slices.Grow(g.links, count), slices.Grow(g.spans, count)
		for offset := field.offset; offset < v.size; offset += v.layout.size {
			at := unsafe.Add(v.start, offset)
			target := referent(at, kind, element, g.capacity)
			g.links = append(g.links, link{at, target.from(), size, g.note(visit{target, path})})
		}
	}
}
