package mirror

import (
	"slices"
	"sort"
)

// Span is the bytes from Start up to End.
type Span struct{ Start, End int64 }

// spans is a set of bytes: spans that are not empty, in order, with gaps between them.
type spans []Span

// touching gives the range of those that overlap span or adjoin it.
func (s spans) touching(span Span) (first, end int) {
	return sort.Search(len(s), func(i int) bool { return s[i].End >= span.Start }),
		sort.Search(len(s), func(i int) bool { return s[i].Start > span.End })
}

func (s *spans) add(span Span) {
	if span.Start >= span.End {
		return
	}
	first, end := s.touching(span)
	if first < end {
		span = Span{min(span.Start, (*s)[first].Start), max(span.End, (*s)[end-1].End)}
	}
	*s = slices.Replace(*s, first, end, span)
}

func (s *spans) remove(span Span) {
	first, end := s.touching(span)
	if first == end || span.Start >= span.End {
		return
	}
	left := slices.DeleteFunc([]Span{{(*s)[first].Start, span.Start}, {span.End, (*s)[end-1].End}},
		func(p Span) bool { return p.Start >= p.End })
	*s = slices.Replace(*s, first, end, left...)
}

// within returns a copy of the parts that lie in span.
func (s spans) within(span Span) (parts []Span) {
	first, end := s.touching(span)
	for _, other := range s[first:end] {
		if part := (Span{max(span.Start, other.Start), min(span.End, other.End)}); part.Start < part.End {
			parts = append(parts, part)
		}
	}
	return parts
}

// gapsIn returns the parts of span that are not in the set.
func (s spans) gapsIn(span Span) spans {
	gaps := spans{span}
	for _, part := range s.within(span) {
		gaps.remove(part)
	}
	return gaps
}
