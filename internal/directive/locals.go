package directive

// The serial loop runs in a closure, and a launch takes the addresses of variables. Either would move a variable out of
// its register, or to the heap. So where no other code can tell, both work on copies.

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"

	"github.com/kiln/kiln/internal/lists"
)

// maxCellBytes bounds a shared variable that is copied for a launch.
const maxCellBytes = 4096

// isLocal reports whether only the loop's own text can reach a variable, while it runs and after its panic.
func (l *loop) isLocal(v *types.Var) bool {
	var function ast.Node // the innermost
	for _, n := range l.path {
		if body, _ := functionParts(n); body != nil {
			function = n
		}
	}
	isShared := func(a *access) bool {
		isInClosure := slices.ContainsFunc(a.stack[1:], func(n ast.Node) bool { return is[*ast.FuncLit](n) })
		return a.root == v && !holds(l.whole, a.expr.Pos()) && (isInClosure || a.kind == lends && a.isDirect())
	}
	isPresent := func(d *directive) bool { // which goes by its address
		return slices.ContainsFunc(d.clauses, func(c *clause) bool {
			return among(motionClauses, c.name) &&
				slices.ContainsFunc(c.items, func(it *item) bool {
					return slices.ContainsFunc(l.accessesIn(d.info, it.expr), func(a *access) bool {
						return a.root == v && (a.kind == lends || isAggregate(d.info.TypeOf(a.expr)))
					})
				})
		})
	}
	isDeferred := v.Kind() == types.ResultVar && anyNode(function, func(*ast.DeferStmt) bool { return true })
	return holds(function, v.Pos()) && !l.isInner(v) && !slices.ContainsFunc(l.accessesIn(l.info, function), isShared) &&
		!isDeferred && (!isAggregate(v.Type()) || !slices.ContainsFunc(l.files[l.path[0].(*ast.File)], isPresent))
}

// isDirect reports whether an access lies in its variable's own memory, and not behind a pointer or a slice.
func (a *access) isDirect() bool {
	for e := a.expr; variableOf(a.info, e) == nil; e = baseOf(a.info, e) {
		field, isField := e.(*ast.SelectorExpr)
		if !is[*ast.ParenExpr](e) && !isAggregate(a.info.TypeOf(baseOf(a.info, e))) ||
			isField && a.info.Selections[field].Indirect() {
			return false
		}
	}
	return true
}

// mayChange reports whether the loop may change a variable's own memory.
func (l *loop) mayChange(v *types.Var) bool {
	return slices.ContainsFunc(l.accessesIn(l.info, l.whole), func(a *access) bool {
		return a.root == v && a.kind != reads && a.isDirect()
	})
}

// copied lists the variables of which the serial loop has its own copies. An array is in memory anyway.
func (l *loop) copied() (all []*types.Var) {
	for _, a := range l.accessesIn(l.info, l.whole) {
		if !slices.Contains(all, a.root) {
			all = append(all, a.root)
		}
	}
	return lists.Filter(all, func(v *types.Var) bool {
		return !holdsArray(v.Type()) && !is[*types.Signature](v.Type().Underlying()) && l.isLocal(v)
	})
}

// copying spells what makes those copies, takes them into the closure and out again, and gives back their values.
func (l *loop) copying(copied []*types.Var) (before, enter, leave, after string) {
	for _, v := range copied {
		name, own := v.Name(), "_kiln_"+v.Name()
		before, enter = before+own+" := "+name+"; ", enter+name+" := "+own+"; _ = "+name+"; "
		if value := l.constantOf(v); value != "" { // which Go's compiler would have seen through, but for the closure
			enter += name + " = " + value + "; "
		} else if l.mayChange(v) {
			leave, after = leave+own+" = "+name+"; ", after+name+" = "+own+"; "
		}
	}
	return before, enter, leave, after
}

// constantOf spells the integer or string that a local variable always has, or returns "".
func (l *loop) constantOf(v *types.Var) string {
	value := l.info.Types[declaredValue(l.pkg, v)].Value
	if value == nil || !isBasic(v.Type(), types.IsInteger|types.IsString) || l.isAssigned(l.path[1], v) {
		return ""
	} else if value.Kind() != constant.String {
		value = constant.ToInt(value)
	}
	return value.ExactString()
}

// hasCell reports whether a launch takes the address of a copy of a variable, in place of its own.
func (l *loop) hasCell(c *capture) bool {
	v := c.variable
	hasSize := allParts(v.Type(), func(t types.Type) bool { return !is[*types.TypeParam](types.Unalias(t)) })
	isSmall := !holdsArray(v.Type()) || hasSize && types.SizesFor("gc", "amd64").Sizeof(v.Type()) <= maxCellBytes
	// The launch must see if the loop changes what the host has read on its behalf.
	isReadByHost := slices.ContainsFunc(l.levels, func(level *level) bool {
		return l.passesRange(level) && uses(l.info, level.over, v) ||
			slices.ContainsFunc(level.header(), func(e ast.Expr) bool {
				return slices.ContainsFunc(l.accessesIn(l.info, e), func(a *access) bool { return a.root == v && a.isNumber() })
			})
	})
	return (isSmall || c.role == reduced) && l.isLocal(v) && (!isReadByHost || !l.mayChange(v))
}
