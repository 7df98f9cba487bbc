package directive

// Which loops of a nest run in parallel, and how their iterations are counted.

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/kiln/kiln/internal/directive/load"
	"github.com/kiln/kiln/internal/lists"
)

// loop is a parallel loop.
type loop struct {
	*builder
	*directive
	pkg  *load.Package
	info *types.Info

	levels    []*level // none if it is serial
	body      ast.Stmt // one iteration of the last level
	continues map[ast.Node]bool
	closures  []closure
	accesses  []*access
	captures  []*capture
	// inOrder says why the serial loop must always run, if it must.
	inOrder string
	// needsCopies says that the serial loop cannot stand in for it, since only a launch has its copies of a variable.
	needsCopies bool
	// boundReads are the numbers that are read by the functions which its bounds call.
	boundReads []boundRead
}

// level is a loop whose iterations are shared among work-items.
type level struct {
	stmt    ast.Stmt
	body    *ast.BlockStmt
	prelude []ast.Stmt // declarations before it, which each of its iterations repeats
	counter *types.Var // nil if it has none
	// isRagged says that its bounds depend on the outer levels, so the kernel works them out.
	isRagged bool

	first  ast.Expr
	tests  []test
	step   ast.Expr // nil for 1
	isDown bool

	over    ast.Expr // of a range loop
	element *types.Var
}

// test is a part of a loop's condition. The counter is in from.
type test struct {
	from     ast.Expr
	relation token.Token
	to       ast.Expr
}

// header returns the expressions that decide a level's iterations.
func (v *level) header() []ast.Expr {
	all := []ast.Expr{v.over, v.first, v.step}
	for _, t := range v.tests {
		all = append(all, t.from, t.to)
	}
	return slices.DeleteFunc(all, func(e ast.Expr) bool { return e == nil })
}

func bodyOf(s ast.Stmt) *ast.BlockStmt {
	if ranged, ok := s.(*ast.RangeStmt); ok {
		return ranged.Body
	}
	return s.(*ast.ForStmt).Body
}

// measure finds the levels. The outermost must be countable. An inner one that cannot join it runs within each
// work-item, which is as right.
func (l *loop) measure() bool {
	if l.isSerial() {
		l.body = l.whole
		return l.checkExits(l.whole, l.whole)
	}
	isTight, isSound := true, true
	for s, left := l.target, l.collapse(); s != nil; {
		isSound = l.checkExits(s, bodyOf(s)) && isSound
		v, problem := l.readLevel(s)
		if s == l.target && problem != nil {
			l.problems = append(l.problems, *problem)
			return false
		}
		if isTight = isTight && problem == nil && l.join(v); isTight {
			l.levels, l.body = append(l.levels, v), v.body
		}
		inner := innerLoops(bodyOf(s))
		left--
		if left > 0 && len(inner) != 1 {
			return l.refuse(s.Pos(), "lower the number, or make the loops one nest",
				"collapse needs this loop to hold one loop, and it holds %d", len(inner))
		}
		s = nil
		if len(inner) == 1 && left > 0 {
			s = inner[0]
		} else if len(inner) == 1 {
			if d := l.mark(inner[0], innerLoop); d != nil && !d.isSerial() {
				s, left = inner[0], d.collapse()
			}
		}
	}
	l.continues = map[ast.Node]bool{}
	eachJump(l.info, l.path[1], l.body, func(jump *ast.BranchStmt, to ast.Node) {
		l.continues[jump] = to == l.levels[len(l.levels)-1].stmt
	})
	return isSound
}

// runInOrder warns that the serial loop must always run.
func (l *loop) runInOrder(pos token.Pos, remedy, reason string) {
	l.inOrder = cmp.Or(l.inOrder, reason)
	l.warn(pos, remedy, "the loop runs in order: "+reason)
}

// isIndependent reports whether the user has said that of every level.
func (l *loop) isIndependent() bool {
	return lists.All(l.levels, func(v *level) bool {
		d := cmp.Or(l.mark(v.stmt, parallelLoop), l.mark(v.stmt, innerLoop))
		return d == nil || d.find("independent") != nil
	})
}

