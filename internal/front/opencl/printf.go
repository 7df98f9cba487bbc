package opencl

import (
	"bytes"

	"github.com/kiln/kiln/internal/ir"
)

func (p *parser) printf(name *token, args []*expr) *expr {
	if len(args) == 0 {
		p.failf(name.Pos, "printf needs a format")
	}
	text, ok := p.constantString(args[0])
	if !ok {
		p.failf(args[0].pos, "printf's format must be a string literal")
	}
	format := &ir.Format{Text: text}
	var values []*expr
	for _, arg := range args[1:] {
		if text, ok := p.constantString(arg); ok {
			format.Args = append(format.Args, ir.FormatArg{Text: text})
			continue
		}
		if arg.typ.isPointer() {
			arg = p.convert(arg, typeUlong)
		} else if !arg.typ.isNumeric() {
			p.failf(arg.pos, "printf cannot print %s", describe(arg.typ))
		}
		format.Args, values = append(format.Args, ir.FormatArg{Values: arg.typ.width()}), append(values, arg)
	}
	c := &callee{result: typeInt, emit: func(l *lowerer, args []*ir.Value) []*ir.Value {
		l.Emit(ir.OpPrint, ir.Void, args...).Aux = format
		return l.one(l.Int(ir.I32, 0))
	}}
	return p.node(expr{op: exprCall, typ: typeInt, pos: name.Pos, callee: c, list: values})
}

// constantString returns the text that e points to, if that is known while compiling.
func (p *parser) constantString(e *expr) (string, bool) {
	if !e.typ.isPointer() || e.typ.elem.size() != 1 {
		return "", false
	}
	pointer, ok := p.foldPointer(e)
	if !ok || pointer.to == nil || pointer.to.data == nil || uint64(pointer.offset) > uint64(len(pointer.to.data.bytes)) {
		return "", false
	}
	text, _, _ := bytes.Cut(pointer.to.data.bytes[pointer.offset:], []byte{0})
	return string(text), true
}
