package typecheck

// printf. Strings never reach the IR as pointers: their text is part of the ir.Format.

import (
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source/words"
)

// maxStringChoices bounds the arguments of one call that choose between strings, since each doubles its code.
const maxStringChoices = 4

func (cc *CallChecker) printf(name Name, args []*ast.Expr) *ast.Expr {
	if len(args) == 0 {
		cc.Failf(name.Pos, "printf needs a format")
	}
	text, ok := cc.exprs.constants.Text(args[0])
	if !ok {
		cc.Failf(args[0].Pos, "printf's format must be a string literal")
	}
	verbs := cc.formatVerbs(args[0], text)
	if len(verbs) != len(args)-1 {
		cc.Warnf(name.Pos, "this format takes %s, but is given %d", words.Counted(len(verbs), "argument"), len(args)-1)
	}
	var described []ast.PrintArg
	var values []*ast.Expr
	choices := 0
	for i, arg := range args[1:] {
		verb := byte(0)
		if i < len(verbs) {
			verb = verbs[i]
		}
		d, value := cc.printArgument(arg, verb)
		described = append(described, d)
		if value != nil {
			values = append(values, value)
		}
		if d.IsChoice {
			choices++
		}
	}
	if choices > maxStringChoices {
		cc.Failf(name.Pos, "one printf can choose between strings at most %d times; split it", maxStringChoices)
	}
	c := signature("printf", &ast.Print{Format: text, Args: described}, types.Int)
	return cc.exprs.node(ast.Expr{Op: ast.Call, Type: types.Int, Pos: name.Pos, Callee: c, List: values})
}

// formatVerbs returns the letter of each conversion that takes an argument.
func (cc *CallChecker) formatVerbs(format *ast.Expr, text string) (verbs []byte) {
	for {
		_, conversion, _ := strings.Cut(text, "%")
		if text = strings.TrimLeft(conversion, "-+ #0123456789.vhlz"); text == "" {
			return verbs
		}
		isNoDigit := func(r rune) bool { return r < '0' || r > '9' }
		for digits := range strings.FieldsFuncSeq(strings.TrimSuffix(conversion, text), isNoDigit) {
			if n, err := strconv.Atoi(digits); err != nil || n > ir.MaxField {
				cc.Failf(format.Pos, "printf's widths and precisions can be at most %d, not %s", ir.MaxField, digits)
			}
		}
		if text[0] != '%' {
			verbs = append(verbs, text[0])
		}
		text = text[1:]
	}
}

func (cc *CallChecker) printArgument(arg *ast.Expr, verb byte) (ast.PrintArg, *ast.Expr) {
	switch t := arg.Type.Component(); {
	case verb == 's':
		return cc.stringArgument(arg)
	case t.IsPointer():
		arg = cc.exprs.convert(arg, types.Ulong)
	case !t.IsNumber():
		cc.Failf(arg.Pos, "printf cannot print %s", types.Describe(arg.Type))
	case verb != 0 && t.IsFloat() != (strings.IndexByte("fFeEgGaA", verb) >= 0):
		cc.Warnf(arg.Pos, "%%%c does not suit %s; use %%f for floats and %%d for integers", verb, types.Describe(arg.Type))
	}
	return ast.PrintArg{FormatArg: ir.FormatArg{Values: arg.Type.Width()}}, arg
}

func (cc *CallChecker) stringArgument(arg *ast.Expr) (ast.PrintArg, *ast.Expr) {
	if text, ok := cc.exprs.constants.Text(arg); ok {
		return ast.PrintArg{FormatArg: ir.FormatArg{Text: text}}, nil
	}
	if arg.Op == ast.Conditional {
		then, thenOK := cc.exprs.constants.Text(arg.Y)
		otherwise, otherwiseOK := cc.exprs.constants.Text(arg.Z)
		if thenOK && otherwiseOK {
			return ast.PrintArg{FormatArg: ir.FormatArg{Text: then}, IsChoice: true, Otherwise: otherwise}, arg.X
		}
	}
	cc.Failf(arg.Pos, "%%s takes only a string literal; print other text with %%c in a loop")
	return ast.PrintArg{}, nil
}