func innerLoops(body *ast.BlockStmt) []ast.Stmt {
	return lists.Filter(lists.Map(body.List, unlabelled), func(s ast.Stmt) bool { return isLoop(s) })
}

// join reports whether a loop can be the next level.
func (l *loop) join(v *level) bool {
	if len(l.levels) == 0 {
		return true
	}
	outer := l.levels[len(l.levels)-1]
	list := outer.body.List
	v.prelude = list[:len(list)-1]
	if outer.isRagged || unlabelled(list[len(list)-1]) != v.stmt || !lists.All(v.prelude, l.canRepeat) {
		return false
	}
	// Each inner iteration would copy the element afresh, and only the first outer one would copy the array.
	if l.mayChangeElement(outer) || v.element != nil && l.copiesRange(v) {
		return false
	}
	isInner := func(x *types.Var) bool {
		isClosure := is[*types.Signature](x.Type().Underlying()) // which may read what the outer levels assign
		return isClosure ||
			x != v.counter && (holds(l.target, x.Pos()) || l.isAssigned(l.target, x) && !isAggregate(x.Type()))
	}
	// Each iteration will have its own copy of what the outer levels declare.
	if mentions(l.info, v.body, func(x *types.Var) bool {
		return x != v.element && x != v.counter && holds(l.target, x.Pos()) && !holds(v.body, x.Pos()) &&
			l.isAssigned(v.body, x)
	}) {
		return false
	}
	header := v.header()
	if slices.ContainsFunc(header, func(e ast.Expr) bool { return l.effectIn(e, nil) != "" }) {
		return false
	}
	v.isRagged = slices.ContainsFunc(header, func(e ast.Expr) bool { return mentions(l.info, e, isInner) })
	if !v.isRagged {
		return true
	}
	isSimple := v.over != nil || v.step == nil && !v.isDown && len(v.tests) == 1 &&
		variableOf(l.info, v.tests[0].from) != nil && (v.tests[0].relation == token.LSS || v.tests[0].relation == token.LEQ)
	return isSimple && lists.All(header, func(e ast.Expr) bool { return isRepeatable(l.info, e, true) })
}

// mayChangeElement reports whether a level could write the place that its element is a copy of.
func (l *loop) mayChangeElement(v *level) bool {
	if v.element == nil || isReference(v.element.Type()) {
		return false
	}
	over := ast.Unparen(v.over)
	for is[*ast.SliceExpr](over) {
		over = ast.Unparen(over.(*ast.SliceExpr).X)
	}
	source := &access{place: placeOf(l.info, over)}
	source.path += "[]"
	return source.root == nil || slices.ContainsFunc(l.accessesIn(l.info, v.body), func(a *access) bool {
		isPassed := a.callee != nil && holdsPointers(l.info.TypeOf(a.expr))
		return a.overlaps(source) && (isPassed || l.mayWriteThrough(a))
	})
}

// canRepeat reports whether a statement declares variables that would be the same in each iteration of an inner loop.
func (l *loop) canRepeat(s ast.Stmt) bool {
	assign, ok := s.(*ast.AssignStmt)
	return ok && assign.Tok == token.DEFINE && lists.All(assign.Rhs, func(e ast.Expr) bool {
		return !isAggregate(l.info.TypeOf(e)) && isRepeatable(l.info, e, false)
	})
}

// isAssigned reports whether n may change a variable's own memory.
func (l *loop) isAssigned(n ast.Node, v *types.Var) bool {
	return slices.ContainsFunc(l.accessesIn(l.info, n), func(a *access) bool {
		return a.root == v && a.kind != reads && (a.isWhole || isAggregate(v.Type()))
	})
}

