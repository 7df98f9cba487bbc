package typecheck

import (
	"slices"

	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/source"
)

// TypeBuilder makes the types that specifiers and declarators describe.
type TypeBuilder struct {
	*diag.Reporter
	scopes *Scopes
	exprs  *ExprChecker
}

// Attributes are those of __attribute__ that have a meaning to kiln.
type Attributes struct {
	Align                     int64
	MaxFieldAlign             int64 // from #pragma pack; 0 for no limit
	VectorLength, VectorBytes int64
	Packed, Overloadable      bool
	GroupSize                 [3]uint64
	SubGroupSize, Unroll      int
	KernelText                string // for CL_KERNEL_ATTRIBUTES
}

// Specifiers are what comes before the declarators of a declaration.
type Specifiers struct {
	Attributes
	Type                                    *types.Type
	Words                                   TypeWords
	Quals                                   types.Qualifiers
	Typedef, Static, Extern, Inline, Kernel bool
	Broken                                  bool // the type's name is unknown
}

// TypeWords counts the words that make up one of C's own types.
type TypeWords struct {
	Signed, Unsigned, Short, Long int
}

// Declarator is one declared name with its whole type.
type Declarator struct {
	Attributes
	Name string
	Type *types.Type
	Pos  source.Pos
}

// Derivation is one step from a declaration's base type towards the declared one.
type Derivation struct {
	Kind   types.Kind
	Quals  types.Qualifiers
	Length int64
	Params []types.Param
	Pos    source.Pos
}

// Specify folds the words, qualifiers and vector attributes of s into its Type.
func (tb *TypeBuilder) Specify(s *Specifiers, pos source.Pos) {
	if s.Words != (TypeWords{}) {
		s.Type = tb.modifiedType(s.Type, s.Words, pos)
	} else if s.Broken {
		s.Type = types.Int
	}
	s.Type = tb.qualify(tb.vectorType(s.Type, &s.Attributes, pos), s.Quals, pos)
	s.VectorLength, s.VectorBytes = 0, 0
}

// UnknownType reports a name that stands where a type should. It returns true if the name is new, and so may be a
// misspelt qualifier with the type still to come.
func (tb *TypeBuilder) UnknownType(name Name, declaratorFollows bool) bool {
	if sym := tb.scopes.lookup(name.Text); sym != nil && sym.Kind == ast.SymBroken {
		return false
	}
	if tag := tb.scopes.lookupTag(name.Text, false); tag != nil {
		tb.Errorf(name.Pos, "%q is not a type by itself; write %q", name.Text, tag.Type.String())
		return false
	}
	if !declaratorFollows {
		tb.Failf(name.Pos, "expected a type before %q", name.Text)
	}
	if reason := tb.exprs.whyAbsent(name.Text); reason != "" {
		tb.Failf(name.Pos, "unknown type %q%s", name.Text, reason)
	}
	hint := tb.scopes.similarName(name.Text, ast.SymTypedef, "float", "double", "int", "uint", "uchar", "float4",
		"kernel", "global", "__kernel", "__global", "size_t", "image2d_t")
	tb.Errorf(name.Pos, "unknown type %q%s", name.Text, hint)
	return true
}

func (tb *TypeBuilder) qualify(t *types.Type, quals types.Qualifiers, pos source.Pos) *types.Type {
	all := t.Quals | quals
	if all&types.Generic != 0 && tb.exprs.Version < 200 {
		tb.Failf(pos, "there is no generic address space%s", needsLaterVersion)
	}
	if spaces := all & types.Spaces; spaces&(spaces-1) != 0 {
		tb.Failf(pos, "a type has one address space, but this has two: %s", spaces.String()[:len(spaces.String())-1])
	}
	if access := all & types.Accesses; access != 0 && t.Kind != types.KindImage {
		tb.Failf(pos, "%sis only for images; for a buffer that is only read, write const", access)
	} else if access&(access-1) != 0 {
		tb.Failf(pos, "an image has one access qualifier: read_only or write_only")
	} else if quals&types.ReadWrite != 0 && tb.exprs.Version < 200 {
		tb.Toleratef(pos, "use two images, or "+laterVersionRemedy, "read_write images came with OpenCL C 2.0")
	}
	return t.Qualified(quals)
}

func (tb *TypeBuilder) modifiedType(base *types.Type, w TypeWords, pos source.Pos) *types.Type {
	bytes := int64(4)
	switch {
	case w.Signed+w.Unsigned > 1, w.Short > 1, w.Long > 2, w.Short > 0 && w.Long > 0:
		tb.Failf(pos, "these words do not make a type")
	case base == types.Char && w.Short+w.Long == 0:
		bytes = 1
	case base == types.Double && w.Long > 0:
		tb.Failf(pos, "OpenCL C has no long double; use double")
	case base != nil && base != types.Int:
		tb.Failf(pos, "%s cannot be signed, unsigned, short or long", base)
	case w.Short > 0:
		bytes = 2
	case w.Long > 0:
		if bytes = 8; w.Long == 2 {
			tb.Toleratef(pos, "write long, which has 64 bits", "OpenCL C reserves long long for integers of 128 bits")
		}
	}
	return types.IntegerOfSize(bytes, w.Unsigned == 0)
}

