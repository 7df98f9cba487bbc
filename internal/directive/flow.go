package directive

// Whether code can see the value that a variable had before it.

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// flow looks for a read of a variable that may come before any assignment to it.
type flow struct {
	info     *types.Info
	variable *types.Var
	readers  []*types.Var        // closures that mention it
	hasCopy  func(ast.Stmt) bool // may be nil
	exposed  bool
}

func (f *flow) read(n ast.Node, isSet bool) {
	f.exposed = f.exposed || !isSet && mentions(f.info, n, func(v *types.Var) bool { return v == f.variable || slices.Contains(f.readers, v) })
}

func (f *flow) list(statements []ast.Stmt, isSet bool) bool {
	for _, s := range statements {
		isSet = f.follow(s, isSet)
	}
	return isSet
}

// follow returns whether the variable is sure to be set on each path that comes out of the end of s.
func (f *flow) follow(s ast.Stmt, isSet bool) bool {
	if isSet || f.hasCopy != nil && f.hasCopy(unlabelled(s)) {
		return isSet
	}
	switch s := unlabelled(s).(type) {
	case nil:
	case *ast.BlockStmt:
		return f.list(s.List, false)
	case *ast.AssignStmt:
		for _, e := range s.Rhs {
			f.read(e, false)
		}
		return f.assign(s.Tok, s.Lhs...)
	case *ast.IfStmt:
		isSet = f.follow(s.Init, false)
		f.read(s.Cond, isSet)
		then, otherwise := f.follow(s.Body, isSet), f.follow(s.Else, isSet)
		return then && otherwise
	case *ast.ForStmt:
		isSet = f.follow(s.Init, false)
		f.read(s.Cond, isSet)
		f.follow(s.Body, isSet)
		f.follow(s.Post, isSet)
	case *ast.RangeStmt:
		f.read(s.X, false)
		f.follow(s.Body, f.assign(token.ASSIGN, s.Key, s.Value))
	case *ast.SwitchStmt:
		return f.cases(s)
	case *ast.BranchStmt:
		f.exposed = f.exposed || s.Tok == token.GOTO
		return s.Tok == token.CONTINUE
	default:
		f.read(s, false)
	}
	return isSet
}

func (f *flow) assign(operator token.Token, targets ...ast.Expr) (isSet bool) {
	for _, e := range targets {
		if variableOf(f.info, e) == f.variable && (operator == token.ASSIGN || operator == token.DEFINE) {
			isSet = true
		} else {
			f.read(e, false)
		}
	}
	return isSet
}

func (f *flow) cases(s *ast.SwitchStmt) bool {
	isSet, inAll, hasDefault := f.follow(s.Init, false), true, false
	f.read(s.Tag, isSet)
	for _, c := range s.Body.List {
		c := c.(*ast.CaseClause)
		for _, e := range c.List {
			f.read(e, isSet)
		}
		hasBreak := false
		ast.Inspect(c, func(n ast.Node) bool {
			jump, ok := n.(*ast.BranchStmt)
			hasBreak = hasBreak || ok && jump.Tok == token.BREAK
			return true
		})
		inAll, hasDefault = f.list(c.Body, isSet) && inAll && !hasBreak, hasDefault || c.List == nil
	}
	return isSet || inAll && hasDefault
}
