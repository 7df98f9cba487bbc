package spirv

// The names and types that a kernel's parameters have in the source. Compilers drop the parameters that are not used,
// so debug information is matched to the rest by their values.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
)

// arguments is what is learnt about a kernel's parameters while its body is translated.
type arguments struct {
	holders   map[*ir.Value]int // the parameter that a value is, or that the variable at an address was given
	declared  []id              // the debug information of the source's parameters, in order
	variables []id              // that of each of the module's, or 0
	functors  []id              // the first types whose methods the kernel calls. One has what its lambda captured.
}

// note takes in that one of the source's parameters has a value, which may be unknown.
func (a *arguments) note(variable id, v value) {
	if len(a.declared) == diag.MaxParameters || slices.Contains(a.variables, variable) {
		return
	} else if !slices.Contains(a.declared, variable) {
		a.declared = append(a.declared, variable)
	}
	if len(v.parts) > 0 {
		if i, found := a.holders[v.parts[0]]; found && a.variables[i] == 0 {
			a.variables[i] = variable
		}
	}
}

// noteFunctor takes in a variable, in case it is or points to the kernel's function object.
func (a *arguments) noteFunctor(variable record) {
	const enough = 32
	if name := variable.text(0); len(a.functors) < enough && (name == "this" || name == "__SYCLKernel") {
		t, _ := variable.link(1).plain()
		if t.kind == debugTypePointer {
			t, _ = t.link(0).plain()
		}
		if !slices.Contains(a.functors, t.name) {
			a.functors = append(a.functors, t.name)
		}
	}
}

// captured finds the type of a struct argument in the function object. DPC++ describes no fields for the argument
// itself if it holds pointers.
func (f *function) captured(name string, size int64) *ir.DataType {
	for _, functor := range f.arguments.functors {
		if d := f.record(functor).dataType(); d != nil {
			f.spend(len(d.Fields) / 8)
			field := lists.Find(d.Fields, func(f ir.Field) bool { return f.Name == name && f.Type.Size == size })
			if field.Type != nil {
				return field.Type
			}
		}
	}
	return nil
}

// matchStructs finds the debug information of struct arguments, which loses its value when they are optimised. It goes
// by order and size, where that gives one name from either end.
func (f *function) matchStructs(params []ir.Param) {
	a := f.arguments
	f.spend(len(params) * len(a.declared) / 8)
	match := func(order func(i, count int) int) []id {
		matched, next := slices.Clone(a.variables), 0
		for step := range params {
			i := order(step, len(params))
			for n := next; n < len(a.declared); n++ {
				variable := a.declared[order(n, len(a.declared))]
				t, _ := f.record(variable).link(1).plain()
				isAlike := params[i].Kind == ir.ParamValue && t.kind == debugTypeComposite && t.structSize() == params[i].Data.Size
				if variable == matched[i] || matched[i] == 0 && isAlike && !slices.Contains(a.variables, variable) {
					matched[i], next = variable, n+1
					break
				}
			}
		}
		return matched
	}
	forward, backward := match(func(i, _ int) int { return i }), match(func(i, count int) int { return count - 1 - i })
	for i, variable := range forward {
		if f.record(variable).text(0) == f.record(backward[i]).text(0) {
			a.variables[i] = variable
		}
	}
}

// noteStore follows an argument into the variable that holds it, which is all that debug information may name.
func (f *function) noteStore(pointer, v value) {
	if f.arguments == nil || len(v.parts) == 0 || f.block != f.queue[len(f.queue)-1] {
		return
	}
	object, isVariable := pointer.parts[0].Aux.(*ir.Object)
	if i, isArgument := f.arguments.holders[v.parts[0]]; isArgument && isVariable && object.Space == ir.Private {
		f.arguments.holders[pointer.parts[0]] = i
	}
}

// nameParams gives each parameter a name of its own, and its type in the source where that is known.
func (f *function) nameParams(params []ir.Param, declared []instruction) {
	f.matchStructs(params)
	uses := map[string]int{}
	for i := range params {
		param := &params[i]
		param.Name, param.Pos = f.names[declared[i].word(1)], f.Pos
		f.describeArgument(param, f.arguments.variables[i])
		stem := cmp.Or(strings.TrimPrefix(param.Name, "_arg_"), fmt.Sprint("arg", i))
		for param.Name = stem; uses[param.Name] > 0; param.Name = fmt.Sprint(stem, "_", uses[stem]) {
			uses[stem]++
		}
		if uses[param.Name]++; param.Object != nil {
			param.Object.Name, param.Object.Pos = param.Name, param.Pos
		}
	}
}

// describeArgument improves a parameter by its debug information, as far as that agrees with the code.
func (f *function) describeArgument(param *ir.Param, variable id) {
	r := f.record(variable)
	if r.kind != debugLocalVariable {
		return
	}
	param.Name, param.Pos = cmp.Or(strings.TrimPrefix(r.text(0), "_arg_"), param.Name), cmp.Or(r.position(2), param.Pos)
	t := r.link(1)
	switch pointer, _ := t.plain(); {
	case param.Kind == ir.ParamValue:
		param.IsLambda = r.text(0) == "_arg_KernelFunc" // as DPC++ passes it when it rounds a range up
		if d := cmp.Or(t.dataType(), f.captured(param.Name, param.Data.Size)); d != nil && d.Size == param.Data.Size {
			param.Data, param.TypeName = d, d.Name
		}
	case pointer.kind == debugTypePointer && (param.Kind == ir.ParamBuffer || param.Kind == ir.ParamLocal):
		_, isConst := pointer.link(0).plain()
		param.Const = param.Const || isConst
		if d := pointer.link(0).dataType(); d != nil {
			param.Data, param.TypeName, param.Object.ElemSize = d, d.Name+"*", d.Size
		}
	}
}
