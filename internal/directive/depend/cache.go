package depend

// Keeping plans for as long as what they were made from stays the same.

import (
	"slices"
	"unsafe"
)

// outcome is a plan, with all that it depends on. It holds no pointers, so it keeps none of the user's data alive.
type outcome struct {
	*Plan
	arguments, readings []reading
	numbers             []Span // the readings that a device may have changed
	host                []Span
	// movable has the kernel's own slices and pointers, if the plan needs only that they overlap nothing. Their
	// addresses are then not among the arguments. Each holder is an offset in the kernel's struct.
	movable []Span
}

// maxRecent lets a loop that swaps its buffers, or is called with a few sets of them, keep a plan for each.
const maxRecent = 4

// Plan costs no more than a look at what an earlier one has read, if that is still the same.
func (a *Analysis) Plan(l *Launch) *Plan {
	if !a.HasStores && len(l.Reduced) == 0 || a.base.Serial != "" {
		return a.base
	}
	l.host = append(append(l.host[:0], l.Read...), l.Reduced...)
	var recent []*outcome
	if known := a.recent.Load(); known != nil {
		recent = *known
	}
	for _, o := range recent {
		if o.holds(l, l.host) {
			return o.Plan
		}
	}
	e := &evaluator{
		Analysis: a, launch: l, fieldsSize: sizes.Sizeof(a.kernel), forms: map[*term]form{}, places: map[*term]*place{},
		divisions: map[division][2]form{}, trips: map[*loop]form{}, memories: map[memoryKey]*memory{},
		overlaps: map[[2]extent]overlap{}, stepsOf: map[[2]*term]step{},
	}
	o := &outcome{Plan: e.plan(), host: slices.Clone(l.host)}
	o.arguments, o.readings, o.numbers = e.arguments, e.readings, e.numbers
	if len(e.readings) == 0 {
		o.loosen(e)
	}
	a.recent.Store(new(append([]*outcome{o}, recent[:min(len(recent), maxRecent-1)]...)))
	return o.Plan
}

// loosen lets the plan serve other slices of the same lengths, such as each row of a matrix in turn.
func (o *outcome) loosen(e *evaluator) {
	for key, m := range e.memories {
		for _, s := range m.spans {
			if key.root.op != fields {
				o.movable = append(o.movable, Span{Size: s.Size, holder: s.holder - uintptr(e.launch.Fields)})
			}
		}
	}
	if !o.areApart(e.launch, o.host) {
		o.movable = nil
	}
	o.arguments = slices.DeleteFunc(o.arguments, func(r reading) bool {
		return slices.ContainsFunc(o.movable, func(s Span) bool { return s.holder == r.at })
	})
}

func (o *outcome) areApart(l *Launch, host []Span) bool {
	for i, s := range o.movable {
		s.Start = uintptr(peek(uintptr(l.Fields)+s.holder, 8))
		for _, other := range o.movable[:i] {
			other.Start = uintptr(peek(uintptr(l.Fields)+other.holder, 8))
			if other.holder != s.holder && s.Overlaps(other) {
				return false
			}
		}
		if slices.ContainsFunc(host, s.Overlaps) {
			return false
		}
	}
	return true
}

func (o *outcome) holds(l *Launch, host []Span) bool {
	if o.movable == nil && !slices.Equal(o.host, host) || !o.areApart(l, host) {
		return false
	}
	for _, r := range o.arguments {
		if peek(uintptr(l.Fields)+r.at, r.size) != r.value {
			return false
		}
	}
	numbers := o.numbers
	for _, r := range o.readings {
		if len(numbers) > 0 && numbers[0].Start == r.at {
			l.Fetch(numbers[0].bytes())
			numbers = numbers[1:]
		}
		if peek(r.at, r.size) != r.value {
			return false
		}
	}
	return true
}

func (s Span) bytes() []byte { return unsafe.Slice((*byte)(pointerTo(s.Start)), s.Size) }

// pointerTo is sound for an address that has just been reached from the kernel's fields, which keep it alive.
func pointerTo(at uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&at)) }
