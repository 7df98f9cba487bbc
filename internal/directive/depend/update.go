package depend

// Recognising updates that commute. A store is one if it combines what was there with values that do not depend on
// that, by one associative and commutative operator, and nothing else uses what was there.

import (
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/frontend/golang"
	"github.com/kiln/kiln/internal/lists"
)

// Operators has the types of number that each takes.
var Operators = map[string]types.BasicInfo{
	"+": types.IsNumeric, "*": types.IsNumeric,
	"max": types.IsInteger | types.IsFloat, "min": types.IsInteger | types.IsFloat,
	"&": types.IsInteger, "|": types.IsInteger, "^": types.IsInteger, "&&": types.IsBoolean, "||": types.IsBoolean,
}

// matcher tests whether terms are old combined with others by an operator.
type matcher struct {
	terms
	operator  string
	old       *term
	dependent map[*term]bool // on old
	assumed   map[*term]bool
	// unordered has the comparisons that let a NaN replace the old value, which the next number then replaces.
	unordered []*term
}

// update is what a store must be tested for.
type update struct {
	matcher
	value  *term   // with the conditions that depend on old folded in
	others []*term // what it takes from elsewhere
}

func (all terms) updateBy(store *access) *update {
	u := &update{matcher: matcher{terms: all, old: store.old}, value: store.value}
	u.others = store.gate.since(nil)
	u.dependent = dependents(u.old, append(u.others, u.value)...)
	if first := slices.IndexFunc(u.others, func(t *term) bool { return u.dependent[t] }); first >= 0 {
		for _, condition := range slices.Backward(u.others[first:]) {
			u.value = all.choose(condition, u.value, u.old)
		}
		u.others, u.dependent = u.others[:first], dependents(u.old, u.value)
	}
	for t := range u.dependent {
		u.others = append(u.others, lists.Filter(t.args, func(arg *term) bool { return !u.dependent[arg] })...)
	}
	return u
}

func (u *update) has(operator string) bool {
	u.operator, u.assumed, u.unordered = operator, map[*term]bool{}, nil
	return has(u.old.kind, Operators[operator]) && u.combines(u.value)
}

// shortCircuits reports whether a condition holds only while a bool is undecided, as in ok = ok && check(i). Where it
// holds in the serial loop, it then does in the parallel one.
func (u *update) shortCircuits(condition *term) bool {
	if u.old.kind != types.Bool {
		return false
	} else if u.operator == "||" {
		condition = u.not(condition)
	}
	m := matcher{u.terms, u.operator, u.old, dependents(u.old, condition), map[*term]bool{}, nil}
	return m.dependent[condition] && m.combines(condition)
}

// findUpdates sets the operators of accesses, and returns those accesses that matter: it leaves out unused loads.
func (a *Analysis) findUpdates(all []*access) []*access {
	updates := map[*access]*update{}
	for _, store := range all {
		if !store.site.IsStore || store.isAtomic {
			continue
		}
		u, candidates := a.updateBy(store), slices.Sorted(maps.Keys(Operators))
		declared := store.owner.Get("reduction")
		if declared != "" {
			candidates = []string{declared}
		}
		if i := slices.IndexFunc(candidates, u.has); i >= 0 && (declared != "" || u.unordered == nil) {
			store.operator, updates[store] = candidates[i], u
		}
	}
	used := map[*term]bool{}
	reachable(used, a.exits...)
	for _, condition := range a.panics {
		isShortCircuit := func(own *access) bool {
			return own.owner != "" && updates[own] != nil && updates[own].shortCircuits(condition)
		}
		if !slices.ContainsFunc(all, isShortCircuit) {
			reachable(used, condition)
		}
	}
	for size := -1; size != len(used); {
		size = len(used)
		for _, store := range all {
			if store.site.IsStore && used[store.old] {
				store.operator, updates[store] = "", nil
			}
			if u := updates[store]; u != nil {
				reachable(used, append(u.others, store.address)...)
			} else if store.site.IsStore {
				reachable(used, append(store.gate.since(nil), store.value, store.address)...)
			}
		}
	}
	for store, u := range updates {
		if u == nil {
			continue
		}
		a.updated[store.old] = store.operator
		for _, comparison := range u.unordered {
			for _, site := range a.comparisons[comparison] {
				a.base.Changes[site], a.RefusesNaN = golang.RefuseNaN, true
			}
		}
	}
	return slices.DeleteFunc(all, func(load *access) bool {
		if !load.site.IsStore {
			load.operator = a.updated[load.value]
		}
		return !load.site.IsStore && !used[load.value] && load.operator == ""
	})
}