func (l *loop) readLevel(s ast.Stmt) (*level, *Problem) {
	v := &level{stmt: s, body: bodyOf(s)}
	if ranged, ok := s.(*ast.RangeStmt); ok {
		return v, l.readRange(v, ranged)
	}
	const remedy = "write it as for i := first; i < end; i += step, or as a range loop"
	counted := s.(*ast.ForStmt)
	init, _ := counted.Init.(*ast.AssignStmt)
	switch {
	case init == nil || counted.Cond == nil || counted.Post == nil:
		return v, &Problem{Pos: s.Pos(), Message: "a parallel loop must be counted before it starts", Remedy: remedy}
	case len(init.Lhs) > 1:
		second := l.text(init.Lhs[1])
		return v, &Problem{Pos: init.Lhs[1].Pos(), Message: second + " is carried from one iteration to the next",
			Remedy: "keep one counter, and compute the other from it inside the loop: " + second + " := first + " +
				l.text(init.Lhs[0]) + "*step"}
	}
	v.counter, v.first = variableOf(l.info, init.Lhs[0]), init.Rhs[0]
	switch {
	case v.counter == nil || init.Tok != token.DEFINE && init.Tok != token.ASSIGN ||
		!isBasic(v.counter.Type(), types.IsInteger):
		return v, &Problem{Pos: init.Pos(), Message: "a parallel loop's counter must be an integer variable",
			Remedy: "count with an integer, and compute " + l.text(init.Lhs[0]) + " from it"}
	case !l.readTests(v, counted.Cond):
		return v, &Problem{Pos: counted.Cond.Pos(),
			Message: "a parallel loop's condition must compare " + v.counter.Name() + " with a bound", Remedy: remedy}
	case !l.readStep(v, counted.Post):
		return v, &Problem{Pos: counted.Post.Pos(), Message: "a parallel loop must add a fixed step to " + v.counter.Name(),
			Remedy: remedy}
	}
	for _, a := range l.accessesIn(l.info, v.body) {
		if a.root == v.counter && a.kind != reads && (a.callee == nil || l.mayAssign(a.callee)) {
			return v, &Problem{Pos: a.expr.Pos(),
				Message: v.counter.Name() + " is changed in the loop, and so carried from one iteration to the next",
				Remedy:  "put the whole step in the loop's header, or change a copy"}
		}
	}
	return v, nil
}

func (l *loop) readRange(v *level, s *ast.RangeStmt) *Problem {
	t := l.info.TypeOf(s.X)
	if isBasic(t, types.IsString) {
		return &Problem{Pos: s.X.Pos(),
			Message: "a parallel loop cannot range over a string, since each character's place depends on those before it",
			Remedy:  fmt.Sprintf("range over len(%s) for its bytes, or []rune(%[1]s) for its characters", l.text(s.X))}
	} else if !isBasic(t, types.IsInteger) && !isReference(t) && !is[*types.Array](core(t)) {
		return &Problem{Pos: s.X.Pos(), Message: "a parallel loop cannot range over " + unusable(core(t)),
			Remedy: "collect the values in a slice, and range over that"}
	}
	for _, e := range []ast.Expr{s.Key, s.Value} {
		if e != nil && !is[*ast.Ident](e) {
			return &Problem{Pos: e.Pos(), Message: "every iteration assigns " + l.text(e),
				Remedy: "declare the loop's variables with :="}
		}
	}
	v.over, v.counter, v.element = s.X, variableOf(l.info, s.Key), variableOf(l.info, s.Value)
	return nil
}

var reversed = map[token.Token]token.Token{
	token.LSS: token.GTR, token.LEQ: token.GEQ, token.GTR: token.LSS, token.GEQ: token.LEQ, token.NEQ: token.NEQ,
}

func (l *loop) readTests(v *level, condition ast.Expr) bool {
	e, ok := ast.Unparen(condition).(*ast.BinaryExpr)
	if !ok || e.Op == token.LAND {
		return ok && l.readTests(v, e.X) && l.readTests(v, e.Y)
	}
	t := test{e.X, e.Op, e.Y}
	if uses(l.info, e.Y, v.counter) {
		t = test{e.Y, reversed[e.Op], e.X}
	}
	v.tests = append(v.tests, t)
	return reversed[e.Op] != 0 && l.movesWith(t.from, v.counter) && !uses(l.info, t.to, v.counter)
}

