package typecheck

// Structs, unions and enums.

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/source"
)

// Record finds the struct or union of a tag, which may be "", or else declares it. declares says that a '{' or ';'
// follows the tag.
func (tb *TypeBuilder) Record(keyword Name, tag string, declares bool) *ast.Symbol {
	isUnion := keyword.Text == "union"
	sym := tb.scopes.lookupTag(tag, declares)
	if sym == nil {
		t := &types.Type{Kind: types.KindRecord, Record: &types.Record{Tag: tag, IsUnion: isUnion}}
		sym = &ast.Symbol{Kind: ast.SymTag, Name: tag, Type: t, Pos: keyword.Pos}
		if tag != "" {
			tb.scopes.add(sym)
		}
	}
	if r := sym.Type.Record; r == nil || r.IsUnion != isUnion {
		tb.Failf(keyword.Pos, "%q was declared as %s on line %d", tag, sym.Type, sym.Pos.Line)
	}
	return sym
}

// AnonymousField adds a declaration with no declarator to fields, if it is of a struct or union with no name.
func (tb *TypeBuilder) AnonymousField(fields []Declarator, s *Specifiers, pos source.Pos) []Declarator {
	if s.Type.Kind == types.KindRecord && s.Type.Record.Tag == "" && s.Type.Alias == "" {
		return append(fields, Declarator{Type: s.Type, Pos: pos})
	}
	return fields
}

// Field checks d and adds it to fields.
func (tb *TypeBuilder) Field(fields []Declarator, d Declarator) []Declarator {
	switch t := d.Type.Innermost(); {
	case !t.IsComplete():
		tb.Failf(d.Pos, "field %q has the type %s, whose size is not known", d.Name, d.Type)
	case t.Kind == types.KindImage, t.Kind == types.KindSampler, t.Kind == types.KindEvent:
		tb.Failf(d.Pos, "%s cannot be a field; pass it as an argument of its own", t.Plain())
	case t.Has(types.Spaces):
		tb.Failf(d.Pos, "field %q cannot have an address space: it lies wherever its struct does", d.Name)
	}
	return append(fields, d)
}

// DefineRecord lays out the struct or union that Record gave.
func (tb *TypeBuilder) DefineRecord(sym *ast.Symbol, fields []Declarator, a *Attributes, pos source.Pos) {
	r := sym.Type.Record
	if r.Complete {
		tb.Failf(pos, "%s is already defined on line %d", r, sym.Pos.Line)
	}
	r.ByName = make(map[string]int, len(fields))
	for i, f := range fields {
		if !f.Type.IsComplete() && i != len(fields)-1 {
			tb.Errorf(f.Pos, "array %q needs a length, since it is not the last field", f.Name)
		} else if !f.Type.IsComplete() {
			tb.Toleratef(f.Pos, "give it a length, or pass it as a buffer of its own",
				"OpenCL C does not allow field %q to be an array with no length", f.Name)
		}
		align := f.Type.Alignment()
		if a.Packed || f.Packed {
			align = 1
		}
		align = max(align, f.Align)
		r.AddField(f.Name, f.Type, min(align, cmp.Or(a.MaxFieldAlign, align)))
		if r.Size > diag.MaxTypeBytes {
			tb.Fatalf(pos, "%s is larger than the limit of %d bytes for a type", r, int64(diag.MaxTypeBytes))
		}
		if !f.Type.Innermost().IsPointer() {
			r.Depth = max(r.Depth, tb.checkTypeDepth(f.Type, f.Pos)+1)
		}
		tb.nameField(r, f, i)
	}
	r.Finish(a.Align)
}

func (tb *TypeBuilder) nameField(r *types.Record, f Declarator, index int) {
	names := []string{f.Name}
	if f.Name == "" {
		names = f.Type.Record.AppendFieldNames(nil)
		tb.exprs.countNodes(len(names), f.Pos)
	}
	for _, name := range names {
		if _, taken := r.ByName[name]; taken {
			tb.Errorf(f.Pos, "%s already has a field called %q", r, name)
		}
		r.ByName[name] = index
	}
}

// Enum finds the enum of a tag. declares says that a ';' follows the tag.
func (tb *TypeBuilder) Enum(tag string, declares bool, pos source.Pos) *types.Type {
	sym := tb.scopes.lookupTag(tag, declares)
	if sym == nil || sym.Type.Record != nil {
		tb.Failf(pos, "enum %s is not defined", tag)
	}
	return sym.Type
}

// Enumerator declares one of an enum's names.
func (tb *TypeBuilder) Enumerator(name Name, value int64) {
	t := types.Long
	if types.FitsIn(types.Int, value) {
		t = types.Int
	} else if types.FitsIn(types.Uint, value) {
		t = types.Uint
	}
	constant := tb.exprs.Integer(t, value, name.Pos)
	tb.scopes.declare(&ast.Symbol{Kind: ast.SymEnumerator, Name: name.Text, Type: t, Pos: name.Pos, Value: constant})
}

// DefineEnum gives an enum the type that Clang does: unsigned unless a value is negative, and 32 bits if they fit.
func (tb *TypeBuilder) DefineEnum(tag string, values []int64, a *Attributes, pos source.Pos) *types.Type {
	low, high := slices.Min(values), slices.Max(values)
	bytes := int64(4)
	if a.Packed {
		bytes = 1
	}
	t := types.IntegerOfSize(bytes, low < 0)
	for ; bytes < 8 && (!types.FitsIn(t, low) || !types.FitsIn(t, high)); bytes *= 2 {
		t = types.IntegerOfSize(2*bytes, low < 0)
	}
	if tag != "" {
		t = t.Named("enum " + tag)
		tb.scopes.declare(&ast.Symbol{Kind: ast.SymTag, Name: tag, Type: t, Pos: pos})
	}
	return t
}
