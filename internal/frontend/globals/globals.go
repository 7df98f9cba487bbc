// Package globals gives kernels their program's global variables, which last from one launch to the next. Each kernel
// takes those that it may use as buffers, after its own parameters, so devices and checks treat them as any other.
package globals

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

// firstVariable is the number in the first variable's pointers. A kernel's own objects all have lower ones.
const firstVariable = 1 << (63 - launch.AddressShift)

// Set is the variables of a module that is being made.
type Set struct {
	*diag.Reporter
	Module   *ir.Module
	Describe func(*ir.Object) Description // of a variable, or of a constant that one points to
}

// Description is what a front end knows of a variable's type, or of its elements' if it is an array.
type Description struct {
	Data              *ir.DataType
	Const, HasPointer bool
}

// Add makes an object one of the module's variables.
func (s *Set) Add(object *ir.Object) {
	count := len(s.Module.Variables)
	if count == diag.MaxVariables {
		s.Fatalf(object.Pos, "the program has more than %d global variables; gather some in arrays", diag.MaxVariables)
	}
	if object.Size == 0 || object.Size > diag.MaxVariableBytes {
		s.Errorf(object.Pos, "global variable %q has %d bytes, but must have from 1 byte to %d MiB", object.Name,
			object.Size, diag.MaxVariableBytes>>20)
	}
	object.Address = uint64(firstVariable+count) << launch.AddressShift
	s.Module.Variables = append(s.Module.Variables, object)
}

// Pass adds the parameters for the module's variables to its kernels.
func (s *Set) Pass() {
	if len(s.Module.Variables) == 0 || s.Log.HasErrors() {
		return
	}
	for i := 0; i < len(s.Module.Variables); i++ { // it grows
		s.writePointers(s.Module.Variables[i])
	}
	names := s.nameVariables()
	for _, kernel := range s.Module.Kernels {
		named := objectsOf(kernel.Entry)
		mayReachAny := slices.ContainsFunc(s.Module.Variables, func(o *ir.Object) bool {
			return named[o] && s.Describe(o).HasPointer
		})
		for i, variable := range s.Module.Variables {
			if mayReachAny || named[variable] {
				kernel.Params = append(kernel.Params, s.paramFor(variable, names[i], len(kernel.Params)))
			}
		}
	}
}

// writePointers puts a variable's pointers among its first contents. A constant that one of them leads to needs an
// address that all kernels agree on, and so becomes a variable too.
func (s *Set) writePointers(variable *ir.Object) {
	if len(variable.Pointers) > 0 {
		variable.Data = slices.Clone(variable.Data)
	}
	for _, p := range variable.Pointers {
		if p.To.Address == 0 {
			s.Add(p.To)
		}
		binary.LittleEndian.PutUint64(variable.Data[p.At:], p.To.Address+uint64(p.Offset))
	}
}

// nameVariables gives each a name that no other has, nor any kernel's parameter, since jobs bind memory by name.
func (s *Set) nameVariables() (names []string) {
	isTaken := map[string]bool{}
	for _, kernel := range s.Module.Kernels {
		for _, param := range kernel.Params {
			isTaken[param.Name] = true
		}
	}
	for _, variable := range s.Module.Variables {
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

func (s *Set) paramFor(variable *ir.Object, name string, index int) ir.Param {
	t := s.Describe(variable)
	object := &ir.Object{
		Name: variable.Name, Space: variable.Space, Size: variable.Size, Align: variable.Align, ElemSize: variable.ElemSize,
		IsParam: true, Param: index, Pos: variable.Pos,
	}
	return ir.Param{
		Name: name, Kind: ir.ParamBuffer, TypeName: t.Data.Name + "*", Data: t.Data, Object: object,
		Variable: variable, Const: t.Const, Pos: variable.Pos,
	}
}