// movesWith reports whether e is the counter plus something fixed.
func (l *loop) movesWith(e ast.Expr, counter *types.Var) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.BinaryExpr:
		return (e.Op == token.ADD || e.Op == token.SUB) && l.movesWith(e.X, counter) && !uses(l.info, e.Y, counter) ||
			e.Op == token.ADD && l.movesWith(e.Y, counter) && !uses(l.info, e.X, counter)
	case *ast.CallExpr:
		return isConversion(l.info, e) && isBasic(l.info.TypeOf(e), types.IsInteger) && l.movesWith(e.Args[0], counter)
	}
	return variableOf(l.info, e) == counter
}

func (l *loop) readStep(v *level, post ast.Stmt) bool {
	u, ok := updateOf(post)
	if !ok || variableOf(l.info, u.target) != v.counter || u.operator != token.ADD && u.operator != token.SUB {
		return false
	}
	v.step, v.isDown = u.operand, u.operator == token.SUB
	return v.step == nil || !uses(l.info, v.step, v.counter)
}

// eachJump calls visit for each break, continue and goto in n, which lies in decl, with the statement that it names.
// It does not look in the functions within n.
func eachJump(info *types.Info, decl, n ast.Node, visit func(jump *ast.BranchStmt, to ast.Node)) {
	ast.Inspect(n, func(n ast.Node) bool {
		jump, ok := n.(*ast.BranchStmt)
		if !ok || jump.Tok == token.FALLTHROUGH {
			return !is[*ast.FuncLit](n)
		}
		pos := jump.Pos()
		if jump.Label != nil {
			pos = info.Uses[jump.Label].Pos()
		}
		for _, outer := range slices.Backward(pathTo(decl, pos)) {
			labelled, isLabel := outer.(*ast.LabeledStmt)
			isSwitch := is[*ast.SwitchStmt](outer) || is[*ast.TypeSwitchStmt](outer) || is[*ast.SelectStmt](outer)
			if jump.Label != nil && isLabel {
				visit(jump, labelled.Stmt)
				break
			} else if jump.Label == nil && (isLoop(outer) || isSwitch && jump.Tok == token.BREAK) {
				visit(jump, outer)
				break
			}
		}
		return true
	})
}

func eachReturn(n ast.Node, visit func(*ast.ReturnStmt)) {
	ast.Inspect(n, func(n ast.Node) bool {
		if s, ok := n.(*ast.ReturnStmt); ok {
			visit(s)
		}
		return !is[*ast.FuncLit](n)
	})
}

// checkExits refuses whatever leaves body, other than to go on with the loop s.
func (l *loop) checkExits(s ast.Stmt, body ast.Node) bool {
	const remedy = "all iterations run at once: skip work with continue, " +
		"and find the first that stops with reduction(min:first)"
	before := len(l.problems)
	eachJump(l.info, l.path[1], body, func(jump *ast.BranchStmt, to ast.Node) {
		if !holds(body, to.Pos()) && (jump.Tok != token.CONTINUE || to != s) {
			l.report(jump.Pos(), remedy, "%s cannot leave a parallel loop", l.text(jump))
		}
	})
	eachReturn(body, func(s *ast.ReturnStmt) { l.report(s.Pos(), remedy, "return cannot leave a parallel loop") })
	return len(l.problems) == before
}

// parts returns the code that goes into the kernel.
func (l *loop) parts() []ast.Node {
	var all []ast.Node
	for _, v := range l.levels {
		for _, s := range v.prelude {
			all = append(all, s)
		}
		if v.isRagged || v.element != nil && !l.passesRange(v) {
			for _, e := range v.header() {
				all = append(all, e)
			}
		}
	}
	return append(all, l.body)
}

// passesRange reports whether the elements come from a value that the host has worked out.
func (l *loop) passesRange(v *level) bool {
	return v.element != nil && !v.isRagged && (!isRepeatable(l.info, v.over, false) || l.copiesRange(v))
}

// copiesRange reports whether the loop ranges over an array that it may change, of which Go takes a copy.
func (l *loop) copiesRange(v *level) bool {
	root := placeOf(l.info, v.over).root
	return is[*types.Array](core(l.info.TypeOf(v.over))) &&
		slices.ContainsFunc(l.accessesIn(l.info, v.body), func(a *access) bool {
			return a.root == root && a.changes() && len(a.indices) > 0 && variableOf(l.info, a.indices[0]) != v.counter
		})
}
