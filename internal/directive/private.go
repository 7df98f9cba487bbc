package directive

// The serial program has one copy of a variable that is listed as private. Where that shows, the loop runs in order.

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/kiln/kiln/internal/lists"
)

// keepOneCopy gives a loop that is said to be independent its copies all the same.
func (l *loop) keepOneCopy(it *item, remedy, reason string) {
	if !l.isSerial() && l.isIndependent() {
		l.needsCopies = true
	} else if l.inOrder == "" {
		l.runInOrder(it.pos, remedy+"; or add independent, if each iteration's own copy is what is meant", reason)
	}
}

// checkLastValue trusts the clause for a slice's other users, and for the closures that the loop itself calls.
func (l *loop) checkLastValue(v *types.Var, it *item) {
	if l.isReadAfter(v) || !holdsPointers(v.Type()) && !l.isInClosure(v) && l.isLiveAfter(v) {
		l.keepOneCopy(it, "use another variable after the loop", "what it leaves in "+v.Name()+" may be read after it")
	}
}

func (l *loop) isInClosure(v *types.Var) bool {
	return slices.ContainsFunc(l.closures, func(c closure) bool { return uses(l.info, c.value, v) })
}

func (c *capture) isScratch() bool { return c.role == scratch || c.role == firstScratch }

// cloning spells what gives the serial loop its own elements of each private slice, where it stands in for a launch.
func (l *loop) cloning(copied []*types.Var) (text string) {
	for _, c := range l.captures {
		if !c.isScratch() || l.inOrder != "" || l.needsCopies {
			continue
		}
		name := c.variable.Name()
		if !slices.Contains(copied, c.variable) {
			text += name + " := " + name + "; "
		}
		text += fmt.Sprintf("if _kilnTurn.IsChosen { %s = _kiln.Clone(%[1]s, %s) }; ", name, truth[c.isResliced])
	}
	return text
}

func (l *loop) checkPrivate(c *capture, it *item) {
	all := l.accessesOf(c.variable)
	first := slices.IndexFunc(all, l.mayWriteThrough)
	if first < 0 {
		return
	}
	l.checkLastValue(c.variable, it)
	if c.isScratch() && (isGlobal(c.variable) || l.isInClosure(c.variable)) { // which a clone could not stand in for
		l.needsCopies = true
	}
	end := all[first].expr.Pos()
	if s, ok := all[first].statement().(*ast.AssignStmt); ok && all[first].changes() {
		end = s.End() // its right side comes first
	}
	if slices.ContainsFunc(all, func(a *access) bool {
		isEarly := a.isNumber() && !a.isWhole && a.expr.Pos() <= end &&
			(a.kind == reads || a == all[first] && a.kind == readsThen)
		// The copy of a firstprivate matters just where an iteration leaves something that the next does not overwrite.
		isLeft := (c.role == firstPrivate || c.role == firstScratch) && l.mayWriteThrough(a) && !l.isAlwaysWritten(a)
		return isEarly || isLeft || l.mayMiss(a, all)
	}) {
		l.keepOneCopy(it, "set all that is used of it at the top of the body",
			"an iteration may read what an earlier one has left in "+it.text)
	}
}

// mayMiss reports whether a read may find a number that the variable's only store has not set in this iteration.
func (l *loop) mayMiss(read *access, all []*access) bool {
	stores := lists.Filter(all, l.mayWriteThrough)
	store := stores[0]
	if len(stores) > 1 || store.kind != writes || store.isWhole || read.kind != reads || !read.isNumber() {
		return false
	}
	hasIndex := func(test func(*types.Var) bool) bool {
		return slices.ContainsFunc(store.indices, func(e ast.Expr) bool { return mentions(l.info, e, test) })
	}
	isScattered := hasIndex(func(v *types.Var) bool {
		return slices.ContainsFunc(l.levels, func(level *level) bool { return v == level.counter || v == level.element })
	})
	isSkipped := !hasIndex(func(v *types.Var) bool { return l.isInner(v) }) &&
		slices.ContainsFunc(store.stack, func(n ast.Node) bool {
			return is[*ast.IfStmt](n) && !holds(n, read.expr.Pos())
		})
	return isSkipped || isScattered && !sameExpr(store.expr, read.expr)
}

// isAlwaysWritten reports whether every iteration assigns the same places.
func (l *loop) isAlwaysWritten(a *access) bool {
	return a.kind == writes && l.isCertain(a) &&
		lists.All(a.indices, func(e ast.Expr) bool { return l.startsAlike(e, a.stack) })
}
