package directive

// What becomes of each variable that a loop names but does not declare.

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/kiln/kiln/internal/directive/load"
	"github.com/kiln/kiln/internal/lists"
)

type role uint8

const (
	byValue      role = iota // it is only read
	byPointer                // all iterations share it
	private                  // each iteration has its own
	firstPrivate             // and that starts as a copy
	scratch                  // a slice, of whose elements each work-item has a copy
	firstScratch             // and each iteration starts with the original's
	reduced
)

// capture is a variable from outside the loop.
type capture struct {
	variable *types.Var
	role     role
	operator string    // of a reduction
	spelling string    // on the host, where the loop is
	pos      token.Pos // of its first mention
	// isResliced says that the copies of a private slice need its capacity.
	isResliced bool
	// isAliased says that the loop could also reach it through a pointer or a slice.
	isAliased bool
}

// closure is a function variable that is set once, outside the loop.
type closure struct {
	variable *types.Var
	value    ast.Expr
}

// isInner reports whether the loop, or a closure that it calls, declares an object.
func (l *loop) isInner(object types.Object) bool {
	return holds(l.whole, object.Pos()) ||
		slices.ContainsFunc(l.closures, func(c closure) bool { return holds(c.value, object.Pos()) })
}

func (l *loop) closureNamed(v *types.Var) bool {
	return slices.ContainsFunc(l.closures, func(c closure) bool { return c.variable == v })
}

func (l *loop) captureOf(v *types.Var) *capture {
	return lists.Find(l.captures, func(c *capture) bool { return c.variable == v })
}

// accessesOf returns those of the kernel's that start from a variable.
func (l *loop) accessesOf(v *types.Var) []*access {
	return lists.Filter(l.accesses, func(a *access) bool { return a.root == v })
}

// assignRoles reports whether each variable has one.
func (l *loop) assignRoles() bool {
	before := len(l.problems)
	for _, part := range l.parts() {
		l.collect(part)
	}
	if len(l.problems) > before {
		return false
	}
	for _, v := range l.levels {
		l.addOuterCounter(v.counter, v.stmt)
		l.addOuterCounter(v.element, v.stmt)
	}
	for _, a := range l.accesses {
		if !l.isInner(a.root) && !l.closureNamed(a.root) && l.captureOf(a.root) == nil {
			c := &capture{variable: a.root, spelling: a.root.Name(), pos: a.expr.Pos()}
			l.captures = append(l.captures, c)
			l.assignRole(c)
		}
	}
	l.checkBounds()
	l.checkInnerLoops()
	return !l.hasErrorSince(before)
}

func (b *builder) hasErrorSince(count int) bool {
	return slices.ContainsFunc(b.problems[count:], func(p Problem) bool { return !p.IsWarning })
}

// collect gathers the accesses in a part, and in the closures that it names. A closure comes after those that it calls.
func (l *loop) collect(part ast.Node) {
	found := l.accessesIn(l.info, part)
	l.accesses = append(l.accesses, found...)
	for _, a := range found {
		v := a.root
		if !is[*types.Signature](v.Type().Underlying()) || l.isInner(v) || l.closureNamed(v) {
			continue
		}
		value := l.onlyValue(v)
		if value == nil {
			l.report(a.expr.Pos(), "call a function by its name, use a closure that is set once where it is declared, "+
				"or pass a type with a method as a type parameter",
				"a loop must know which function it calls, and %s may be any", v.Name())
			continue
		} else if !l.checkCgo(l.info, value) {
			continue
		}
		l.closures = append(l.closures, closure{v, value})
		own := len(l.closures) - 1
		l.collect(value)
		l.closures = append(slices.Delete(l.closures, own, own+1), closure{v, value})
	}
}

// onlyValue returns the function that a variable is declared with, if it keeps it.
func (l *loop) onlyValue(v *types.Var) ast.Expr {
	if v.Pkg() != l.pkg.Types || isGlobal(v) && v.Exported() && l.pkg.Name != "main" ||
		slices.ContainsFunc(l.pkg.Syntax,
			func(file *ast.File) bool { return (isGlobal(v) || holds(file, v.Pos())) && l.isAssigned(file, v) }) {
		return nil
	}
	value := declaredValue(l.pkg, v)
	named := value
	switch instance := value.(type) {
	case *ast.IndexExpr:
		named = instance.X
	case *ast.IndexListExpr:
		named = instance.X
	}
	if !is[*ast.FuncLit](value) && !is[*types.Func](objectOf(l.info, named)) {
		return nil
	}
	return value
}

