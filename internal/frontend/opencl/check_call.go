package opencl

// Calls, and the choice among overloads, which follows Clang.

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// call parses the arguments of the function called name.
func (p *parser) call(name *token) *expr {
	sym := p.scopes.lookup(name.Text)
	if sym == nil && strings.HasPrefix(name.Text, "__builtin_") {
		return p.clangBuiltin(name)
	}
	args := p.arguments()
	if sym == nil {
		return p.builtinCall(name, args)
	}
	var candidates []*callee
	for _, fn := range sym.overloads {
		candidates = append(candidates, &callee{result: fn.typ.elem, params: fn.typ.paramTypes(), function: fn})
	}
	if len(candidates) == 1 && !sym.overloads[0].overloadable {
		return p.callTo(candidates[0], name, args)
	}
	candidates = append(candidates, p.library.candidates(name.Text, args)...)
	return p.callTo(p.resolve(name, candidates, args), name, args)
}

func (p *parser) builtinCall(name *token, args []*expr) *expr {
	if e := p.intrinsicCall(name, args); e != nil {
		return e
	}
	candidates := p.library.candidates(name.Text, args)
	if len(candidates) == 0 {
		p.unknownFunction(name)
	}
	return p.callTo(p.resolve(name, candidates, args), name, args)
}

func (p *parser) unknownFunction(name *token) {
	hint := p.similarName(name.Text, symbolFunction, "get_global_id", "get_local_id", "get_group_id", "get_global_size", "get_local_size", "barrier")
	if stem, ok := strings.CutSuffix(name.Text, "f"); ok && len(p.library.overloads(stem)) > 0 {
		hint = "; in OpenCL C, " + stem + "() takes floats too"
	}
	if hint == "" {
		hint = "; define or declare it before this call"
	}
	p.scopes.add(&symbol{kind: symbolBroken, name: name.Text})
	p.failf(name.Pos, "there is no function %q%s", name.Text, hint)
}

func (p *parser) callTo(c *callee, name *token, args []*expr) *expr {
	if len(args) != len(c.params) {
		p.failf(name.Pos, "%s takes %s, but is given %d", name.Text, countOf(len(c.params), "argument"), len(args))
	}
	for i, arg := range args {
		if arg.typ.plain() != c.params[i].plain() || arg.typ.kind == kindImage {
			args[i] = p.assignable(arg, c.params[i], "argument "+strconv.Itoa(i+1)+" of "+name.Text)
		}
	}
	if c.result.kind == kindRecord && !c.result.isComplete() {
		p.failf(name.Pos, "%s returns %s, whose size is not known", name.Text, c.result)
	}
	if c.function != nil && p.body != nil {
		p.body.function.calls = append(p.body.function.calls, callSite{c.function, name.Pos})
	}
	return p.node(expr{op: exprCall, typ: c.result, pos: name.Pos, callee: c, list: args})
}

