package directive

// Refusing a loop that is sure to use an element which the next iteration writes, as in a[i] = a[i-1]. Dependences that
// are less plain than that are left to package depend.

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"

	"github.com/kiln/kiln/internal/lists"
)

// linear is an index that is a sum of variables, each times a factor. The constant term is under nil.
type linear map[*types.Var]int64

// add adds e times a factor, and reports whether e has that form, in counters and variables that do not change.
func (sum linear) add(l *loop, e ast.Expr, factor int64) bool {
	if n, ok := l.integer(e); ok {
		sum[nil] += n * factor
		return true
	}
	if v := variableOf(l.info, e); v != nil {
		sum[v] += factor
		return l.levelOf(v) != nil || !l.isInner(v) && !l.isAssigned(l.whole, v)
	}
	switch e, _ := ast.Unparen(e).(*ast.BinaryExpr); {
	case e == nil:
	case e.Op == token.ADD:
		return sum.add(l, e.X, factor) && sum.add(l, e.Y, factor)
	case e.Op == token.SUB:
		return sum.add(l, e.X, factor) && sum.add(l, e.Y, -factor)
	case e.Op == token.MUL:
		if n, ok := l.integer(e.X); ok {
			return sum.add(l, e.Y, n*factor)
		} else if n, ok := l.integer(e.Y); ok {
			return sum.add(l, e.X, n*factor)
		}
	}
	return false
}

func (l *loop) integer(e ast.Expr) (n int64, ok bool) {
	if value := l.info.Types[e].Value; value != nil {
		return constant.Int64Val(constant.ToInt(value))
	}
	return 0, false
}

// levelOf returns the level that a variable counts, if its values do not depend on the other levels'.
func (l *loop) levelOf(counter *types.Var) *level {
	return lists.Find(l.levels, func(v *level) bool { return v.counter == counter && !v.isRagged })
}

// checkNeighbours looks at the accesses to one variable that all iterations share.
func (l *loop) checkNeighbours(all []*access) {
	for _, written := range all {
		if !written.changes() || written.isAtomic || len(written.indices) == 0 || !l.isCertain(written) ||
			isFlag(written, written.within(all)) || reductionFor(written.within(all)) != "" {
			continue
		}
		for _, other := range all {
			if other.path == written.path && len(other.indices) == len(written.indices) && l.isCertain(other) &&
				l.areNeighbours(written, other) {
				l.report(other.expr.Pos(),
					"write the results to a second slice, and swap the two after the loop; or run the loop in order with seq",
					"%s is carried from one iteration to the next: another iteration writes it as %s", l.text(other.expr),
					l.text(written.expr))
				return
			}
		}
	}
}

// areNeighbours reports whether one step of some counter takes one access to where the other is.
func (l *loop) areNeighbours(a, b *access) bool {
	var sums []linear
	var gaps []int64
	for i := range a.indices {
		own, other := linear{}, linear{}
		if !own.add(l, a.indices[i], 1) || !other.add(l, b.indices[i], 1) {
			return false
		}
		sums, gaps = append(sums, own), append(gaps, own[nil]-other[nil])
		own[nil], other[nil] = 0, 0
		if !maps.Equal(own, other) {
			return false
		}
	}
	for _, v := range l.levels {
		step, isKnown := int64(1), v.counter != nil
		if v.step != nil {
			step, isKnown = l.integer(v.step)
		}
		moves, forwards, backwards := false, isKnown, isKnown
		for i, sum := range sums {
			distance := sum[v.counter] * step
			moves = moves || distance != 0
			forwards, backwards = forwards && gaps[i] == distance, backwards && gaps[i] == -distance
		}
		if moves && (forwards || backwards) {
			return true
		}
	}
	return false
}
