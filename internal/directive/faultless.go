package directive

// Loops that cannot panic once their slices are known to be long enough. Nothing need catch their faults, so a short
// one runs where it stands, behind a few comparisons.

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// guard spells the tests under which a loop of one level cannot panic. ok is false if there are none.
func (l *loop) guard() (tests string, ok bool) {
	var indexed []*types.Var
	for n := range ast.Preorder(l.body) {
		if e, isIndex := n.(*ast.IndexExpr); isIndex {
			c, counter := l.captureOf(variableOf(l.info, e.X)), l.levels[0].counter
			if c == nil || c.role != byValue || !is[*types.Slice](core(c.variable.Type())) || counter == nil ||
				variableOf(l.info, e.Index) != counter {
				return "", false
			} else if !slices.Contains(indexed, c.variable) {
				indexed = append(indexed, c.variable)
				tests += fmt.Sprintf(" && _kiln.Within(_kilnSpan0, %s)", l.inline(e.X))
			}
		} else if l.mayPanic(n) {
			return "", false
		}
	}
	return tests, true
}

// mayPanic does not look at a node's parts.
func (l *loop) mayPanic(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.BlockStmt, *ast.IfStmt, *ast.IncDecStmt, *ast.DeclStmt, *ast.GenDecl, *ast.ValueSpec, *ast.Ident,
		*ast.BasicLit, *ast.ParenExpr, *ast.UnaryExpr:
		return false
	case *ast.AssignStmt:
		u, ok := updateOf(n)
		return ok && n.Tok != token.ASSIGN && l.mayRefuse(u.operator, u.operand)
	case *ast.BinaryExpr:
		return l.mayRefuse(n.Op, n.Y)
	case *ast.SelectorExpr:
		selection := l.info.Selections[n]
		return selection != nil && selection.Indirect()
	case *ast.CallExpr:
		function, isFunction := objectOf(l.info, n.Fun).(*types.Func)
		isSafe := among("min max len", builtinOf(l.info, n)) || isFunction && function.Pkg().Path() == "math" ||
			isConversion(l.info, n) && isBasic(l.info.TypeOf(n), types.IsNumeric)
		return !isSafe
	}
	return true
}

// mayRefuse reports whether an operator may panic at its right operand.
func (l *loop) mayRefuse(operator token.Token, operand ast.Expr) bool {
	found := l.info.Types[operand]
	basic, isKnown := l.info.TypeOf(operand).Underlying().(*types.Basic)
	switch operator {
	case token.QUO, token.REM:
		return found.Value == nil && (!isKnown || basic.Info()&types.IsInteger != 0)
	case token.SHL, token.SHR:
		return found.Value == nil && (!isKnown || basic.Info()&types.IsUnsigned == 0)
	}
	return false
}