// declaredValue returns the expression that one of a package's variables starts as, or nil.
func declaredValue(k *load.Package, v *types.Var) ast.Expr {
	file := k.Syntax[slices.IndexFunc(k.Syntax, func(file *ast.File) bool { return holds(file, v.Pos()) })]
	path := pathTo(file, v.Pos())
	switch decl := path[len(path)-2].(type) {
	case *ast.AssignStmt:
		if len(decl.Rhs) == len(decl.Lhs) {
			return decl.Rhs[slices.Index(decl.Lhs, path[len(path)-1].(ast.Expr))]
		}
	case *ast.ValueSpec:
		if len(decl.Values) == len(decl.Names) {
			return decl.Values[slices.Index(decl.Names, path[len(path)-1].(*ast.Ident))]
		}
	}
	return nil
}

// nested returns the loop's own directive and those within it.
func (l *loop) nested() []*directive {
	return lists.Filter(l.files[l.path[0].(*ast.File)], func(d *directive) bool {
		return d.target != nil && holds(l.target, d.target.Pos())
	})
}

// clauseFor finds where the loop, or one within it, lists a variable as private, firstprivate or reduced.
func (l *loop) clauseFor(v *types.Var) (*clause, *item) {
	for _, d := range l.nested() {
		for _, c := range d.clauses {
			i := slices.IndexFunc(c.items, func(it *item) bool { return d.variable(it) == v })
			if i >= 0 && among("private firstprivate reduction", c.name) {
				return c, c.items[i]
			}
		}
	}
	return nil, nil
}

// addOuterCounter deals with "for i = 0", whose variable is declared earlier.
func (l *loop) addOuterCounter(v *types.Var, s ast.Stmt) {
	if v == nil || l.isInner(v) || l.captureOf(v) != nil {
		return
	}
	if c, it := l.clauseFor(v); c != nil {
		l.checkLastValue(v, it)
	} else if l.isLiveAfter(v) {
		l.report(s.Pos(), "declare it in the loop, with :=",
			"%s is used after the loop, where a parallel loop gives it no last value", v.Name())
	}
	l.captures = append(l.captures, &capture{variable: v, role: private, pos: s.Pos()})
}

func (l *loop) assignRole(c *capture) {
	v, all := c.variable, l.accessesOf(c.variable)
	_, found := l.pkg.Types.Scope().Innermost(l.target.Pos()).LookupParent(v.Name(), l.target.Pos())
	if found != v && !isGlobal(v) {
		l.report(c.pos, "rename one of them", "the loop needs this %s, but another variable hides it there", v.Name())
	}
	listed, it := l.clauseFor(v)
	if listed != nil && listed.name == "reduction" && !slices.Contains(l.clauses, listed) && !l.isExposed(v, l.body) {
		listed = nil // it is reduced by an inner loop, afresh in each iteration
	}
	switch {
	case unusable(v.Type()) != "":
		l.report(c.pos, "use numbers and strings, and slices, arrays and structs of them; "+
			"or work out what the loop needs before it", "a loop cannot use %s, which is %s", v.Name(), unusable(v.Type()))
	case listed != nil:
		c.spelling = it.text
		if part, ok := it.expr.(*ast.SliceExpr); ok {
			c.spelling = types.ExprString(part.X)
		}
		l.assignListedRole(c, listed, it)
		if listed.name != "reduction" && c.role > byPointer {
			l.checkPrivate(c, it)
		}
	default:
		if isAggregate(v.Type()) ||
			slices.ContainsFunc(all, func(a *access) bool { return a.isWhole && (a.kind != reads || a.isAtomic) }) {
			c.role = byPointer
		}
		if l.isSerial() {
			if l.mayBeAliased(v) {
				c.role = byPointer
			}
			return
		}
		isUpdated := isBasic(v.Type(), types.IsNumeric|types.IsBoolean) && slices.ContainsFunc(all, assignsWhole)
		switch {
		case l.isTemporary(v, all):
			c.role = private
		case isUpdated && !l.mayBeAliased(v) && !isFlag(all[0], all) && reductionFor(all) != "":
			c.role, c.operator = reduced, reductionFor(all)
		default:
			l.checkShared(all)
			l.checkNeighbours(all)
		}
	}
	c.isAliased = l.mayBeAliased(v) || c.role == reduced && holdsPointers(v.Type())
}

// mayBeAliased reports whether a number could be changed through a pointer while the loop runs.
func (l *loop) mayBeAliased(v *types.Var) bool {
	return !holdsPointers(v.Type()) &&
		(isGlobal(v) || slices.ContainsFunc(l.accessesIn(l.info, l.path[1]),
			func(a *access) bool { return a.root == v && a.kind == lends }))
}

