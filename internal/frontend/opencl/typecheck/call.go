package typecheck

// Calls, and the choice among overloads, which follows Clang.

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source/words"
)

// CallChecker finds the function that a call means, and converts the arguments.
type CallChecker struct {
	*diag.Reporter
	scopes  *Scopes
	exprs   *ExprChecker
	library *Library
	sites   []ast.CallSite // in the function being defined
}

// Unevaluated gives the type of the operand of sizeof or typeof, whose calls do not count as recursion.
func (cc *CallChecker) Unevaluated(operand func() *ast.Expr) *types.Type {
	sites := len(cc.sites)
	t := operand().Type
	cc.sites = cc.sites[:sites]
	return t
}

// Call checks name(args), for a name that Scopes.MayBeCalled.
func (cc *CallChecker) Call(name Name, args []*ast.Expr) *ast.Expr {
	var candidates []*ast.Callee
	if sym := cc.scopes.lookup(name.Text); sym != nil {
		for _, fn := range sym.Overloads {
			candidates = append(candidates, &ast.Callee{Result: fn.Type.Elem, Params: fn.Type.ParamTypes(), Function: fn})
		}
		if len(candidates) > 1 || sym.Overloads[0].Overloadable {
			candidates = append(candidates, cc.library.candidates(name.Text, args)...)
		}
	} else if e := cc.intrinsic(name, args); e != nil {
		cc.tolerateBuiltin(name, nil)
		return e
	} else if candidates = cc.library.candidates(name.Text, args); len(candidates) == 0 {
		cc.unknownFunction(name)
	}
	callee := cc.resolve(name, candidates, args)
	if callee.Library != nil {
		cc.checkOrder(name, args)
		cc.tolerateBuiltin(name, callee.Library)
	}
	return cc.callTo(callee, name, args)
}

func (cc *CallChecker) checkCount(name Name, args []*ast.Expr, count int) {
	if len(args) != count {
		cc.Failf(name.Pos, "%s takes %s, but is given %d", name.Text, words.Counted(count, "argument"), len(args))
	}
}

func (cc *CallChecker) unknownFunction(name Name) {
	hint := cc.scopes.similarName(name.Text, ast.SymFunction, "get_global_id", "get_local_id", "get_group_id",
		"get_global_size", "get_local_size", "barrier")
	if stem, ok := strings.CutSuffix(name.Text, "f"); ok && len(cc.library.Overloads(stem)) > 0 {
		hint = "; in OpenCL C, " + stem + "() takes floats too"
	}
	if reason := cc.exprs.whyAbsent(name.Text); reason != "" {
		hint = reason
	} else if hint == "" {
		hint = "; define or declare it before this call"
	}
	cc.scopes.add(&ast.Symbol{Kind: ast.SymBroken, Name: name.Text})
	cc.Failf(name.Pos, "there is no function %q%s", name.Text, hint)
}

func (cc *CallChecker) callTo(c *ast.Callee, name Name, args []*ast.Expr) *ast.Expr {
	cc.checkCount(name, args, len(c.Params))
	for i, arg := range args {
		if arg.Type.Plain() != c.Params[i].Plain() || arg.Type.Kind == types.KindImage {
			args[i] = cc.exprs.assignable(arg, c.Params[i], "argument "+strconv.Itoa(i+1)+" of "+name.Text)
		}
	}
	if c.Result.Kind == types.KindRecord && !c.Result.IsComplete() {
		cc.Failf(name.Pos, "%s returns %s, whose size is not known", name.Text, c.Result)
	}
	if c.Function != nil {
		cc.sites = append(cc.sites, ast.CallSite{Callee: c.Function, Pos: name.Pos})
	}
	return cc.exprs.node(ast.Expr{Op: ast.Call, Type: c.Result, Pos: name.Pos, Callee: c, List: args})
}

// rank says how well an argument suits a parameter. Less is better.
type rank uint8

const (
	rankExact rank = iota
	rankQualified
	rankPromotion
	rankConversion
	rankWidening // of a scalar to a vector
	rankDubious  // a conversion between pointers that earns a warning
	rankNone
)

func (cc *CallChecker) rankOf(arg *ast.Expr, to *types.Type) rank {
	switch from := arg.Type; {
	case from.IsPointer() && to.IsPointer() && !cc.exprs.isNull(arg):
		return pointerRank(from.Elem, to.Elem)
	case types.Same(from, to):
		return rankExact
	case from.IsNumber() && to.IsNumber():
		if types.Promoted(from) == to.Plain() || from.Kind == types.KindFloat && to.Kind == types.KindDouble {
			return rankPromotion
		}
		return rankConversion
	case from.IsNumber() && to.IsVector():
		return rankWidening
	case (to.IsPointer() || to.Kind == types.KindEvent) && cc.exprs.isNull(arg),
		to.Kind == types.KindSampler && from.IsInteger():
		return rankConversion
	}
	return rankNone
}

