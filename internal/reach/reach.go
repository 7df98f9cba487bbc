// Package reach describes what a Go kernel may do with the memory that its fields lead to. The front end writes the
// description, and package arena reads it to copy no more than a launch needs.
package reach

// Use is what holds for all of a kernel's fields.
type Use struct {
	// Capacity says that the kernel may reach the elements between a slice's length and its capacity.
	Capacity bool
	// The rest is what it does through pointers that are not known to lie on any Path: whether it loads further
	// pointers, and which numbers it writes. That can only concern memory that has escaped, and what lies beyond it.
	StrayLinks  bool
	StrayWrites Kinds
}

// Kinds is a set of the sorts of number that Go keeps apart in memory.
type Kinds uint8

// KindOf returns the set of the integers and bools, or else the floats, that have a size.
func KindOf(bytes int, isFloat bool) Kinds {
	if isFloat {
		return Kinds(bytes << 2)
	}
	return Kinds(bytes)
}

// Sizes has a bit for the size, in bytes, of each sort of number.
func (k Kinds) Sizes() int { return int(k&15 | k>>4<<2) }

// Path stands for all the memory that one chain of fields and pointers leads to, whatever the indices on the way.
// A nil Path is an unknown one, and takes no notes.
type Path struct {
	*Notes // shared with the other parts of what the last pointer points to
	fields map[int]*Path
	target *Path
}

// Notes is what a kernel may do with some memory.
type Notes struct {
	Used, Written bool
	Escaped       bool // a pointer to it went where it could not be followed
}

// New returns the path of one of a kernel's own slices or pointers.
func New() *Path { return &Path{Notes: &Notes{}} }

// Field extends p to a struct's field.
func (p *Path) Field(index int) *Path {
	if p == nil {
		return nil
	}
	if p.fields == nil {
		p.fields = map[int]*Path{}
	}
	if p.fields[index] == nil {
		p.fields[index] = &Path{Notes: p.Notes}
	}
	return p.fields[index]
}

// Target extends p through the slice or pointer that it leads to.
func (p *Path) Target() *Path {
	if p == nil {
		return nil
	}
	if p.target == nil {
		p.target = New()
	}
	return p.target
}

// Beyond returns the path through the slice or pointer in some nested fields, or nil if the kernel never loads it.
func (p *Path) Beyond(fields []int) *Path {
	for ; p != nil && len(fields) > 0; fields = fields[1:] {
		p = p.fields[fields[0]]
	}
	if p == nil {
		return nil
	}
	return p.target
}

// Use notes that the memory is read, or its address compared.
func (p *Path) Use() {
	if p != nil {
		p.Used = true
	}
}

// Write notes that the memory is written.
func (p *Path) Write() {
	if p != nil {
		p.Used, p.Written = true, true
	}
}

// Escape notes that a pointer to the memory is about to lose its path.
func (p *Path) Escape() {
	if p != nil {
		p.Used, p.Escaped = true, true
	}
}