func assignsWhole(a *access) bool { return a.isWhole && a.changes() && !a.isAtomic }

func (l *loop) isTemporary(v *types.Var, all []*access) bool {
	return slices.ContainsFunc(all, assignsWhole) && !l.isExposed(v, l.body) && !l.isLiveAfter(v)
}

func (l *loop) assignListedRole(c *capture, listed *clause, it *item) {
	v, all := c.variable, l.accessesOf(c.variable)
	isExposed, assigned := l.isExposed(v, l.body), slices.IndexFunc(all, assignsWhole)
	slice, isSlice := core(v.Type()).(*types.Slice)
	isFirst := listed.name == "firstprivate"
	switch {
	case listed.name == "reduction":
		c.role, c.operator = reduced, listed.operator
		if l.isSerial() { // which needs no copies
			c.role = byPointer
		} else if !takes(c.operator, v.Type()) {
			l.report(it.pos, "reduce numbers or bools, or an array, slice or struct of them",
				"%s cannot reduce %s, whose type is %s",
				c.operator, it.text, types.TypeString(v.Type(), (*types.Package).Name))
		}
	case !isExposed:
		c.role = private
	case assigned >= 0 && !l.isSerial():
		l.refuseCarried(all[assigned], all)
	case isFirst && !slices.ContainsFunc(all, l.mayWriteThrough):
		c.role = firstPrivate
	case isSlice && !holdsPointers(slice.Elem()):
		c.role = scratch
		if isFirst {
			c.role = firstScratch
		}
		c.isResliced = slices.ContainsFunc(all, func(a *access) bool { return a.isWhole && a.isResliced() })
	case holdsPointers(v.Type()):
		l.report(it.pos, "declare an array inside the loop, or list a slice of numbers",
			"what %s points to cannot be made %s", v.Name(), listed.name)
	case isFirst:
		c.role = firstPrivate
	case isAggregate(v.Type()) || slices.ContainsFunc(all, func(a *access) bool { return a.kind == lends }):
		c.role = private
	default:
		l.report(c.pos, "assign it first, or write firstprivate("+v.Name()+")", "%s is private, so it has no value here",
			v.Name())
	}
}

// mayWriteThrough reports whether an access changes its variable or what that points to, or lets other code.
func (l *loop) mayWriteThrough(a *access) bool {
	t := l.info.TypeOf(a.expr)
	if a.kind != reads || !holdsPointers(t) || isBasic(t, types.IsString) || len(a.stack) == 0 {
		return a.kind != reads
	}
	var passed ast.Node = a.expr
	outer := a.stack
	for len(outer) > 1 && is[*ast.SliceExpr](outer[len(outer)-1]) {
		passed, outer = outer[len(outer)-1], outer[:len(outer)-1]
	}
	switch parent := outer[len(outer)-1].(type) {
	case *ast.CallExpr:
		if callee := typeutil.StaticCallee(l.info, parent); callee != nil {
			return l.mayAssign(callee)
		}
		return !among("len cap", builtinOf(l.info, parent)) &&
			(builtinOf(l.info, parent) != "copy" || parent.Args[0] == passed)
	case *ast.RangeStmt:
		return false
	case *ast.SelectorExpr:
		return a.callee == nil || l.mayAssign(a.callee)
	}
	return is[*types.Slice](core(l.info.TypeOf(a.expr)))
}

// checkInnerLoops refuses a variable that is stepped across an inner loop whose iterations are said to be independent.
func (l *loop) checkInnerLoops() {
	var parallel []ast.Stmt
	for _, d := range l.nested() {
		if !isLoop(d.target) || d.kind == dataRegion || d.isSerial() {
			continue
		}
		nest := []ast.Stmt{d.target}
		for left := d.collapse(); left > 0 && len(nest) == 1; left-- {
			parallel, nest = append(parallel, nest[0]), innerLoops(bodyOf(nest[0]))
		}
	}
	for _, s := range parallel {
		inside := l.accessesIn(l.info, bodyOf(s))
		if s != l.target {
			l.checkExits(s, bodyOf(s))
		}
		for _, a := range inside {
			if !assignsWhole(a) || !l.isInner(a.root) || holds(s, a.root.Pos()) || !l.isExposed(a.root, bodyOf(s)) {
				continue
			}
			all := lists.Filter(inside, func(other *access) bool { return other.root == a.root })
			if reductionFor(all) == "" {
				l.report(a.expr.Pos(), l.rewrite(a, all, s)+"; or make that loop serial, with //acc:loop seq",
					"%s is carried from one iteration of the inner loop to the next", a.root.Name())
			}
		}
	}
}