func pointerRank(from, to *types.Type) rank {
	const access = types.Const | types.Volatile
	switch {
	case !types.SpaceFits(from, to), from.Space() == ir.Constant && !to.Has(types.Const|types.Constant):
		return rankNone
	case differAsAtomics(from, to):
		return rankNone
	case (from.Kind == types.KindVoid) != (to.Kind == types.KindVoid):
		return rankWidening
	case !types.Same(from, to):
		return rankDubious
	case from.Quals&access&^to.Quals != 0:
		return rankConversion
	case to.Has(types.Generic) && !from.Has(types.Generic):
		return rankPromotion
	case from.Quals&access != to.Quals&access:
		return rankQualified
	}
	return rankExact
}

// resolve picks the candidate that suits every argument at least as well as each other one does.
func (cc *CallChecker) resolve(name Name, candidates []*ast.Callee, args []*ast.Expr) *ast.Callee {
	if len(candidates) == 1 {
		return candidates[0]
	}
	type viable struct {
		*ast.Callee
		ranks []rank
	}
	var best []viable // those that no other beats
	ranks := make([]rank, len(args))
	for _, c := range candidates {
		if !cc.rankAll(ranks, args, c) || slices.ContainsFunc(best, func(b viable) bool {
			return beats(b.ranks, ranks) || slices.Equal(b.ranks, ranks) && shadows(b.Callee, c)
		}) {
			continue
		}
		best = slices.DeleteFunc(best, func(b viable) bool { return beats(ranks, b.ranks) })
		best = append(best, viable{c, slices.Clone(ranks)})
	}
	if len(best) == 1 {
		return best[0].Callee
	}
	if len(best) == 0 {
		cc.failWithForms(name, candidates, args, "no form of %s takes (%s)")
	}
	candidates = nil
	for _, b := range best {
		candidates = append(candidates, b.Callee)
	}
	cc.failWithForms(name, candidates, args, "%s(%s) could mean several forms; cast the arguments to the types of one")
	return nil
}

// shadows reports whether c, which comes first, stands for a later form that suits a call just as well.
func shadows(c, later *ast.Callee) bool {
	return c.Function != nil && later.Function == nil || slices.EqualFunc(c.Params, later.Params, types.Same)
}

func (cc *CallChecker) rankAll(ranks []rank, args []*ast.Expr, c *ast.Callee) bool {
	if len(c.Params) != len(args) {
		return false
	}
	for i, arg := range args {
		if ranks[i] = cc.rankOf(arg, c.Params[i]); ranks[i] == rankNone {
			return false
		}
	}
	return true
}

// beats reports whether a is better than b for some argument and worse for none. A dubious form loses to any other.
func beats(a, b []rank) bool {
	var better, worse, dubiousA, dubiousB bool
	for i, x := range a {
		y := b[i]
		better, worse = better || x < y, worse || x > y
		dubiousA, dubiousB = dubiousA || x == rankDubious, dubiousB || y == rankDubious
	}
	return dubiousB && !dubiousA || dubiousA == dubiousB && better && !worse
}

// failWithForms reports a call, with the forms that come nearest to it.
func (cc *CallChecker) failWithForms(name Name, forms []*ast.Callee, args []*ast.Expr, format string) {
	given := make([]*types.Type, len(args))
	for i, arg := range args {
		given[i] = arg.Type
	}
	distance := func(c *ast.Callee) (sum int) {
		for i, arg := range args[:min(len(args), len(c.Params))] {
			sum += int(cc.rankOf(arg, c.Params[i]))
		}
		return sum + int(rankNone)*max(len(args)-len(c.Params), len(c.Params)-len(args))
	}
	forms = slices.Clone(forms)
	slices.SortStableFunc(forms, func(a, b *ast.Callee) int { return distance(a) - distance(b) })
	var notes []string
	for _, c := range forms[:min(len(forms), 4)] {
		notes = append(notes, "there is "+name.Text+"("+describeAll(c.Params)+")")
	}
	if hint := atomicHint(forms[0], given); hint != "" {
		format, notes = "no form of %s takes (%s)", []string{hint}
	}
	cc.Errorf(name.Pos, format, name.Text, describeAll(given))
	cc.Annotate(notes...)
	cc.Abandon()
}

func describeAll(list []*types.Type) string {
	texts := make([]string, len(list))
	for i, t := range list {
		texts[i] = types.Describe(t)
	}
	return strings.Join(texts, ", ")
}