// vectorType applies ext_vector_type or vector_size.
func (tb *TypeBuilder) vectorType(t *types.Type, a *Attributes, pos source.Pos) *types.Type {
	if a.VectorLength == 0 && a.VectorBytes == 0 {
		return t
	}
	if !t.IsNumber() || t.Kind == types.KindBool {
		tb.Failf(pos, "a vector cannot be made of %s", t)
	}
	n := max(a.VectorLength, a.VectorBytes/t.Size())
	if n > 16 || !types.IsVectorLength(int(n)) {
		tb.Failf(pos, "a vector has 2, 3, 4, 8 or 16 components, not %d", n)
	}
	return types.VectorOf(t, int(n)).Qualified(t.Quals)
}

// Alignment checks the argument of _Alignas or of the attribute aligned.
func (tb *TypeBuilder) Alignment(align int64, pos source.Pos) int64 {
	if align <= 0 || align&(align-1) != 0 || align > diag.MaxAlignment {
		tb.Failf(pos, "an alignment must be a power of two up to %d, but this is %d", diag.MaxAlignment, align)
	}
	return align
}

// Derive gives d its type. The steps nearest to the name come first.
func (tb *TypeBuilder) Derive(d *Declarator, s *Specifiers, steps []Derivation) {
	d.Type = tb.vectorType(s.Type, &d.Attributes, d.Pos)
	for _, step := range slices.Backward(steps) {
		d.Type = tb.derive(d.Type, step)
	}
}

func (tb *TypeBuilder) derive(t *types.Type, step Derivation) *types.Type {
	tb.checkTypeDepth(t, step.Pos)
	switch {
	case t.Kind == types.KindFunction:
		tb.Failf(step.Pos, "OpenCL C has no pointers to functions; choose among calls with a switch")
	case t.Kind == types.KindImage, t.Kind == types.KindSampler && step.Kind != types.KindFunction:
		tb.Failf(step.Pos, "%s can only be passed to functions: it cannot be returned, pointed to or put in an array",
			t.Plain())
	}
	switch step.Kind {
	case types.KindPointer:
		return tb.qualify(tb.pointerTo(t), step.Quals, step.Pos)
	case types.KindArray:
		return tb.arrayType(t, step.Length, step.Pos)
	}
	if t.Kind == types.KindArray {
		tb.Failf(step.Pos, "a function cannot return an array; wrap it in a struct")
	} else if t.Has(types.Spaces) {
		tb.Toleratef(step.Pos, "leave out "+t.SpaceName(), "OpenCL C does not allow a result to have an address space")
	}
	return &types.Type{Kind: types.KindFunction, Elem: t.Plain(), Params: step.Params}
}

// pointerTo is the type of a pointer that is declared to point to a t, whose address space may be left out.
func (tb *TypeBuilder) pointerTo(t *types.Type) *types.Type {
	switch {
	case t.Has(types.Spaces):
	case tb.exprs.isLibrary:
		t = t.Qualified(types.AnySpace)
	case tb.exprs.Version >= 200:
		t = t.Qualified(types.Generic)
	}
	return types.PointerTo(t)
}

// ArrayLength returns the value of e, which starts at pos.
func (tb *TypeBuilder) ArrayLength(pos source.Pos, e *ast.Expr) int64 {
	length, ok := tb.exprs.constants.Integer(tb.exprs.Operand(e))
	if !ok {
		tb.Failf(pos, "an array's length must be an integer constant; "+
			"for a length chosen at launch, take a local pointer argument or use -D")
	}
	if length < 0 {
		tb.Failf(pos, "an array's length cannot be negative, but this is %d", length)
	}
	return length
}

func (tb *TypeBuilder) arrayType(elem *types.Type, length int64, pos source.Pos) *types.Type {
	if !elem.IsComplete() {
		tb.Failf(pos, "an array cannot be made of %s, whose size is not known", elem)
	}
	if length > diag.MaxTypeBytes/max(elem.Size(), 1) {
		tb.Failf(pos, "an array of %d %s is larger than the limit of %d bytes for a type",
			length, elem.Plain(), int64(diag.MaxTypeBytes))
	}
	return types.ArrayOf(elem, length)
}

// checkTypeDepth returns how many types lie within each other in t, which must leave room for one more.
func (tb *TypeBuilder) checkTypeDepth(t *types.Type, pos source.Pos) (depth int) {
	for ; t.Elem != nil; t = t.Elem {
		depth++
	}
	if t.Record != nil {
		depth += t.Record.Depth
	}
	if depth >= diag.MaxTypeDepth {
		tb.Fatalf(pos, "this type is nested more than %d levels deep", diag.MaxTypeDepth)
	}
	return depth
}

// Parameter checks a parameter, and declares it in the scope of its list.
func (tb *TypeBuilder) Parameter(s *Specifiers, d *Declarator) types.Param {
	sym := &ast.Symbol{Name: d.Name, Type: d.Type, Pos: d.Pos, Automatic: true}
	switch t := d.Type; {
	case s.Broken:
		sym.Kind = ast.SymBroken
	case t.Kind == types.KindArray:
		sym.Type = tb.pointerTo(t.Elem)
	case t.Kind == types.KindFunction:
		tb.Failf(d.Pos, "OpenCL C has no pointers to functions; choose among calls with a switch")
	case t.Kind == types.KindVoid:
		tb.Failf(d.Pos, "a parameter cannot be void")
	case t.Has(types.Spaces&^types.Private) && t.Kind != types.KindImage:
		tb.Errorf(d.Pos, "parameter %q is passed by value, so it cannot be %s; drop that word, or make it a pointer",
			d.Name, t.SpaceName())
	}
	if d.Name != "" {
		tb.scopes.declare(sym)
	}
	return types.Param{Name: d.Name, Type: sym.Type, Pos: d.Pos, Broken: s.Broken}
}
