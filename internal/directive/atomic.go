package directive

// The atomic directive, in loops that are said to be independent. In any other it changes nothing, since package depend
// makes the updates atomic that need it, and keeps the order of the rest.

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// atomicTarget returns the place that a directive's statement works on in one step, or nil if it has no such form.
func atomicTarget(d *directive) ast.Expr {
	if block, ok := d.target.(*ast.BlockStmt); ok && len(block.List) == 2 {
		for i, s := range block.List {
			if saved, ok := block.List[1-i].(*ast.AssignStmt); ok && saved.Tok == token.ASSIGN && len(saved.Lhs) == 1 {
				if x := assignedBy(s); x != nil && sameExpr(saved.Rhs[0], x) {
					return x
				}
			}
		}
	}
	switch s := d.target.(type) {
	case *ast.IfStmt:
		if s.Init == nil && s.Else == nil && len(s.Body.List) == 1 {
			return assignedBy(s.Body.List[0])
		}
	case *ast.AssignStmt:
		if d.find("read") != nil && len(s.Lhs) == 1 {
			return s.Rhs[0]
		}
		if len(s.Lhs) == 2 && len(s.Rhs) == 2 && s.Tok == token.ASSIGN { // v, x = x, x+1
			for i, x := range s.Lhs {
				if sameExpr(s.Rhs[1-i], x) {
					return x
				}
			}
		}
	}
	return assignedBy(d.target)
}

func assignedBy(s ast.Stmt) ast.Expr {
	if u, ok := updateOf(s); ok {
		return u.target
	}
	if assign, ok := s.(*ast.AssignStmt); ok && len(assign.Lhs) == 1 && assign.Tok == token.ASSIGN {
		return assign.Lhs[0]
	}
	return nil
}

// isAtomicOn reports whether n is an atomic statement that works on e.
func (b *builder) isAtomicOn(n ast.Node, e ast.Expr) bool {
	s, _ := n.(ast.Stmt)
	d := b.mark(s, atomicStep)
	return d != nil && atomicTarget(d) != nil && sameExpr(atomicTarget(d), e)
}

// hasAtomics reports whether devices have atomic operations on a type. A type parameter is checked in its instances.
func hasAtomics(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return is[*types.TypeParam](types.Unalias(t)) ||
		ok && among("int int32 int64 uint uint32 uint64 float32 float64", types.Typ[basic.Kind()].Name())
}

// isNarrowStore reports whether s plainly stores a bool or a small integer, which needs no more to be atomic.
func isNarrowStore(info *types.Info, s ast.Stmt, x ast.Expr) bool {
	assign, ok := s.(*ast.AssignStmt)
	return ok && !hasAtomics(info.TypeOf(x)) && isBasic(info.TypeOf(x), types.IsBoolean|types.IsInteger) &&
		assign.Tok == token.ASSIGN && len(assign.Lhs) == 1 && !contains(assign.Rhs[0], x)
}

func (b *builder) checkAtomic(info *types.Info, d *directive) {
	if x := atomicTarget(d); x == nil || !info.Types[x].Addressable() && variableOf(info, x) == nil {
		b.report(d.target.Pos(),
			"write x += v, x++, x = max(x, v), x = v; v = x with atomic read; or { old = x; x += v } with atomic capture",
			"atomic needs a statement that works on one variable or element")
	}
}

var atomicFunctions = map[token.Token]string{
	token.ADD: "_work.AtomicAdd", token.SUB: "_atomicSub", token.OR: "_work.AtomicOr", token.AND: "_work.AtomicAnd",
}

// atomic spells a directive's statement, or returns "" if it can stay as it is.
func (c *copier) atomic(d *directive) string {
	x := atomicTarget(d)
	if x == nil || c.isPrivate(variableOf(c.info, x)) || isNarrowStore(c.info, d.target, x) {
		return ""
	} else if t := c.info.TypeOf(x); !hasAtomics(t) {
		c.bundle.loop.report(x.Pos(), "use an integer or a float of 32 or 64 bits, or remove the loop's independent",
			"there are no atomic operations on %s", types.TypeString(t, (*types.Package).Name))
		return ""
	}
	call := func(function string, operands ...string) string {
		text := function + c.markAt(x.Pos()) + "(&" + c.copy(x)
		for _, operand := range operands {
			text += ", " + operand
		}
		return text + ")"
	}
	direct := func(s ast.Stmt) string {
		u, ok := updateOf(s)
		if !ok || atomicFunctions[u.operator] == "" || u.operand != nil && contains(u.operand, x) {
			return ""
		} else if u.operand == nil {
			return call(atomicFunctions[u.operator], "1")
		}
		return call(atomicFunctions[u.operator], c.copy(u.operand))
	}
	if assign, ok := d.target.(*ast.AssignStmt); ok && assign.Rhs[0] == x {
		return c.copy(assign.Lhs[0]) + assign.Tok.String() + call("_atomicLoad")
	}
	if block, ok := d.target.(*ast.BlockStmt); ok && sameExpr(assignedBy(block.List[1]), x) {
		if text := direct(block.List[1]); text != "" {
			return c.copy(assignedBy(block.List[0])) + " = " + text
		}
	} else if text := direct(d.target); text != "" {
		return text
	}
	return c.retried(d.target, x, call("_same"))
}

// retried runs a statement on a copy of x until that can be swapped in. Calls are made once, before.
func (c *copier) retried(s ast.Stmt, x ast.Expr, address string) string {
	text := "{ _at := " + address + "; _old := _zeroOf(_at); "
	ast.Inspect(s, func(n ast.Node) bool {
		e, ok := n.(ast.Expr)
		switch {
		case ok && sameExpr(e, x):
			c.replaced[e] = "_old"
		case is[*ast.CallExpr](n) && !contains(e, x) && !isRepeatable(c.info, e, true) && !is[*types.Tuple](c.info.TypeOf(e)):
			name := fmt.Sprint("_operand", len(c.replaced))
			text += name + " := " + c.copy(e) + "; "
			c.replaced[e] = name
		default:
			return true
		}
		return false
	})
	c.plain = append(c.plain, s)
	return text + "_atomicRetry" + c.markAt(x.Pos()) + "(_at, &_old, func() { " + c.copy(s) + " }) }"
}

func (c *copier) isPrivate(v *types.Var) bool {
	if v == nil || c.loop == nil {
		return v != nil && !isGlobal(v)
	}
	return c.loop.isInner(v) ||
		slices.ContainsFunc(c.loop.captures, func(own *capture) bool { return own.variable == v && own.role > byPointer })
}
