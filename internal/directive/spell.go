package directive

// Spelling types: for the kernel, and again for the host, which has mirrors of them that it is free to name. In both, a
// field that holds pointers and that the code never names is padding, so the types behind it need not come along.

import (
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/lists"
)

type speller struct {
	bundle *bundle
	env    bindings
	mirror *mirrors // nil for the kernel
}

// mirrors are the host's types.
type mirrors struct {
	prefix string
	types  []types.Type
	text   strings.Builder
}

func (u *bundle) newSpeller() speller { return speller{bundle: u, env: u.env} }

func (s speller) spell(t types.Type) string {
	switch t := t.(type) {
	case *types.Basic:
		if t.Kind() == types.UnsafePointer {
			return "*struct{}"
		} else if t.Kind() == types.Invalid {
			s.bundle.loop.report(s.bundle.loop.Pos(), cgoRemedy, "the loop's data has a part whose type comes from package C")
		}
		return t.Name()
	case *types.Alias:
		if s.mirror != nil || t.Obj().Pkg() == nil {
			return s.spell(types.Unalias(t))
		}
		return s.bundle.token(t.Obj()) + s.arguments(t.TypeArgs())
	case *types.Named:
		if t.Obj().Pkg() == nil {
			return t.Obj().Name()
		} else if s.mirror != nil {
			return s.mirrorOf(s.env.apply(t).(*types.Named))
		}
		return s.bundle.token(t.Obj()) + s.arguments(t.TypeArgs())
	case *types.TypeParam:
		if bound := s.env[t]; bound != nil {
			return s.spell(bound)
		}
		s.bundle.locals[t.Obj().Name()] = true
		return t.Obj().Name()
	case *types.Pointer:
		return "*" + s.spell(t.Elem())
	case *types.Slice:
		return "[]" + s.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), s.spell(t.Elem()))
	case *types.Struct:
		return s.fields(t, false)
	}
	return s.unusual(t)
}

// unusual spells the types that only constraints and closures can have, or that the front end is to refuse.
func (s speller) unusual(t types.Type) string {
	var parts []string
	switch t := t.(type) {
	case *types.Map:
		return "map[" + s.spell(t.Key()) + "]" + s.spell(t.Elem())
	case *types.Chan:
		return "chan " + s.spell(t.Elem())
	case *types.Signature:
		return "func" + s.signature(t)
	case *types.Union:
		for term := range t.Terms() {
			parts = append(parts, map[bool]string{true: "~"}[term.Tilde()]+s.spell(term.Type()))
		}
		return strings.Join(parts, " | ")
	case *types.Interface:
		for embedded := range t.EmbeddedTypes() {
			parts = append(parts, s.spell(embedded))
		}
		for method := range t.ExplicitMethods() {
			if s.bundle.methods[method.Id()] != nil { // no type needs the others
				parts = append(parts, s.bundle.member(method)+s.signature(method.Signature()))
			}
		}
	}
	return "interface{" + strings.Join(parts, "; ") + "}"
}

func (s speller) signature(t *types.Signature) string {
	list := func(tuple *types.Tuple, isVariadic bool) string {
		parts := lists.Map(slices.Collect(tuple.Variables()), func(v *types.Var) string { return s.spell(v.Type()) })
		if isVariadic {
			parts[len(parts)-1] = "..." + strings.TrimPrefix(parts[len(parts)-1], "[]")
		}
		return "(" + strings.Join(parts, ", ") + ")"
	}
	return list(t.Params(), t.Variadic()) + list(t.Results(), false)
}

func (s speller) arguments(list *types.TypeList) string {
	var parts []string
	for t := range list.Types() {
		s.bundle.addArgument(t)
		parts = append(parts, s.spell(t))
	}
	if parts == nil {
		return ""
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// definition spells what follows a type's name in its declaration.
func (s speller) definition(name *types.TypeName) string {
	generic, ok := name.Type().(interface{ TypeParams() *types.TypeParamList })
	if !ok {
		return " = " + s.spell(name.Type())
	}
	text := ""
	for parameter := range generic.TypeParams().TypeParams() {
		text += s.spell(parameter) + " " + s.spell(parameter.Constraint()) + ","
	}
	if text != "" {
		text = "[" + text + "]"
	}
	if alias, ok := name.Type().(*types.Alias); ok {
		return text + " = " + s.spell(alias.Rhs())
	}
	return text + " " + s.underlying(name.Type())
}

func (s speller) underlying(named types.Type) string {
	if fields, ok := named.Underlying().(*types.Struct); ok {
		return s.fields(fields, true)
	}
	return s.spell(named.Underlying())
}

func (s speller) fields(t *types.Struct, mayPad bool) string {
	var parts []string
	for field := range t.Fields() {
		switch named := embeddedName(field); {
		case mayPad && !s.bundle.fields[field.Pos()] && holdsPointers(field.Type()):
			parts = append(parts, s.bundle.member(field)+" "+s.padding(field.Type()))
		case field.Embedded() && s.mirror == nil:
			parts = append(parts, s.spell(field.Type()))
		case named != nil:
			parts = append(parts, s.bundle.token(named)+" "+s.spell(field.Type()))
		case field.Embedded():
			parts = append(parts, field.Name()+" "+s.spell(field.Type()))
		default:
			parts = append(parts, s.bundle.member(field)+" "+s.spell(field.Type()))
		}
	}
	return "struct{" + strings.Join(parts, "; ") + "}"
}

// padding spells a type with the layout of t, whose pointers lead nowhere.
func (s speller) padding(t types.Type) string {
	if !holdsPointers(t) || t.Underlying() == types.Typ[types.Invalid] {
		return s.spell(t)
	}
	switch t := t.Underlying().(type) {
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), s.padding(t.Elem()))
	case *types.Struct:
		blank := func(field *types.Var) string { return "_ " + s.padding(field.Type()) }
		return "struct{" + lists.Join(slices.Collect(t.Fields()), "; ", blank) + "}"
	case *types.Slice:
		return "struct{_ *struct{}; _, _ int}"
	case *types.Interface:
		return "struct{_ uintptr; _ *struct{}}"
	}
	if isBasic(t, types.IsString) {
		return "struct{_ *struct{}; _ int}"
	}
	return "*struct{}"
}

func (s speller) mirrorOf(t *types.Named) string {
	m := s.mirror
	for i, known := range m.types {
		if types.Identical(known, t) {
			return fmt.Sprint(m.prefix, "_", i)
		}
	}
	name := fmt.Sprint(m.prefix, "_", len(m.types))
	m.types, s.env = append(m.types, t), maps.Clone(s.env)
	for i := range t.TypeArgs().Len() {
		s.env[t.Origin().TypeParams().At(i)] = t.TypeArgs().At(i)
	}
	definition := s.underlying(t.Origin())
	fmt.Fprintf(&m.text, "type %s %s\n", name, definition)
	return name
}
