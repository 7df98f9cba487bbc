package opencl

// printf. Strings never reach the IR as pointers: their text is part of the ir.Format.

import (
	"bytes"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
)

// printArg is an argument of printf. For c ? "a" : "b" its one value is the condition.
type printArg struct {
	ir.FormatArg
	isChoice  bool
	otherwise string
}

// maxStringChoices bounds the arguments of one call that choose between strings, since each doubles its code.
const maxStringChoices = 4

func (p *parser) printf(name *token, args []*expr) *expr {
	if len(args) == 0 {
		p.failf(name.Pos, "printf needs a format")
	}
	text, ok := p.constantString(args[0])
	if !ok {
		p.failf(args[0].pos, "printf's format must be a string literal")
	}
	verbs := formatVerbs(text)
	if len(verbs) != len(args)-1 {
		p.warnf(name.Pos, "this format takes %s, but is given %d", countOf(len(verbs), "argument"), len(args)-1)
	}
	var described []printArg
	var values []*expr
	for i, arg := range args[1:] {
		verb := byte(0)
		if i < len(verbs) {
			verb = verbs[i]
		}
		d, value := p.printArgument(arg, verb)
		if described = append(described, d); value != nil {
			values = append(values, value)
		}
	}
	if choices := slices.DeleteFunc(slices.Clone(described), func(d printArg) bool { return !d.isChoice }); len(choices) > maxStringChoices {
		p.failf(name.Pos, "one printf can choose between strings at most %d times; split it", maxStringChoices)
	}
	c := &callee{result: typeInt, emit: func(l *lowerer, values []*ir.Value) []*ir.Value {
		l.print(ir.Format{Text: text}, nil, described, values)
		return l.one(l.Int(ir.I32, 0))
	}}
	return p.node(expr{op: exprCall, typ: typeInt, pos: name.Pos, callee: c, list: values})
}

// formatVerbs returns the letter of each conversion that takes an argument.
func formatVerbs(text string) (verbs []byte) {
	for {
		_, text, _ = strings.Cut(text, "%")
		if text = strings.TrimLeft(text, "-+ #0123456789.vhlz"); text == "" {
			return verbs
		}
		if text[0] != '%' {
			verbs = append(verbs, text[0])
		}
		text = text[1:]
	}
}

func (p *parser) printArgument(arg *expr, verb byte) (printArg, *expr) {
	switch t := arg.typ.component(); {
	case verb == 's':
		return p.stringArgument(arg)
	case t.isPointer():
		arg = p.convert(arg, typeUlong)
	case !t.isNumber():
		p.failf(arg.pos, "printf cannot print %s", describe(arg.typ))
	case verb != 0 && t.isFloat() != (strings.IndexByte("fFeEgGaA", verb) >= 0):
		p.warnf(arg.pos, "%%%c does not suit %s; use %%f for floats and %%d for integers", verb, describe(arg.typ))
	}
	return printArg{FormatArg: ir.FormatArg{Values: arg.typ.width()}}, arg
}

func (p *parser) stringArgument(arg *expr) (printArg, *expr) {
	if text, ok := p.constantString(arg); ok {
		return printArg{FormatArg: ir.FormatArg{Text: text}}, nil
	}
	if arg.op == exprChoice {
		then, thenOK := p.constantString(arg.y)
		otherwise, otherwiseOK := p.constantString(arg.z)
		if thenOK && otherwiseOK {
			return printArg{ir.FormatArg{Text: then}, true, otherwise}, arg.x
		}
	}
	p.failf(arg.pos, "%%s takes only a string literal; print other text with %%c in a loop")
	return printArg{}, nil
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
	p.countData(int64(len(text)), e.pos)
	return string(text), true
}

// print adds the rest of the arguments to format and printed, and branches at each choice of string.
func (l *lowerer) print(format ir.Format, printed []*ir.Value, rest []printArg, values []*ir.Value) {
	format.Args, printed = slices.Clone(format.Args), slices.Clone(printed)
	for i, arg := range rest {
		format.Args = append(format.Args, arg.FormatArg)
		if !arg.isChoice {
			printed, values = append(printed, values[:arg.Values]...), values[arg.Values:]
			continue
		}
		then, otherwise, done := l.NewBlock(), l.NewBlock(), l.NewBlock()
		l.branchOn(l.truth(values[0]), then, otherwise)
		for _, l.Block = range []*ir.Block{then, otherwise} {
			l.print(format, printed, rest[i+1:], values[1:])
			l.jump(done)
			format.Args[len(format.Args)-1].Text = arg.otherwise
		}
		l.Block = done
		return
	}
	l.Emit(ir.OpPrint, ir.Void, printed...).Aux = &format
}
