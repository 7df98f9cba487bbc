package depend

// Where addresses lead in one launch. This reads the host's memory, but only within what the kernel's fields reach.

import (
	"cmp"
	"go/types"
	"slices"
)

// Span is some of the host's memory.
type Span struct {
	Start  uintptr
	Size   int64
	holder uintptr // where the slice or pointer is that refers to it
}

// Overlaps reports whether two spans share a byte.
func (s Span) Overlaps(other Span) bool {
	return max(s.Start, other.Start) < min(s.Start+uintptr(s.Size), other.Start+uintptr(other.Size))
}

// memory is what the root of an address may refer to.
type memory struct {
	spans []Span // by their starts
	// isFixed says that it is the same in every iteration, so it has one span at most.
	isFixed bool
	// holder is where the root is loaded from. It is nil if only the type of that is known.
	holder *place
}

// place is an address: an offset into some memory.
type place struct {
	*memory
	offset form
	end    int64   // bounds the offset
	steps  []*term // which say more about it
}

// reading is a number that has been read from the host's memory.
type reading struct {
	at    uintptr // an offset, if it is in the kernel's struct
	size  uint8
	value uint64
}

func peek(at uintptr, size uint8) uint64 {
	switch p := pointerTo(at); size {
	case 1:
		return uint64(*(*uint8)(p))
	case 2:
		return uint64(*(*uint16)(p))
	case 4:
		return uint64(*(*uint32)(p))
	default:
		return *(*uint64)(p)
	}
}

func (e *evaluator) read(at uintptr, size int64) uint64 {
	r := reading{at, uint8(size), peek(at, uint8(size))}
	if offset := at - uintptr(e.launch.Fields); offset < uintptr(e.fieldsSize) {
		e.arguments = append(e.arguments, reading{offset, r.size, r.value})
	} else {
		e.readings = append(e.readings, r)
	}
	return r.value
}

// follow reads the pointer or slice at an address.
func (e *evaluator) follow(at uintptr, t types.Type, elementSize int64, toCapacity bool) Span {
	s := Span{Start: uintptr(e.read(at, 8)), Size: elementSize, holder: at}
	switch {
	case s.Start == 0:
		s.Size = 0
	case is[*types.Slice](t) && toCapacity:
		s.Size *= int64(e.read(at+16, 8))
	case is[*types.Slice](t):
		s.Size *= int64(e.read(at+8, 8))
	}
	return s
}

// isFixed spares the search of a table, for an address that is plainly not the same in every iteration.
func (e *evaluator) isFixed(t *term) bool {
	switch t.op {
	case element, window:
		return e.isFixed(t.args[0]) && e.form(t.args[1]).isConstant()
	case field, load:
		return e.isFixed(t.args[0])
	}
	return t.op == fields
}

// lengths bounds that of a slice or a string, by all that it may be.
func (e *evaluator) lengths(slice *term) (least, most int64) {
	least = maxCount
	if slice.op == load && !isLost(slice) {
		for _, holder := range e.targets(slice.args[0], false) {
			n := int64(e.read(holder.Start+8, 8))
			least, most = min(least, n), max(most, n)
		}
	}
	if least > most {
		return 0, maxCount
	}
	return least, most
}

// fixedNumber reads a number that no iteration is then allowed to change.
func (e *evaluator) fixedNumber(t *term) (n int64, ok bool) {
	address, size := t.args[0], sizeOf(t.kind)
	if !e.isFixed(address) || e.classOf(address, t.kind).owner != "" || e.updated[t] != "" {
		return 0, false
	}
	targets := e.targets(address, false)
	if len(targets) != 1 { // an index is out of range, or a pointer is nil
		return 0, false
	}
	at := targets[0].Start
	if address.root().op != fields {
		e.numbers = append(e.numbers, Span{Start: at, Size: size})
		e.launch.Fetch(e.numbers[len(e.numbers)-1].bytes())
	}
	n = int64(e.read(at, size))
	if !has(t.kind, types.IsUnsigned) {
		n = n << (64 - 8*size) >> (64 - 8*size)
	}
	return n, true
}

func (e *evaluator) locate(address *term) *place {
	if e.places[address] == nil {
		p := e.descend(address, false)
		e.places[address] = &p
	}
	return e.places[address]
}

func (e *evaluator) descend(t *term, toCapacity bool) place {
	if !t.isStep() {
		return place{memory: e.memoryOf(t, toCapacity), end: infinity}
	}
	p := e.descend(t.args[0], toCapacity || e.extends(t))
	switch p.steps = append(p.steps, t); t.op {
	case field:
		p.offset = p.offset.offset(t.n)
	case window:
		_, p.end = p.offset.plus(t.n, e.form(t.args[2])).bounds()
		fallthrough
	case element:
		p.offset = p.offset.plus(t.n, e.form(t.args[1]))
	case anywhere:
		p.offset, p.end = e.newAtom(0, maxCount), infinity
	}
	return p
}

