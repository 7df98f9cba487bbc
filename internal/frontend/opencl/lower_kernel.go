package opencl

// A kernel's entry, and the description of its parameters.

import "github.com/kiln/kiln/internal/ir"

func (k *linker) kernel(fn *function) *ir.Kernel {
	kernel := &ir.Kernel{
		Name: fn.name, Entry: &ir.Func{Name: fn.name, Pos: fn.pos},
		GroupSize: fn.groupSize, Attributes: fn.attributes, Pos: fn.pos,
	}
	l := newLowerer(k, kernel.Entry, fn)
	for i, sym := range fn.typ.params {
		kernel.Params = append(kernel.Params, k.describeParam(sym, i))
		l.receive(sym, i, kernel.Params[i].Object)
	}
	l.lowerBody()
	return kernel
}

// receive binds a kernel's parameter to its argument.
func (l *lowerer) receive(sym *symbol, index int, object *ir.Object) {
	l.At = sym.pos
	switch t := sym.typ; {
	case t.isAggregate() && neverChanges(sym):
		l.storage[sym.slot].object = object
	case t.isAggregate():
		l.allocate(sym)
		l.copy(l.variable(sym), l.memory(t, l.addressOf(object), t.alignment()))
	case object != nil:
		l.bind(sym, l.one(l.addressOf(object)))
	default:
		values, component := l.values(t.width()), t.component()
		for i := range values {
			in := ir.Input{Kind: ir.InputValue, Bytes: uint8(component.size()), Index: uint16(index), Offset: uint32(int64(i) * component.size())}
			if component.size() < 4 {
				values[i] = l.fromBits(l.Input(ir.I32, in), component)
			} else {
				values[i] = l.Input(t.valueType(), in)
			}
		}
		l.bind(sym, values)
	}
}

func (k *linker) describeParam(sym *symbol, index int) ir.Param {
	t := sym.typ
	param := ir.Param{Name: sym.name, TypeName: t.spell(false), Pos: sym.pos}
	object := &ir.Object{Name: sym.name, Space: ir.Global, Align: 1, IsParam: true, Param: index, Pos: sym.pos}
	switch t.kind {
	case kindPointer:
		param.Kind, param.Object, object.Space = ir.ParamBuffer, object, t.elem.space()
		param.Const, param.Volatile, param.Restrict = t.elem.has(qualConst|qualConstant), t.elem.has(qualVolatile), t.has(qualRestrict)
		if object.Space == ir.Local {
			param.Kind = ir.ParamLocal
		}
		if t.elem.isComplete() {
			param.Data, object.Align, object.ElemSize = k.dataType(t.elem), t.elem.alignment(), t.elem.size()
		}
	case kindImage:
		param.Kind, param.Object = ir.ParamImage, object
		param.Image, param.CanRead, param.CanWrite = t.image, t.canRead(), t.canWrite()
	case kindSampler:
		param.Kind = ir.ParamSampler
	case kindRecord:
		param.Data, param.Object = k.dataType(t), object
		object.Space, object.Align = ir.Constant, t.alignment()
	default:
		param.Data = k.dataType(t)
	}
	return param
}

func (k *linker) dataType(t *ctype) *ir.DataType {
	d := &ir.DataType{Name: t.spell(false), Size: t.size(), Align: t.alignment()}
	switch t.kind {
	case kindArray:
		d.Length, d.Elem = int(max(t.length, 0)), k.dataType(t.elem)
	case kindRecord:
		if k.fields[t.record] == nil {
			for _, f := range t.record.fields {
				k.fields[t.record] = append(k.fields[t.record], ir.Field{Name: f.name, Offset: f.offset, Type: k.dataType(f.typ)})
			}
		}
		d.Fields = k.fields[t.record]
	default:
		component := t.component()
		if !component.isNumber() || component.kind == kindBool {
			component = integerOfSize(component.size(), false)
		}
		d.Scalar, d.Length = component.String(), t.width()
	}
	return d
}