func (m *matcher) combines(t *term) bool {
	isLogical := m.old.kind == types.Bool
	switch {
	case t == m.old, m.assumed[t]:
		return true
	case !m.dependent[t]:
		return isLogical && t.isConstant(map[string]int64{"||": 1}[m.operator])
	}
	m.assumed[t] = true // for a loop's back edge
	switch t.op {
	case phi:
		m.assumed[t] = m.combines(t.args[0]) && (len(t.args) == 1 || m.combines(t.args[1]))
	case choice:
		m.assumed[t] = m.chooses(t.args[0], t.args[1], t.args[2])
	case convert:
		m.assumed[t] = m.survives(t.kind) && m.combines(t.args[0])
	case least, greatest:
		m.assumed[t] = m.operator == map[op]string{least: "min", greatest: "max"}[t.op] &&
			lists.All(t.args, func(arg *term) bool {
				return m.dependent[arg] && m.combines(arg) || !m.dependent[arg] && m.fits(arg)
			})
	case binary:
		m.assumed[t] = m.joins(t, t.args[0], t.args[1])
	default:
		m.assumed[t] = false
	}
	return m.assumed[t]
}

func (m *matcher) joins(t, x, y *term) bool {
	inverse := map[string]token.Token{"+": token.SUB, "&": token.AND_NOT}[m.operator]
	if m.operator == "*" && !has(t.kind, types.IsInteger) {
		inverse = token.QUO
	}
	if t.tok.String() == m.operator && !m.dependent[x] {
		x, y = y, x
	}
	return (t.tok.String() == m.operator || t.tok == inverse) && !m.dependent[y] && m.combines(x)
}

func (m *matcher) isExtreme() bool { return strings.HasPrefix(m.operator, "m") }

// survives reports whether the operator gives the same when the running value passes through another type.
func (m *matcher) survives(kind types.BasicKind) bool {
	if m.isExtreme() {
		return preserves(kind, m.old.kind) || kind == types.Float64
	}
	return has(kind, types.IsInteger) == has(m.old.kind, types.IsInteger) && sizeOf(kind) >= sizeOf(m.old.kind)
}

// fits reports whether a candidate for the minimum or maximum keeps its order when it is converted to the old type.
func (m *matcher) fits(t *term) bool {
	low, high := rangeOf(m.old.kind)
	return !has(t.kind, types.IsInteger) || preserves(m.old.kind, stripped(t).kind) ||
		t.op == literal && t.name == "" && low <= t.n && t.n <= high
}

// preserves reports whether a conversion keeps every value.
func preserves(to, from types.BasicKind) bool {
	switch {
	case has(from, types.IsInteger) && has(to, types.IsInteger):
		if has(to, types.IsUnsigned) == has(from, types.IsUnsigned) {
			return sizeOf(to) >= sizeOf(from)
		}
		return has(from, types.IsUnsigned) && sizeOf(to) > sizeOf(from)
	case has(from, types.IsInteger):
		return has(to, types.IsFloat) && sizeOf(to) > sizeOf(from)
	}
	return to == from || to == types.Float64 && from == types.Float32
}

// stripped takes off the conversions that keep the order of values.
func stripped(t *term) *term {
	if t.op != convert {
		return t
	}
	inner := stripped(t.args[0])
	if preserves(t.kind, inner.kind) || has(t.kind, types.IsFloat) && has(inner.kind, types.IsFloat) {
		return inner
	}
	return t
}

// chooses is combines for "x if condition, else y".
func (m *matcher) chooses(condition, x, y *term) bool {
	switch {
	case m.old.kind == types.Bool && m.dependent[condition] && m.combines(condition):
		// Once true, an || stays true, and nothing else matters. So for && with false.
		return m.operator == "||" && m.combines(x) || m.operator == "&&" && m.combines(y)
	case !m.dependent[condition], m.old.kind == types.Bool:
		return m.combines(x) && m.combines(y)
	case condition.op == choice && condition.args[2].isConstant(0): // a && b
		inner := m.choose(condition.args[1], x, y)
		m.dependent[inner] = true
		return m.chooses(condition.args[0], inner, y)
	case !m.isExtreme() || !condition.isComparison():
		return false
	}
	best, candidate := condition.args[0], condition.args[1]
	if !m.dependent[best] {
		best, candidate = candidate, best
	}
	if isTakenIfTrue := (best == condition.args[0]) == (m.operator == "max"); !isTakenIfTrue {
		x, y = y, x
		if has(best.kind, types.IsFloat) {
			m.unordered = append(m.unordered, condition)
		}
	}
	return !m.dependent[candidate] && m.combines(best) && m.fits(candidate) &&
		stripped(y) == stripped(best) && m.isEither(x, best, candidate)
}

// isEither reports whether t is one of two values.
func (m *matcher) isEither(t, best, candidate *term) bool {
	if stripped(t) == stripped(best) || alike(stripped(t), stripped(candidate), map[[2]*term]bool{}) {
		return true
	}
	return t.op == choice && !m.dependent[t.args[0]] &&
		m.isEither(t.args[1], best, candidate) && m.isEither(t.args[2], best, candidate)
}
