package deepcopy

import (
	"slices"
	"sort"
)

// intervalMap maps ranges of addresses, which do not overlap, to values.
type intervalMap[T any] struct {
	entries []entry[T] // in order
	latest  int        // what seek last found: most searches go on from there
}

type entry[T any] struct {
	from, to uintptr
	value    T
}

// seek returns the index of the first entry that ends after an address.
func (t *intervalMap[T]) seek(address uintptr) int {
	entries := t.entries
	for i := t.latest; i <= min(t.latest+1, len(entries)); i++ {
		if (i == len(entries) || entries[i].to > address) && (i == 0 || entries[i-1].to <= address) {
			t.latest = i
			return i
		}
	}
	t.latest = sort.Search(len(entries), func(i int) bool { return entries[i].to > address })
	return t.latest
}

// at returns the entry that holds an address. There must be one.
func (t *intervalMap[T]) at(address uintptr) *entry[T] { return &t.entries[t.seek(address)] }

// within returns the entries that overlap a range.
func (t *intervalMap[T]) within(from, to uintptr) []entry[T] {
	first := t.seek(from)
	last := first
	for last < len(t.entries) && t.entries[last].from < to {
		last++
	}
	return t.entries[first:last]
}

// split visits the parts of a span in order, each with its value, or with nil if it has none.
func (t *intervalMap[T]) split(s span, visit func(part span, value *T)) {
	at, entries := s.from(), t.within(s.from(), s.to())
	for i := range entries {
		e := &entries[i]
		if at < e.from {
			visit(s.part(at, e.from), nil)
		}
		end := min(e.to, s.to())
		visit(s.part(max(at, e.from), end), &e.value)
		at = end
	}
	if at < s.to() {
		visit(s.part(at, s.to()), nil)
	}
}

// edit is like split for spans that are sorted and disjoint, but keeps the value that change returns for each part, or
// none. A part that had none comes with the zero value.
func (t *intervalMap[T]) edit(spans []span, change func(part span, value T) (changed T, keep bool)) {
	if len(spans) == 0 {
		return
	}
	first := t.seek(spans[0].from())
	rest, edited := t.entries[first:], make([]entry[T], 0, len(spans)+2)
	for _, s := range spans {
		for at := s.from(); at < s.to(); {
			for len(rest) > 0 && rest[0].to <= at {
				edited, rest = append(edited, rest[0]), rest[1:]
			}
			if len(rest) > 0 && rest[0].from < at {
				edited, rest[0].from = append(edited, entry[T]{rest[0].from, at, rest[0].value}), at
			}
			e := entry[T]{from: at, to: s.to()}
			if len(rest) > 0 && rest[0].from > at {
				e.to = min(e.to, rest[0].from)
			} else if len(rest) > 0 {
				e.to, e.value = min(e.to, rest[0].to), rest[0].value
				rest[0].from = e.to
				if e.to == rest[0].to {
					rest = rest[1:]
				}
			}
			if value, keep := change(s.part(at, e.to), e.value); keep {
				edited = append(edited, entry[T]{at, e.to, value})
			}
			at = e.to
		}
	}
	t.replace(first, len(t.entries)-len(rest), edited)
}

// insert adds sorted entries, in place of those that lie within them.
func (t *intervalMap[T]) insert(added []entry[T]) {
	first := t.seek(added[0].from)
	rest := t.within(added[0].from, added[len(added)-1].to)
	last, merged := first+len(rest), added
	if len(rest) > 0 {
		merged = make([]entry[T], 0, len(added)+len(rest))
		for _, e := range added {
			for ; len(rest) > 0 && rest[0].from < e.to; rest = rest[1:] {
				if rest[0].to <= e.from {
					merged = append(merged, rest[0])
				}
			}
			merged = append(merged, e)
		}
	}
	t.replace(first, last, merged)
}

// drop removes the unwanted entries among those that overlap a range.
func (t *intervalMap[T]) drop(from, to uintptr, unwanted func(entry[T]) bool) {
	first, entries := t.seek(from), t.within(from, to)
	t.replace(first, first+len(entries), slices.DeleteFunc(entries, unwanted))
}

func (t *intervalMap[T]) replace(first, last int, with []entry[T]) {
	switch {
	case first == 0 && last == len(t.entries) && len(with) == 0:
		t.entries = nil
	case first == 0 && last == len(t.entries):
		t.entries = with
	default:
		t.entries = slices.Replace(t.entries, first, last, with...)
	}
}
