package directive

// The serial loop works out its bounds and its step again and again, and a parallel one only once. So they must have no
// side effects, and the body must not change them.

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/kiln/kiln/internal/directive/depend"
)

// boundRead is a number that is read within a function, which a bound calls.
type boundRead struct {
	*access
	bound ast.Expr
}

// isRepeated reports whether the serial loop evaluates a part of a level's header more than once.
func (l *loop) isRepeated(v *level, e ast.Expr) bool {
	return v != l.levels[0] || e != v.first && e != v.over
}

// checkBounds refuses a loop that plainly changes what it was counted from. A launch finds the other changes.
func (l *loop) checkBounds() {
	for _, v := range l.levels {
		for _, e := range v.header() {
			if v.isRagged || !l.isRepeated(v, e) {
				continue
			}
			effect := l.effectIn(e, func(a *access) { l.boundReads = append(l.boundReads, boundRead{a, e}) })
			remedy := "work it out once, before the loop: end := " + l.inline(e)
			message := l.inline(e) + " is worked out for each iteration, and " + effect
			if strings.HasPrefix(effect, may) {
				l.runInOrder(e.Pos(), remedy, message)
			} else if effect != "" {
				l.report(e.Pos(), remedy, "%s", message)
			}
			for _, bound := range l.accessesIn(l.info, e) {
				i := slices.IndexFunc(l.accesses,
					func(a *access) bool { return a.changes() && len(a.indices) == 0 && a.overlaps(bound) })
				if i >= 0 && bound.root != v.counter && bound.callee == nil {
					l.report(l.accesses[i].expr.Pos(),
						"all iterations run at once, so their number must be known before: change a copy",
						"%s bounds the loop, and is changed in it", l.text(bound.expr))
				}
			}
		}
	}
}

// checkCalledBounds runs a loop in order if it may change what the functions in its bounds read. Only types tell.
func (l *loop) checkCalledBounds(found *depend.Analysis) {
	for _, r := range l.boundReads {
		within := ""
		switch e := ast.Unparen(r.expr).(type) {
		case *ast.IndexExpr:
			within = "[]"
		case *ast.SelectorExpr:
			within = e.Sel.Name
		}
		if r.isWhole {
			within = "no field or element"
		}
		isReduced := slices.ContainsFunc(l.captures, func(c *capture) bool {
			return c.role == reduced && (c.variable == r.root || uses(l.info, r.bound, c.variable))
		})
		if bound := l.inline(r.bound); isReduced || found.MayStore(r.info.TypeOf(r.expr), within) {
			l.runInOrder(r.bound.Pos(), "if it does not, work it out once, before the loop: end := "+bound,
				"it may change the "+l.text(r.expr)+" that its bound "+bound+" reads")
			return
		}
	}
}

// may begins the description of a side effect that is not certain.
const may = "may "

// effects looks for what code does besides giving a value.
type effects struct {
	*loop
	read func(*access) // takes the numbers that functions read from outside themselves; may be nil
	seen map[ast.Node]bool
}

// effectIn describes the first side effect that an expression may have, or returns "".
func (l *loop) effectIn(e ast.Expr, read func(*access)) string {
	return effects{l, read, map[ast.Node]bool{}}.within(l.info, e)
}

// mayAssign reports whether a function may have side effects.
func (l *loop) mayAssign(function *types.Func) bool {
	return effects{l, nil, map[ast.Node]bool{}}.calling(function) != ""
}

func (x effects) within(info *types.Info, code ast.Node) (effect string) {
	ast.Inspect(code, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			effect = cmp.Or(effect, x.function(info, n))
			return n == code
		case *ast.CallExpr:
			if builtinOf(info, n) == "panic" { // after which nothing matters
				return false
			}
			effect = cmp.Or(effect, x.call(info, n))
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				effect = "uses a channel"
			}
		case *ast.GoStmt, *ast.SendStmt, *ast.SelectStmt:
			effect = "uses a channel or a goroutine"
		}
		return effect == ""
	})
	return effect
}

// function takes a declaration or a literal.
func (x effects) function(info *types.Info, code ast.Node) string {
	if x.seen[code] {
		return ""
	}
	x.seen[code] = true
	body, _ := functionParts(code)
	for _, a := range x.accessesIn(info, body) {
		isLocal := holds(code, a.root.Pos())
		isOwn := isLocal && (a.isWhole || !holdsPointers(a.root.Type()))
		if a.changes() && !isOwn && isLocal && a.root.Kind() == types.LocalVar {
			return may + "assign " + x.text(a.expr)
		} else if a.changes() && !isOwn {
			return "assigns " + x.text(a.expr)
		} else if x.read != nil && a.isNumber() && (!isLocal || !a.isWhole) {
			x.read(a)
		}
	}
	return x.within(info, body)
}

func (x effects) call(info *types.Info, call *ast.CallExpr) string {
	switch callee := typeutil.Callee(info, call).(type) {
	case *types.Builtin:
		if among("append clear close copy delete print println recover", callee.Name()) {
			return may + "change something by " + callee.Name()
		}
		return ""
	case *types.Func:
		return x.calling(callee)
	case *types.Var:
		switch value := x.onlyValue(callee).(type) {
		case *ast.FuncLit:
			return x.function(x.info, value)
		case *ast.Ident, *ast.SelectorExpr:
			return x.calling(objectOf(x.info, value).(*types.Func))
		}
	}
	if isConversion(info, call) || is[*ast.FuncLit](ast.Unparen(call.Fun)) {
		return ""
	}
	return may + "do anything in " + x.text(call.Fun)
}

func (x effects) calling(function *types.Func) string {
	k := x.PackageOf(function)
	switch {
	case isAbstract(function):
		for _, method := range x.implementations(function) {
			if effect := x.calling(method); effect != "" {
				return effect
			}
		}
		return ""
	case k != nil && among("math math/bits", k.Path()):
		return ""
	case k == nil || k.Declaration(function) == nil || k.Declaration(function).Body == nil:
		return may + "do anything in " + function.FullName()
	}
	return x.function(k.Info, k.Declaration(function))
}

// implementations returns the methods in the program that an interface's may be.
func (b *builder) implementations(abstract *types.Func) (all []*types.Func) {
	wanted := abstract.Signature().Recv().Type().Underlying().(*types.Interface)
	for _, k := range b.Packages {
		k.Check()
		for _, name := range k.Types.Scope().Names() {
			t, ok := k.Types.Scope().Lookup(name).Type().(*types.Named)
			if !ok || t.Obj().Name() != name {
				continue
			}
			missing, _ := types.MissingMethod(types.NewPointer(t), wanted, true)
			for method := range t.Methods() {
				if method.Id() == abstract.Id() && (missing == nil || t.TypeParams().Len() > 0) {
					all = append(all, method)
				}
			}
		}
	}
	return all
}
