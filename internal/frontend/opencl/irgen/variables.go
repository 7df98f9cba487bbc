package irgen

// Global variables, which last from one launch to the next. Each kernel takes those that it may use as buffers, after
// its own parameters, so devices and checks treat them as they do any other.

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

// firstVariable is the number in the first variable's pointers. A kernel's own objects all have lower ones.
const firstVariable = 1 << (63 - launch.AddressShift)

func (k *linker) addVariable(object *ir.Object) {
	count := len(k.module.Variables)
	if count == diag.MaxVariables {
		k.Fatalf(object.Pos, "the program has more than %d global variables; gather some in arrays", diag.MaxVariables)
	}
	if object.Size == 0 || object.Size > diag.MaxVariableBytes {
		k.Errorf(object.Pos, "global variable %q has %d bytes, but must have from 1 byte to %d MiB", object.Name,
			object.Size, diag.MaxVariableBytes>>20)
	}
	object.Address = uint64(firstVariable+count) << launch.AddressShift
	k.module.Variables = append(k.module.Variables, object)
}

// passVariables adds the parameters for the module's variables to its kernels.
func (k *linker) passVariables() {
	if len(k.module.Variables) == 0 || k.Log.HasErrors() {
		return
	}
	for i := 0; i < len(k.module.Variables); i++ { // it grows
		k.writePointers(k.module.Variables[i])
	}
	names := k.nameVariables()
	for _, kernel := range k.module.Kernels {
		named := objectsOf(kernel.Entry)
		mayReachAny := slices.ContainsFunc(k.module.Variables, func(o *ir.Object) bool {
			return named[o] && k.typesOf[o].HasPointer()
		})
		for i, variable := range k.module.Variables {
			if mayReachAny || named[variable] {
				kernel.Params = append(kernel.Params, k.paramFor(variable, names[i], len(kernel.Params)))
			}
		}
	}
}

// writePointers puts a variable's pointers among its first contents. A constant that one of them leads to needs an
// address that all kernels agree on, and so becomes a variable too.
func (k *linker) writePointers(variable *ir.Object) {
	if len(variable.Pointers) > 0 {
		variable.Data = slices.Clone(variable.Data)
	}
	for _, p := range variable.Pointers {
		if p.To.Address == 0 {
			k.addVariable(p.To)
		}
		binary.LittleEndian.PutUint64(variable.Data[p.At:], p.To.Address+uint64(p.Offset))
	}
}

// nameVariables gives each a name that no other has, nor any kernel's parameter, since jobs bind memory by name.
func (k *linker) nameVariables() (names []string) {
	isTaken := map[string]bool{}
	for _, kernel := range k.module.Kernels {
		for _, param := range kernel.Params {
			isTaken[param.Name] = true
		}
	}
	for _, variable := range k.module.Variables {
		stem := strings.ReplaceAll(variable.Name, " ", "_") // of a literal
		name := stem
		for n := 2; isTaken[name]; n++ {
			name = fmt.Sprint(stem, "_", n)
		}
		names, isTaken[name] = append(names, name), true
	}
	return names
}

// objectsOf finds the objects that a function and its callees name, and those that their first contents point to.
func objectsOf(entry *ir.Func) map[*ir.Object]bool {
	found, seen := map[*ir.Object]bool{}, map[*ir.Func]bool{}
	var add func(*ir.Object)
	add = func(object *ir.Object) {
		if !found[object] {
			found[object] = true
			for _, p := range object.Pointers {
				add(p.To)
			}
		}
	}
	for work := []*ir.Func{entry}; len(work) > 0; work = work[1:] {
		for v := range ir.Values(work[0].Blocks) {
			if v.Op == ir.OpAddress {
				add(v.Aux.(*ir.Object))
			} else if callee, isCall := v.Aux.(*ir.Func); isCall && !seen[callee] {
				seen[callee], work = true, append(work, callee)
			}
		}
	}
	return found
}

func (k *linker) paramFor(variable *ir.Object, name string, index int) ir.Param {
	t := k.typesOf[variable].Innermost()
	object := &ir.Object{
		Name: variable.Name, Space: variable.Space, Size: variable.Size, Align: variable.Align, ElemSize: variable.ElemSize,
		IsParam: true, Param: index, Pos: variable.Pos,
	}
	return ir.Param{
		Name: name, Kind: ir.ParamBuffer, TypeName: t.Spell(false) + "*", Data: k.dataType(t), Object: object,
		Variable: variable, Const: t.Has(types.Const | types.Constant), Pos: variable.Pos,
	}
}
