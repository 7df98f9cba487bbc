package spirv

// The types that the source gave its parameters and variables. Unlike SPIR-V's own, they have signs and names.

import (
	"cmp"
	"fmt"

	"github.com/kiln/kiln/internal/frontend/mangle"
	"github.com/kiln/kiln/internal/ir"
)

// plain takes the typedefs and qualifiers off a type.
func (r record) plain() (t record, isConst bool) {
	for ; ; r.spend(1) {
		switch r.kind {
		case debugTypedef, debugTypeEnum:
			r = r.link(1)
		case debugTypeQualifier, debugTypeTemplate:
			r, isConst = r.link(0), isConst || r.kind == debugTypeQualifier && r.number(1) == 0
		default:
			return r, isConst
		}
	}
}

// dataType is nil if the type is unknown. A struct leaves out unknown fields, and those that overlap an earlier one.
func (r record) dataType() *ir.DataType {
	d, isKnown := r.dataTypes[r.name]
	if !isKnown {
		r.enter()
		r.dataTypes[r.name] = nil
		if d = r.newDataType(); d != nil && (d.Size <= 0 || d.Size > 1<<29) {
			d = nil
		}
		r.dataTypes[r.name] = d
		r.leave()
	}
	return d
}

func (r record) newDataType() *ir.DataType {
	const float, signed, signedChar = 3, 4, 5
	switch r.kind {
	case debugTypeBasic:
		bits, encoding := r.constant(1), r.number(2)
		if encoding == float && (bits == 16 || bits == 32 || bits == 64) {
			return numberType(floatKind, int(bits)).dataType(true)
		} else if bits == 8 || bits == 16 || bits == 32 || bits == 64 {
			return numberType(intKind, int(bits)).dataType(encoding == signed || encoding == signedChar)
		}
	case debugTypePointer:
		return longType.dataType(false)
	case debugTypeQualifier, debugTypeTemplate:
		return r.link(0).dataType()
	case debugTypedef, debugTypeEnum:
		d := r.link(1).dataType()
		if d != nil && d.Fields != nil {
			named := *d
			named.Name, d = r.text(0), &named
		}
		return d
	case debugTypeVector:
		if d, n := r.link(0).dataType(), int64(r.number(1)); d != nil && d.Length == 1 && d.Scalar != "" && n > 1 && n <= 16 {
			size := d.Size * powerOfTwoFrom(n)
			return &ir.DataType{Name: fmt.Sprint(d.Scalar, n), Size: size, Align: size, Scalar: d.Scalar, Length: int(n)}
		}
	case debugTypeComposite:
		return r.structType()
	}
	return nil
}

// sized is dataType for a type whose size is known. That tells an array's length, which each set gives in another way.
func (r record) sized(bytes int64) *ir.DataType {
	array, _ := r.plain()
	if array.kind != debugTypeArray {
		return r.dataType()
	}
	elem := array.link(0).dataType()
	if elem == nil || bytes < elem.Size {
		return nil
	}
	n := bytes / elem.Size
	return &ir.DataType{
		Name: fmt.Sprintf("%s[%d]", elem.Name, n), Size: n * elem.Size, Align: elem.Align, Length: int(n), Elem: elem,
	}
}

func (r record) structSize() int64 { return r.constant(7) / 8 }

func (r record) structType() *ir.DataType {
	const firstMember = 9
	d, end := &ir.DataType{Name: cmp.Or(mangle.Short(r.text(0)), "struct"), Size: r.structSize(), Align: 1}, int64(0)
	for i := firstMember; i < len(r.operands.words); i++ {
		member, offset := r.link(i), 5
		if member.set == openCLDebugSet {
			offset++
		}
		if member.kind != debugTypeMember || member.constant(offset+1) == 0 { // a function, a base or a static member
			continue
		}
		f := ir.Field{Name: member.text(0), Offset: member.constant(offset) / 8}
		if f.Type = member.link(1).sized(member.constant(offset+1) / 8); f.Type != nil && f.Offset >= end {
			d.Fields, d.Align, end = append(d.Fields, f), max(d.Align, f.Type.Align), f.Offset+f.Type.Size
		}
	}
	if d.Fields == nil || end > d.Size {
		return nil
	}
	return d
}
