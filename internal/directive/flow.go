package directive

// Whether code can see the value that a variable had before it.

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/kiln/kiln/internal/lists"
)

// isExposed reports whether a run of s may read the value that a variable had before it.
func (l *loop) isExposed(v *types.Var, s ast.Stmt) bool {
	f := &flow{info: l.info, variable: v}
	for _, c := range l.closures {
		if mentions(l.info, c.value, func(x *types.Var) bool { return x == v || slices.Contains(f.readers, x) }) {
			f.readers = append(f.readers, c.variable)
		}
	}
	if s == l.body {
		for _, part := range l.parts() {
			f.read(part, part == l.body)
		}
	}
	f.follow(s, false)
	return f.exposed
}

// isLiveAfter reports whether the value that the loop leaves in a variable may be read.
func (l *loop) isLiveAfter(v *types.Var) bool {
	escapes := func(a *access) bool {
		isInClosure := slices.ContainsFunc(a.stack, func(n ast.Node) bool {
			return is[*ast.FuncLit](n) && !holds(n, v.Pos()) && !holds(l.whole, n.Pos())
		})
		return a.root == v && (isInClosure || a.kind == lends && !holds(l.whole, a.expr.Pos()))
	}
	return isGlobal(v) || v.Kind() == types.ResultVar || slices.ContainsFunc(l.accessesIn(l.info, l.path[1]), escapes) ||
		l.isReadAfter(v)
}

// isReadAfter is isLiveAfter for only the statements that follow. A loop with its own copy does not read it.
func (l *loop) isReadAfter(v *types.Var) bool {
	f := &flow{info: l.info, variable: v, hasCopy: func(s ast.Stmt) bool {
		d := l.mark(s, parallelLoop)
		return d != nil && slices.ContainsFunc(d.clauses, func(c *clause) bool {
			return among("private firstprivate", c.name) &&
				slices.ContainsFunc(c.items, func(it *item) bool { return d.variable(it) == v })
		})
	}}
	for _, outer := range l.path {
		if list, ok := statementsOf(outer); ok {
			f.list(lists.Filter(list, func(s ast.Stmt) bool { return s.Pos() >= l.whole.End() }), false)
		} else if counted, ok := outer.(*ast.ForStmt); ok {
			f.follow(counted.Post, false)
			f.read(counted.Cond, false)
		}
		if isLoop(outer) && !holds(bodyOf(outer.(ast.Stmt)), v.Pos()) {
			f.follow(bodyOf(outer.(ast.Stmt)), false)
		}
	}
	return f.exposed
}

// flow looks for a read of a variable that may come before any assignment to it.
type flow struct {
	info     *types.Info
	variable *types.Var
	readers  []*types.Var        // closures that mention it
	hasCopy  func(ast.Stmt) bool // may be nil
	exposed  bool
}

func (f *flow) read(n ast.Node, isSet bool) {
	f.exposed = f.exposed ||
		!isSet && mentions(f.info, n, func(v *types.Var) bool { return v == f.variable || slices.Contains(f.readers, v) })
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
		hasBreak := anyNode(c, func(jump *ast.BranchStmt) bool { return jump.Tok == token.BREAK })
		inAll, hasDefault = f.list(c.Body, isSet) && inAll && !hasBreak, hasDefault || c.List == nil
	}
	return isSet || inAll && hasDefault
}
