package types

// Sizes and alignments, and the layout of structs and unions.

// Record is a struct or union.
type Record struct {
	Alias    string // its first typedef
	Tag      string
	IsUnion  bool
	Complete bool
	Size     int64
	Depth    int // how many types lie within each other in it
	Fields   []Field
	ByName   map[string]int // the field of that name, or the unnamed one that holds it

	align, leaves, copyCost       int64
	hasPointer, hasUnion, hasGaps bool
}

// Field is a member of a Record. An anonymous struct or union has no name.
type Field struct {
	Name   string
	Type   *Type
	Offset int64
}

// AddField lays out one more field.
func (r *Record) AddField(name string, t *Type, align int64) {
	f := Field{Name: name, Type: t}
	if !r.IsUnion {
		f.Offset = roundUp(r.Size, align)
	}
	r.Fields = append(r.Fields, f)
	r.Size, r.align = max(r.Size, f.Offset+t.Size()), max(r.align, align)
	r.leaves, r.copyCost = min(r.leaves+max(t.Leaves(), 1), 1<<40), r.copyCost+t.CopyCost()
	r.hasPointer, r.hasUnion = r.hasPointer || t.HasPointer(), r.hasUnion || t.HasUnion()
}

// Finish completes the record, with at least this alignment.
func (r *Record) Finish(align int64) {
	r.align = max(r.align, align, 1)
	r.Size, r.Complete = roundUp(r.Size, r.align), true
	r.hasGaps = !r.isFilled()
	if r.IsUnion {
		r.leaves, r.copyCost = r.Size/WordOf(r.align).Size(), 1
	}
}

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

// isFilled reports whether the fields of a struct together, or each of those of a union, cover all its bytes.
func (r *Record) isFilled() bool {
	total := int64(0)
	for _, f := range r.Fields {
		total += f.Type.Size()
		if f.Type.HasGaps() || r.IsUnion && f.Type.Size() < r.Size {
			return false
		}
	}
	return total >= r.Size
}

// AppendFieldNames adds the names of the fields, those of anonymous members included.
func (r *Record) AppendFieldNames(names []string) []string {
	for _, f := range r.Fields {
		if f.Name == "" {
			names = f.Type.Record.AppendFieldNames(names)
		} else {
			names = append(names, f.Name)
		}
	}
	return names
}

// Size is in bytes. A vector of 3 is as large as one of 4.
func (t *Type) Size() int64 {
	switch t.Kind {
	case KindVector:
		return (t.Length + t.Length%2) * t.Elem.Size()
	case KindArray:
		return max(t.Length, 0) * t.Elem.Size()
	case KindRecord:
		return t.Record.Size
	}
	return scalarTraits[t.Kind].size
}

func (t *Type) Alignment() int64 {
	switch {
	case t.Align != 0:
		return t.Align
	case t.Kind == KindArray:
		return t.Elem.Alignment()
	case t.Kind == KindRecord:
		return max(t.Record.align, 1)
	}
	return t.Size()
}

// Leaves counts the numbers, vectors and pointers in a type, exactly up to a million.
// A union counts as the words that cover it, and an empty part as one.
func (t *Type) Leaves() int64 {
	switch t.Kind {
	case KindArray:
		return min(max(t.Length, 0), 1<<20) * min(max(t.Elem.Leaves(), 1), 1<<20)
	case KindRecord:
		return t.Record.leaves
	}
	return 1
}

func (t *Type) HasPointer() bool {
	t = t.Innermost()
	return t.IsPointer() || t.Kind == KindRecord && t.Record.hasPointer
}

func (t *Type) HasUnion() bool {
	t = t.Innermost()
	return t.Kind == KindRecord && (t.Record.IsUnion || t.Record.hasUnion)
}

// HasGaps reports whether a t that has its value may have bytes that are not set.
func (t *Type) HasGaps() bool {
	t = t.Innermost()
	return t.Kind == KindRecord && t.Record.hasGaps || t.IsVector() && t.Length == 3
}

// MaxUnrolledLeaves is the most numbers, vectors and pointers that are copied one by one, as opposed to by a loop.
const MaxUnrolledLeaves = 64

// MaxCopyCost is the most accesses with which a struct is copied field by field, which leaves its padding alone.
// Beyond that it is copied as words.
const MaxCopyCost = 1024

// CopyCost is about how many accesses it takes to copy a t.
func (t *Type) CopyCost() int64 {
	switch {
	case t.Leaves() <= MaxUnrolledLeaves:
		return t.Leaves()
	case t.Kind == KindArray:
		return t.Innermost().CopyCost()
	}
	return min(t.Record.copyCost, MaxCopyCost+1)
}

// WordOf is the unit in which memory of this alignment is copied when its types are not known.
func WordOf(align int64) *Type { return IntegerOfSize(min(align, 4), false) }
