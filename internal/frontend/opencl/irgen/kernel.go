package irgen

// A kernel's entry, and the description of its parameters.

import (
	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
)

func (k *linker) kernel(fn *ast.Function) *ir.Kernel {
	kernel := &ir.Kernel{
		Name: fn.Name, Entry: &ir.Func{Name: fn.Name, Pos: fn.Pos},
		GroupSize: fn.GroupSize, SubGroupSize: fn.SubGroupSize, Attributes: fn.Attributes, Pos: fn.Pos,
	}
	g := newGenerator(k, kernel.Entry, fn)
	for i, sym := range fn.Params {
		kernel.Params = append(kernel.Params, k.describeParam(sym, i))
		g.receive(sym, i, kernel.Params[i].Object)
	}
	g.body()
	return kernel
}

// receive binds a kernel's parameter to its argument.
func (g *generator) receive(sym *ast.Symbol, index int, object *ir.Object) {
	g.At = sym.Pos
	switch t := sym.Type; {
	case t.IsAggregate() && neverChanges(sym):
		g.storage[sym.Slot].object = object
	case t.IsAggregate():
		g.allocate(sym)
		g.mem.copy(g.variable(sym), g.mem.placeAt(t, g.addressOf(object), t.Alignment()))
	case object != nil:
		g.bind(sym, g.one(g.addressOf(object)))
	default:
		values, component := g.values(t.Width()), t.Component()
		for i := range values {
			in := ir.Input{
				Kind: ir.InputValue, Bytes: uint8(component.Size()), Index: uint16(index),
				Offset: uint32(int64(i) * component.Size()),
			}
			if component.Size() < 4 {
				values[i] = g.fromBits(g.Input(ir.I32, in), component)
			} else {
				values[i] = g.Input(t.ValueType(), in)
			}
		}
		g.bind(sym, values)
	}
}

func (k *linker) describeParam(sym *ast.Symbol, index int) ir.Param {
	t := sym.Type
	param := ir.Param{Name: sym.Name, TypeName: t.Spell(false), Pos: sym.Pos}
	object := &ir.Object{Name: sym.Name, Space: ir.Global, Align: 1, IsParam: true, Param: index, Pos: sym.Pos}
	switch t.Kind {
	case types.KindPointer:
		param.Kind, param.Object, object.Space = ir.ParamBuffer, object, t.Elem.Space()
		param.Const, param.Volatile = t.Elem.Has(types.Const|types.Constant), t.Elem.Has(types.Volatile)
		param.Restrict = t.Has(types.Restrict)
		if object.Space == ir.Local {
			param.Kind = ir.ParamLocal
		}
		if t.Elem.IsComplete() {
			param.Data, object.Align, object.ElemSize = k.dataType(t.Elem), t.Elem.Alignment(), t.Elem.Size()
		}
	case types.KindImage:
		param.Kind, param.Object = ir.ParamImage, object
		param.Image, param.CanRead, param.CanWrite = t.Image, t.CanRead(), t.CanWrite()
	case types.KindSampler:
		param.Kind = ir.ParamSampler
	case types.KindRecord:
		param.Data, param.Object = k.dataType(t), object
		object.Space, object.Align = ir.Constant, t.Alignment()
	default:
		param.Data = k.dataType(t)
	}
	return param
}

func (k *linker) dataType(t *types.Type) *ir.DataType {
	d := &ir.DataType{Name: t.Spell(false), Size: t.Size(), Align: t.Alignment()}
	switch t.Kind {
	case types.KindArray:
		d.Length, d.Elem = int(max(t.Length, 0)), k.dataType(t.Elem)
	case types.KindRecord:
		if k.fields[t.Record] == nil {
			for _, f := range t.Record.Fields {
				k.fields[t.Record] = append(k.fields[t.Record], ir.Field{Name: f.Name, Offset: f.Offset, Type: k.dataType(f.Type)})
			}
		}
		d.Fields = k.fields[t.Record]
	default:
		component := t.Component()
		if !component.IsNumber() || component.Kind == types.KindBool {
			component = types.IntegerOfSize(component.Size(), false)
		}
		d.Scalar, d.Length = component.String(), t.Width()
	}
	return d
}
