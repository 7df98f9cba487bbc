package ptx

// Comparisons and choices.

import (
	"strings"

	"github.com/kiln/kiln/internal/ir"
)

var (
	integerRelations = strings.Fields("eq ne lt le gt ge lo ls hi hs")
	floatRelations   = strings.Fields("eq ne lt le gt ge equ neu ltu leu gtu geu num nan")
	// opposites has, for each relation that holds for a NaN, the one that holds when it does not.
	opposites = map[string]string{"equ": "ne", "ltu": "ge", "leu": "gt", "gtu": "le", "geu": "lt", "nan": "num"}
)

func (t *translator) relateIntegers(relation string, s scalar, x, y *ir.Value) *ir.Value {
	switch relation {
	case "eq":
		return t.op(ir.OpEq, x, y)
	case "ne":
		return t.op(ir.OpNe, x, y)
	case "gt", "ge", "hi", "hs":
		x, y = y, x
	}
	switch relation {
	case "lt", "gt":
		return t.op(s.choose(ir.OpLtS, ir.OpLtU), x, y)
	case "le", "ge":
		return t.op(s.choose(ir.OpLeS, ir.OpLeU), x, y)
	case "lo", "hi":
		return t.op(ir.OpLtU, x, y)
	}
	return t.op(ir.OpLeU, x, y)
}

func (t *translator) relateFloats(relation string, x, y *ir.Value) *ir.Value {
	switch relation {
	case "eq":
		return t.op(ir.OpFEq, x, y)
	case "neu":
		return t.op(ir.OpFNe, x, y)
	case "lt":
		return t.op(ir.OpFLt, x, y)
	case "le":
		return t.op(ir.OpFLe, x, y)
	case "gt":
		return t.op(ir.OpFLt, y, x)
	case "ge":
		return t.op(ir.OpFLe, y, x)
	case "ne":
		return t.op(ir.OpOr, t.op(ir.OpFLt, x, y), t.op(ir.OpFLt, y, x))
	case "num":
		return t.op(ir.OpAnd, t.op(ir.OpFEq, x, x), t.op(ir.OpFEq, y, y))
	}
	return t.op(ir.OpNot, t.relateFloats(opposites[relation], x, y))
}

// compare translates setp, which gives predicates, and set, which gives a number.
func (t *translator) compare(givesPredicates bool) {
	to := pred
	if !givesPredicates {
		to = t.number()
	}
	s, join := t.number(), logicOps[t.take("and", "or", "xor")]
	types := []scalar{s, s}
	if join != 0 {
		types = append(types, pred)
	}
	x := t.sources(types...)
	var holds []*ir.Value
	if s.isInteger() {
		holds = append(holds, t.relateIntegers(t.need(integerRelations...), s, x[0], x[1]))
	} else {
		relation, flushes := t.need(floatRelations...), t.has("ftz")
		right := t.unpack(x[1], s, flushes)
		for i, left := range t.unpack(x[0], s, flushes) {
			holds = append(holds, t.relateFloats(relation, left, right[i]))
		}
	}
	if givesPredicates && !s.isPacked {
		holds = append(holds, t.op(ir.OpNot, holds[0]))
	}
	for i := 0; join != 0 && i < len(holds); i++ {
		holds[i] = t.op(join, holds[i], x[2])
	}
	if givesPredicates {
		t.writePair(pred, holds[0], holds[1])
		return
	}
	t.require(to.bits == 32 && (to.isPacked || to.isInteger()) || !s.isPacked, "room for two results")
	t.require(s.isPacked || !to.isPacked, "two comparisons")
	truth := t.Const(wordFor(to.bits), ones(to.bits/int64(len(holds))))
	if to.isFloat() {
		truth = t.toFormat(t.Float(ir.F32, 1), to.lane(), "rn")
	}
	for i := range holds {
		holds[i] = t.pick(holds[i], truth, t.Const(truth.Type, 0))
	}
	t.result(to, t.pack(holds, s, false))
}

// selection translates selp, which chooses by a predicate, and slct, which chooses by a sign.
func (t *translator) selection(byPredicate bool) {
	s, by := t.number(), pred
	if !byPredicate {
		by = t.number()
		t.require(by == s32 || by == f32, ".s32 or .f32 to choose by")
	}
	x := t.sources(s, s, by)
	switch by {
	case s32:
		x[2] = t.op(ir.OpLeS, t.Int(ir.I32, 0), x[2])
	case f32:
		x[2] = t.op(ir.OpFLe, t.Float(ir.F32, 0), t.flush(x[2], f32, t.has("ftz")))
	}
	t.result(s, t.pick(x[2], x[0], x[1]))
}