func countOf(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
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

func (p *parser) rankOf(arg *expr, to *ctype) rank {
	switch from := arg.typ; {
	case from.isPointer() && to.isPointer() && !p.isNull(arg):
		return pointerRank(from.elem, to.elem)
	case sameType(from, to):
		return rankExact
	case from.isNumber() && to.isNumber():
		if promoted(from) == to.plain() || from.kind == kindFloat && to.kind == kindDouble {
			return rankPromotion
		}
		return rankConversion
	case from.isNumber() && to.isVector():
		return rankWidening
	case (to.isPointer() || to.kind == kindEvent) && p.isNull(arg), to.kind == kindSampler && from.isInteger():
		return rankConversion
	}
	return rankNone
}

func pointerRank(from, to *ctype) rank {
	const access = qualConst | qualVolatile
	switch {
	case !sameSpace(from, to), from.space() == ir.Constant && !to.has(qualConst|qualConstant):
		return rankNone
	case (from.kind == kindVoid) != (to.kind == kindVoid):
		return rankWidening
	case !sameType(from, to):
		return rankDubious
	case from.quals&access&^to.quals != 0:
		return rankConversion
	case from.quals&access != to.quals&access:
		return rankQualified
	}
	return rankExact
}

// resolve picks the candidate that suits every argument at least as well as each other one does.
func (p *parser) resolve(name *token, candidates []*callee, args []*expr) *callee {
	if len(candidates) == 1 {
		return candidates[0]
	}
	type viable struct {
		*callee
		ranks []rank
	}
	var best []viable // those that no other beats
	ranks := make([]rank, len(args))
	for _, c := range candidates {
		if !p.rankAll(ranks, args, c) || slices.ContainsFunc(best, func(b viable) bool {
			return beats(b.ranks, ranks) || slices.Equal(b.ranks, ranks) && b.shadows(c)
		}) {
			continue
		}
		best = slices.DeleteFunc(best, func(b viable) bool { return beats(ranks, b.ranks) })
		best = append(best, viable{c, slices.Clone(ranks)})
	}
	if len(best) == 1 {
		return best[0].callee
	}
	if len(best) == 0 {
		p.failWithForms(name, candidates, args, "no form of %s takes (%s)")
	}
	candidates = nil
	for _, b := range best {
		candidates = append(candidates, b.callee)
	}
	p.failWithForms(name, candidates, args, "%s(%s) could mean several forms; cast the arguments to the types of one")
	return nil
}

// shadows reports whether c, which comes first, stands for a later form that suits a call just as well.
func (c *callee) shadows(later *callee) bool {
	return c.function != nil && later.function == nil || slices.EqualFunc(c.params, later.params, sameType)
}

func (p *parser) rankAll(ranks []rank, args []*expr, c *callee) bool {
	if len(c.params) != len(args) {
		return false
	}
	for i, arg := range args {
		if ranks[i] = p.rankOf(arg, c.params[i]); ranks[i] == rankNone {
			return false
		}
	}
	return true
}

func beats(a, b []rank) bool {
	if dubious := slices.Contains(a, rankDubious); dubious != slices.Contains(b, rankDubious) {
		return !dubious
	}
	for i := range a {
		if a[i] > b[i] {
			return false
		}
	}
	return !slices.Equal(a, b)
}

// failWithForms reports a call, with the forms that come nearest to it.
func (p *parser) failWithForms(name *token, forms []*callee, args []*expr, format string) {
	types := make([]*ctype, len(args))
	for i, arg := range args {
		types[i] = arg.typ
	}
	distance := func(c *callee) (sum int) {
		for i, arg := range args[:min(len(args), len(c.params))] {
			sum += int(p.rankOf(arg, c.params[i]))
		}
		return sum + int(rankNone)*max(len(args)-len(c.params), len(c.params)-len(args))
	}
	forms = slices.Clone(forms)
	slices.SortStableFunc(forms, func(a, b *callee) int { return distance(a) - distance(b) })
	var notes []string
	for _, c := range forms[:min(len(forms), 4)] {
		notes = append(notes, "there is "+name.Text+"("+describeAll(c.params)+")")
	}
	if strings.HasPrefix(name.Text, "atom") && len(types) > 0 && types[0].isPointer() && types[0].elem.isFloat() {
		format, notes = "no form of %s takes (%s)", []string{"atomic arithmetic is for integers: retry atomic_cmpxchg on the number's bits, or add up in fixed point"}
	}
	p.errorf(name.Pos, format, name.Text, describeAll(types))
	annotate(p.diagnostics, notes...)
	p.abandon()
}

// annotate gives notes to the latest diagnostic.
func annotate(diagnostics *source.Diagnostics, notes ...string) {
	(*diagnostics)[len(*diagnostics)-1].Notes = notes
}

func describeAll(types []*ctype) string {
	words := make([]string, len(types))
	for i, t := range types {
		words[i] = describe(t)
	}
	return strings.Join(words, ", ")
}
