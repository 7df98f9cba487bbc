package deepcopy

// Runs of Go memory, and where the pointers lie in them.

import (
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// typeLayout is where the numbers and the pointers lie in a type.
type typeLayout struct {
	size    uintptr
	links   []linkField
	holes   []hole  // in order
	numbers uintptr // has a bit for the size of each sort of number in it
}

// linkField is a slice, string or pointer within a type.
type linkField struct {
	offset uintptr
	fields []int // that lead to it
	typ    reflect.Type
}

// elementOf is the layout of what a slice, string or pointer refers to.
func elementOf(link reflect.Type) *typeLayout {
	if link.Kind() == reflect.String {
		return layoutOf(reflect.TypeFor[byte]())
	}
	return layoutOf(link.Elem())
}

// hole is bytes that the collector may look at, or that describe such: a pointer, a slice, a string, a map and so on.
type hole struct{ from, to uintptr }

var layouts sync.Map // by reflect.Type

func layoutOf(t reflect.Type) *typeLayout {
	if known, ok := layouts.Load(t); ok {
		return known.(*typeLayout)
	}
	s := &typeLayout{size: t.Size()}
	switch kind := t.Kind(); {
	case s.size == 0:
	case kind == reflect.Struct:
		for field := range t.Fields() {
			s.embed(layoutOf(field.Type), field.Offset, field.Index)
		}
	case kind == reflect.Array:
		element := layoutOf(t.Elem())
		s.numbers = element.numbers
		for i := 0; i < t.Len() && element.holes != nil; i++ {
			s.embed(element, uintptr(i)*element.size, nil)
		}
	case kind == reflect.Complex64, kind == reflect.Complex128:
		s.numbers = s.size / 2
	case kind <= reflect.Float64:
		s.numbers = s.size
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.String:
		s.links = []linkField{{typ: t}}
		fallthrough
	default:
		s.holes = []hole{{0, s.size}}
	}
	layouts.Store(t, s)
	return s
}

func (s *typeLayout) embed(inner *typeLayout, offset uintptr, fields []int) {
	s.numbers |= inner.numbers
	for _, link := range inner.links {
		link.offset, link.fields = offset+link.offset, slices.Concat(fields, link.fields)
		s.links = append(s.links, link)
	}
	for _, h := range inner.holes {
		s.holes = append(s.holes, hole{offset + h.from, offset + h.to})
	}
}

// span is a run of Go memory within one allocation, which it keeps alive.
type span struct {
	start     unsafe.Pointer
	size      uintptr
	layout    *typeLayout // of its elements
	phase     uint32      // how far into an element it starts
	direction direction
}

// direction says which ways a span's bytes may travel.
type direction uint8

const (
	toDevice direction = 1 << iota
	toHost
)

func (s span) from() uintptr { return uintptr(s.start) }
func (s span) to() uintptr   { return uintptr(s.start) + s.size }
func (s span) bytes() []byte { return unsafe.Slice((*byte)(s.start), s.size) }

func (s span) overlaps(other span) bool { return s.from() < other.to() && other.from() < s.to() }

func spanOf(bytes []byte) span {
	return span{start: unsafe.Pointer(unsafe.SliceData(bytes)), size: uintptr(len(bytes))}
}

// part is the span between two of s's addresses.
func (s span) part(from, to uintptr) span {
	if skipped := from - s.from(); skipped > 0 {
		s.start, s.phase = unsafe.Add(s.start, skipped), uint32((uintptr(s.phase)+skipped)%s.layout.size)
	}
	s.size = to - from
	return s
}

// referent is what the slice, string or pointer at an address refers to.
func referent(at unsafe.Pointer, kind reflect.Kind, element *typeLayout, toCapacity bool) span {
	s := span{start: *(*unsafe.Pointer)(at), size: element.size, layout: element}
	switch {
	case s.start == nil:
		s.size = 0
	case kind == reflect.String:
		s.size = uintptr(len(*(*string)(at)))
	case kind == reflect.Slice && toCapacity:
		s.size *= uintptr(cap(*(*[]struct{})(at)))
	case kind == reflect.Slice:
		s.size *= uintptr(len(*(*[]struct{})(at)))
	}
	return s
}

// eachNumbers calls visit with the offsets of each run of s that lies between holes.
func (s span) eachNumbers(visit func(from, to uintptr)) {
	phase := uintptr(s.phase)
	next := phase // counted from the start of the first element
	for element := uintptr(0); s.layout.holes != nil && element < phase+s.size; element += s.layout.size {
		for _, h := range s.layout.holes {
			if end := min(element+h.from, phase+s.size); next < end {
				visit(next-phase, end-phase)
			}
			next = max(next, element+h.to)
		}
	}
	if next < phase+s.size {
		visit(next-phase, s.size)
	}
}

// sortSpans reports whether any of them overlap.
func sortSpans(spans []span) (overlap bool) {
	inOrder := func() bool {
		for i := 1; i < len(spans); i++ {
			if spans[i-1].to() > spans[i].from() {
				return false
			}
		}
		return true
	}
	if inOrder() {
		return false
	}
	sortBy(spans, func(s *span) uint64 { return uint64(s.from()) })
	return !inOrder()
}

// joined sorts spans, and returns them with those that overlap made one. The results' layouts mean nothing.
func joined(spans []span) []span { return joinedInto(nil, spans) }

// joinedInto is joined, with an empty slice whose room it may use. That may be the spans' own.
func joinedInto(pieces, spans []span) []span {
	if !sortSpans(spans) {
		return spans
	}
	for _, s := range spans {
		if len(pieces) == 0 || pieces[len(pieces)-1].to() <= s.from() {
			pieces = append(pieces, s)
			continue
		}
		last := &pieces[len(pieces)-1]
		last.size, last.direction = max(last.to(), s.to())-last.from(), last.direction|s.direction
	}
	return pieces
}

// disjoint sorts spans, and returns them trimmed so that none overlap. Where two do, both have the same holes.
func disjoint(spans []span) (trimmed []span) {
	if !sortSpans(spans) {
		return spans
	}
	end := uintptr(0)
	for _, s := range spans {
		if s.to() > end {
			trimmed, end = append(trimmed, s.part(max(s.from(), end), s.to())), s.to()
		}
	}
	return trimmed
}
