package directive

// What code does to the variables that it names.

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

type accessKind uint8

const (
	reads     accessKind = iota
	lends                // its address is taken
	writes               // without reading
	readsThen            // as x += 1 does
)

// access is one mention of a place.
type access struct {
	place
	info     *types.Info
	kind     accessKind
	expr     ast.Expr
	stack    []ast.Node     // what it lies in, from the outside
	value    ast.Expr       // what is assigned, if that is one expression
	constant constant.Value // of value
	isAtomic bool
	// parameter is what a pointer to it, or the pointer that it holds, is passed as.
	parameter *types.Var
	callee    *types.Func
}

func (a *access) changes() bool { return a.kind >= writes }

func (a *access) overlaps(other *access) bool {
	return a.root == other.root && (strings.HasPrefix(a.path, other.path) || strings.HasPrefix(other.path, a.path))
}

func (a *access) isNumber() bool {
	return isBasic(a.info.TypeOf(a.expr), types.IsNumeric|types.IsBoolean)
}

// statement returns the innermost that holds the access, or nil.
func (a *access) statement() ast.Stmt {
	for _, n := range slices.Backward(a.stack) {
		if s, ok := n.(ast.Stmt); ok {
			return s
		}
	}
	return nil
}

// isResliced reports whether the access is given a new end, which may lie past its length.
func (a *access) isResliced() bool {
	if len(a.stack) == 0 {
		return false
	}
	part, ok := a.stack[len(a.stack)-1].(*ast.SliceExpr)
	return ok && part.High != nil
}

func (a *access) isConditional() bool {
	return slices.ContainsFunc(a.stack, func(n ast.Node) bool {
		return is[*ast.IfStmt](n) || is[*ast.CaseClause](n) || is[*ast.FuncLit](n) ||
			is[*ast.BinaryExpr](n) && (n.(*ast.BinaryExpr).Op == token.LAND || n.(*ast.BinaryExpr).Op == token.LOR)
	})
}

func (b *builder) accessesIn(info *types.Info, root ast.Node) []*access {
	var all []*access
	isPart := map[ast.Expr]bool{}
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		e, ok := n.(ast.Expr)
		if !ok || isPart[e] {
			return true
		}
		if ident, ok := e.(*ast.Ident); ok && info.Defs[ident] != nil {
			return true
		}
		if p := placeOf(info, e); p.root != nil {
			for inner := e; inner != nil; inner = baseOf(info, inner) {
				isPart[inner] = true
			}
			a := &access{place: p, info: info, expr: e, stack: slices.Clone(stack)}
			a.classify(info)
			a.isAtomic = slices.ContainsFunc(stack, func(n ast.Node) bool { return b.isAtomicOn(n, e) })
			all = append(all, a)
		}
		return true
	})
	return all
}

// baseOf returns the expression that a place extends, or nil.
func baseOf(info *types.Info, e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return e.X
	case *ast.StarExpr:
		return e.X
	case *ast.IndexExpr:
		return e.X
	case *ast.SelectorExpr:
		if variableOf(info, e) != nil {
			return e.Sel
		}
		return e.X
	}
	return nil
}

func (a *access) classify(info *types.Info) {
	if len(a.stack) == 0 {
		return
	}
	passed, outer := a.expr, a.stack
	switch parent := outer[len(outer)-1].(type) {
	case *ast.AssignStmt:
		if i := slices.Index(parent.Lhs, a.expr); i >= 0 && parent.Tok != token.ASSIGN && parent.Tok != token.DEFINE {
			a.kind = readsThen
		} else if i >= 0 {
			a.kind = writes
			if len(parent.Rhs) == len(parent.Lhs) {
				a.value, a.constant = parent.Rhs[i], info.Types[parent.Rhs[i]].Value
			}
		}
	case *ast.IncDecStmt:
		a.kind = readsThen
	case *ast.RangeStmt:
		if parent.X != a.expr {
			a.kind = writes
		}
	case *ast.SliceExpr:
		if parent.X == a.expr && isAggregate(info.TypeOf(a.expr)) {
			a.kind = lends
		}
	case *ast.UnaryExpr:
		if parent.Op == token.AND {
			a.kind, passed, outer = lends, parent, outer[:len(outer)-1]
		}
	case *ast.SelectorExpr:
		if method, ok := info.Uses[parent.Sel].(*types.Func); ok {
			a.callee, a.parameter = method.Origin(), method.Origin().Signature().Recv()
			if is[*types.Pointer](a.parameter.Type()) && !is[*types.Pointer](core(info.TypeOf(a.expr))) {
				a.kind = lends
			}
		}
	}
	if len(outer) > 0 && is[*ast.CallExpr](outer[len(outer)-1]) {
		a.notePassing(info, outer[len(outer)-1].(*ast.CallExpr), passed)
	}
}

func (a *access) notePassing(info *types.Info, call *ast.CallExpr, passed ast.Expr) {
	callee := typeutil.StaticCallee(info, call)
	if i := slices.Index(call.Args, passed); callee != nil && i >= 0 &&
		len(call.Args) == callee.Signature().Params().Len() {
		a.callee, a.parameter = callee.Origin(), callee.Origin().Signature().Params().At(i)
	}
}

// carriedBy returns where the function that is passed a fixed place carries it from one call to the next, or nil.
func (b *builder) carriedBy(passed *access) *access {
	if passed.callee == nil || len(passed.indices) > 0 || passed.isAtomic {
		return nil
	}
	callee, parameter, k := passed.callee, passed.parameter, b.PackageOf(passed.callee)
	if known, ok := b.changes[parameter]; ok || k == nil || !is[*types.Pointer](parameter.Type()) {
		return known
	}
	b.changes[parameter] = nil
	decl := k.Declaration(callee)
	if decl == nil || decl.Body == nil {
		return nil
	}
	all := b.accessesIn(k.Info, decl.Body)
	for _, a := range all {
		// By position, since a body that is checked late has parameters of its own.
		if a.root.Pos() != parameter.Pos() || len(a.indices) > 0 || a.isAtomic {
			continue
		} else if a.changes() && a.isWhole {
			break
		}
		if isCarried(a, all) || b.carriedBy(a) != nil {
			b.changes[parameter] = a
			break
		}
	}
	return b.changes[parameter]
}

// update is a statement that combines a place with one value.
type update struct {
	target   ast.Expr
	operator token.Token
	operand  ast.Expr // nil for 1
}

func sameExpr(a, b ast.Expr) bool {
	return types.ExprString(ast.Unparen(a)) == types.ExprString(ast.Unparen(b))
}

// updateOf understands x++, x += e, x = x + e and x = e + x.
func updateOf(s ast.Stmt) (update, bool) {
	if step, ok := s.(*ast.IncDecStmt); ok {
		return update{step.X, token.ADD + step.Tok - token.INC, nil}, true
	}
	assign, ok := s.(*ast.AssignStmt)
	if !ok || len(assign.Lhs) != 1 || assign.Tok == token.DEFINE {
		return update{}, false
	}
	if assign.Tok != token.ASSIGN {
		return update{assign.Lhs[0], token.ADD + assign.Tok - token.ADD_ASSIGN, assign.Rhs[0]}, true
	}
	switch e, _ := ast.Unparen(assign.Rhs[0]).(*ast.BinaryExpr); {
	case e == nil:
	case sameExpr(e.X, assign.Lhs[0]):
		return update{assign.Lhs[0], e.Op, e.Y}, true
	case sameExpr(e.Y, assign.Lhs[0]) && among("+ * & | ^", e.Op.String()):
		return update{assign.Lhs[0], e.Op, e.X}, true
	}
	return update{}, false
}
