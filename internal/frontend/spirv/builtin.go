package spirv

// Calls of the built-in library. Its integers have signs and SPIR-V's have none, so each call says which it means.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/frontend/builtin"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
)

// overload is a function of the library, with its parameters as spelled there but without qualifiers.
type overload struct {
	*ir.Func
	params []string
}

// pointingTo narrows the overloads that a pointer fits, which are otherwise all those that take one.
func pointingTo(pointer value, spelling string) value {
	t := *pointer.typ
	t.name, pointer.typ = spelling, &t
	return pointer
}

// builtin calls the overload that takes these arguments, or else the one for scalars on each of their components.
func (f *function) builtin(in instruction, name string, signed bool, t *typ, args ...value) []*ir.Value {
	results, found := f.tryBuiltin(in, name, signed, t, args)
	if !found {
		unsupported("%s(%s)", name, lists.Join(args, ", ", func(v value) string { return v.spell(signed) }))
	}
	return results
}

func (f *function) tryBuiltin(in instruction, name string, signed bool, t *typ, args []value) ([]*ir.Value, bool) {
	in.require(len(args) <= 8 && t.component().kind <= floatKind || t.kind == eventKind || t.count == 0, "other types")
	if o := f.overload(name, signed, lists.Map(args, func(v value) string { return v.spell(true) })); o != nil {
		return f.callOverload(in, o, t, args), true
	}
	o := f.overload(name, signed, lists.Map(args, func(v value) string { return v.component().spell(true) }))
	if o == nil || t.kind != vectorKind {
		return nil, false
	}
	lane := int64(-1)
	return f.each(in, t, func(parts ...*ir.Value) *ir.Value {
		lane++
		scalars := make([]value, len(parts))
		for i, x := range parts {
			if x.Type == ir.Ptr {
				x = f.offset(x, lane*sizeNamed(o.params[i]))
			}
			scalars[i] = scalar(args[i].component(), x)
		}
		return f.callOverload(in, o, t.elem, scalars)[0]
	}, args...), true
}

// sizeNamed is the size of what a built-in gives through a pointer.
func sizeNamed(pointer string) int64 {
	return cmp.Or(map[string]int64{"half*": 2, "double*": 8}[pointer], 4)
}

func (f *function) callOverload(in instruction, o *overload, t *typ, args []value) []*ir.Value {
	var passed []*ir.Value
	for i, v := range args {
		for _, x := range v.parts {
			if x.Type == ir.Bool {
				x = f.fromBool(x)
			} else if !v.component().isHalf() || o.Params[len(passed)] == ir.F32 {
				x = f.widen(x, v.component(), o.params[i][0] != 'u')
			}
			passed = append(passed, x)
		}
	}
	results := f.emitCall(o.Func, passed)
	for i, x := range results {
		if t.component().kind == boolKind && x.Type.IsInt() {
			results[i] = f.opImm(ir.OpNe, x, 0)
		} else {
			results[i] = f.narrow(x, t.component())
		}
	}
	f.requireType(in, value{parts: results}, t)
	return results
}

// overload finds the one whose types fit, with as many parameters of the wanted sign as any. It may give nil.
func (k *linker) overload(name string, signed bool, types []string) *overload {
	key := fmt.Sprint(name, signed, types)
	best, isKnown := k.builtins[key]
	if isKnown {
		return best
	}
	k.spend(1000)
	var chosen []string
	most := -1
	for _, o := range builtin.Lookup(name) {
		if !slices.EqualFunc(o.Params, types, fits) {
			continue
		}
		params := lists.Map(o.Params, unqualified)
		if n := len(lists.Filter(params, func(param string) bool { return param[0] != 'u' == signed })); n > most {
			best, chosen, most = &overload{params: params}, o.Params, n
		}
	}
	if best != nil {
		best.Func = k.generate(name, chosen...)
	}
	k.builtins[key] = best
	return best
}

func unqualified(spelling string) string {
	name := strings.TrimPrefix(spelling[strings.LastIndexByte(spelling, ' ')+1:], "atomic_")
	if strings.HasPrefix(name, "memory_") {
		return "int"
	}
	return name
}

// fits reports whether a parameter takes a type that is spelled as signed, and perhaps with an address space.
func fits(param, given string) bool {
	if given == "*" {
		return strings.HasSuffix(param, given)
	}
	space, _, hasSpace := strings.Cut(given, " ")
	isInSpace := !hasSpace || strings.Contains(param, space)
	return isInSpace && strings.TrimPrefix(unqualified(param), "u") == unqualified(given)
}
