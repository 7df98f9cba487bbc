package types

// The names of types and qualifiers, as they are read and as they are spelled in messages.

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/ir"
)

var imageNames = [...]string{
	"", "image1d_t", "image1d_buffer_t", "image1d_array_t", "image2d_t", "image2d_array_t", "image3d_t",
}

func pointerSized(t *Type, name string) *Type {
	t = t.Named(name)
	t.IsPointerSized = true
	return t
}

// Predeclared returns the type that the language gives this name, or nil.
func Predeclared(name string) *Type {
	stem := strings.TrimRight(name, "0123456789")
	for k := range scalarTypes {
		if scalarTraits[k].name != stem {
			continue
		}
		t := &scalarTypes[k]
		if stem == name {
			return t
		}
		n, _ := strconv.Atoi(name[len(stem):])
		if t.IsNumber() && t != Bool && IsVectorLength(n) && name[len(stem)] != '0' {
			return VectorOf(t, n)
		}
		return nil
	}
	switch name {
	case "size_t", "uintptr_t":
		return pointerSized(Ulong, name)
	case "ptrdiff_t", "intptr_t":
		return pointerSized(Long, name)
	case "cl_mem_fence_flags":
		return Uint.Named(name)
	}
	if i := slices.Index(imageNames[:], name); i > 0 {
		return &Type{Kind: KindImage, Image: ir.ImageKind(i)}
	}
	return nil
}

// ForAtomics returns the type that has this name from OpenCL C 2.0 on, or nil.
func ForAtomics(name string) *Type {
	stem, isAtomic := strings.CutPrefix(name, "atomic_")
	switch {
	case name == "memory_order", name == "memory_scope":
		return Int.Named(name)
	case !isAtomic:
		return nil
	}
	switch stem {
	case "flag":
		return Int.Qualified(Atomic).Named(name)
	case "int", "uint", "long", "ulong", "float", "double", "size_t", "ptrdiff_t", "intptr_t", "uintptr_t":
		return Predeclared(stem).Qualified(Atomic).Named(name)
	}
	return nil
}

// QualifierNamed returns the qualifier that a word spells, or 0.
func QualifierNamed(word string) Qualifiers {
	switch word {
	case "const", "__const", "__const__":
		return Const
	case "volatile", "__volatile", "__volatile__":
		return Volatile
	case "restrict", "__restrict", "__restrict__":
		return Restrict
	case "read_only", "__read_only":
		return ReadOnly
	case "write_only", "__write_only":
		return WriteOnly
	case "read_write", "__read_write":
		return ReadWrite
	case "private", "__private":
		return Private
	case "local", "__local":
		return Local
	case "global", "__global":
		return Global
	case "constant", "__constant":
		return Constant
	case "__generic": // The parser spells "generic" so in the versions that reserve it.
		return Generic
	}
	return 0
}

// String spells the type for a message.
func (t *Type) String() string { return t.Spell(true) }

func (t *Type) Dimensions() string {
	text := ""
	for ; t.Kind == KindArray; t = t.Elem {
		if t.Length == UnknownLength {
			text += "[]"
		} else {
			text += "[" + strconv.FormatInt(t.Length, 10) + "]"
		}
	}
	return text
}

func (r *Record) String() string {
	word := "struct"
	if r.IsUnion {
		word = "union"
	}
	if r.Tag == "" {
		return cmp.Or(r.Alias, "unnamed "+word)
	}
	return word + " " + r.Tag
}

// String gives each qualifier's word, followed by a space.
func (q Qualifiers) String() string {
	text := ""
	for i, word := range [...]string{
		"const", "volatile", "restrict", "read_only", "write_only", "read_write", "private", "local", "global", "constant",
		"generic",
	} {
		if q&(1<<i) != 0 {
			text += word + " "
		}
	}
	return text
}

// Describe spells a value's type without the qualifiers that do not matter to a conversion.
func Describe(t *Type) string {
	bare := *t
	if bare.Quals &= Accesses; t.Kind == KindImage && bare.Quals == 0 {
		bare.Quals = ReadOnly
	}
	return bare.String()
}

// Spell gives the type as in a declaration with no name.
func (t *Type) Spell(withQualifiers bool) string {
	quals := ""
	if withQualifiers {
		quals = t.Quals.String()
	}
	switch {
	case t.Alias != "":
		return quals + t.Alias
	case t.Kind == KindVector:
		return quals + t.Elem.String() + strconv.Itoa(t.Width())
	case t.Kind == KindPointer && t.Elem.Kind == KindArray:
		return t.Elem.Innermost().Spell(withQualifiers) + " (*)" + t.Elem.Dimensions()
	case t.Kind == KindPointer && withQualifiers:
		return strings.TrimSpace(strings.Replace(t.Elem.String()+" *", "* *", "**", 1) + quals)
	case t.Kind == KindPointer:
		return t.Elem.Spell(false) + "*"
	case t.Kind == KindArray:
		return t.Innermost().Spell(withQualifiers) + t.Dimensions()
	case t.Kind == KindRecord:
		return quals + t.Record.String()
	case t.Kind == KindFunction:
		return "function"
	case t.Kind == KindImage:
		return quals + imageNames[t.Image]
	case t.Has(Atomic):
		quals += "atomic_"
	}
	return quals + scalarTraits[t.Kind].name
}