// extends reports whether a step may lead past the length of a slice.
func (e *evaluator) extends(t *term) bool {
	return t.op == anywhere && e.reslices || t.op == window && t.whole() == t
}

type memoryKey struct {
	root       *term
	toCapacity bool
}

func (e *evaluator) memoryOf(root *term, toCapacity bool) *memory {
	m := e.memories[memoryKey{root, toCapacity}]
	if m != nil {
		return m
	}
	m = &memory{}
	switch t := root.typ.Underlying(); {
	case root.op == fields:
		m.spans, m.isFixed = []Span{{Start: uintptr(e.launch.Fields), Size: e.fieldsSize}}, true
	case !isLost(root):
		m.holder, m.isFixed = e.locate(root.args[0]), e.isFixed(root)
		size := sizes.Sizeof(elementOf(t))
		for _, holder := range e.targets(root.args[0], false) {
			m.spans = append(m.spans, e.follow(holder.Start, t, size, toCapacity))
		}
	default:
		m.spans = e.search(t, toCapacity)
	}
	m.spans = slices.DeleteFunc(m.spans, func(s Span) bool { return s.Size == 0 })
	slices.SortFunc(m.spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	e.memories[memoryKey{root, toCapacity}] = m
	return m
}

// isLost reports whether the way to an address cannot be followed from the kernel's fields.
func isLost(t *term) bool {
	return t.op != fields && (t.op == anywhere || t.op != load && !t.isStep() || isLost(t.args[0]))
}

// targets lists all that an address may point to.
func (e *evaluator) targets(t *term, toCapacity bool) (all []Span) {
	switch t.op {
	case field:
		for _, s := range e.targets(t.args[0], toCapacity) {
			all = append(all, Span{Start: s.Start + uintptr(t.n), Size: s.Size - t.n})
		}
		if array, ok := elementOf(t.typ).Underlying().(*types.Array); ok {
			for i := range all {
				all[i].Size = sizes.Sizeof(array)
			}
		}
	case element:
		base, index := t.args[0], e.form(t.args[1])
		for ; base.op == window; base = base.args[0] {
			index, toCapacity = index.plus(1, e.form(base.args[1])), toCapacity || e.extends(base)
		}
		low, high := index.bounds()
		for _, s := range e.targets(base, toCapacity) {
			for i := max(low, 0); t.n > 0 && i <= min(high, s.Size/t.n-1); i++ {
				all = append(all, Span{Start: s.Start + uintptr(i*t.n), Size: t.n})
			}
		}
	default:
		return e.memoryOf(t, toCapacity).spans
	}
	return all
}

// link is a pointer or a slice within a type.
type link struct {
	offset      uintptr
	typ         types.Type
	elementSize int64
}

func linksIn(t types.Type, offset int64) (links []link) {
	switch t := t.Underlying().(type) {
	case *types.Pointer, *types.Slice:
		return []link{{uintptr(offset), t, sizes.Sizeof(elementOf(t))}}
	case *types.Struct:
		for i, at := range sizes.Offsetsof(slices.Collect(t.Fields())) {
			links = append(links, linksIn(t.Field(i).Type(), offset+at)...)
		}
	case *types.Array:
		for i := int64(0); i < t.Len() && (i == 0 || links != nil); i++ {
			links = append(links, linksIn(t.Elem(), offset+i*sizes.Sizeof(t.Elem()))...)
		}
	}
	return links
}

// search finds the pointers or slices of a type in all that the kernel's fields lead to.
func (e *evaluator) search(wanted types.Type, toCapacity bool) (found []Span) {
	type visit struct {
		Span
		element types.Type
	}
	links, seen := map[types.Type][]link{}, map[visit]bool{}
	linksOf := func(t types.Type) []link {
		if _, isKnown := links[t]; !isKnown {
			links[t] = linksIn(t, 0)
		}
		return links[t]
	}
	work := []visit{{Span{Start: uintptr(e.launch.Fields), Size: e.fieldsSize}, e.kernel}}
	for ; len(work) > 0; work = work[1:] {
		v, stride := work[0], sizes.Sizeof(work[0].element)
		for _, l := range linksOf(v.element) {
			isWanted := v.element != types.Type(e.kernel) && // which is never loaded from, since it is a value
				types.IdenticalIgnoreTags(elementOf(l.typ).Underlying(), elementOf(wanted).Underlying())
			leadsOn := linksOf(elementOf(l.typ)) != nil
			for at := v.Start; (isWanted || leadsOn) && at < v.Start+uintptr(v.Size); at += uintptr(stride) {
				next := visit{e.follow(at+l.offset, l.typ, l.elementSize, toCapacity || e.reslices), elementOf(l.typ)}
				next.holder = 0
				if isWanted {
					found = append(found, next.Span)
				}
				if leadsOn && next.Size > 0 && !seen[next] {
					seen[next], work = true, append(work, next)
				}
			}
		}
	}
	return found
}
