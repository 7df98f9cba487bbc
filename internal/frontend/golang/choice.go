package golang

// Function values that are chosen as a kernel runs. One is a tag that says which of some functions it is. Those may
// capture nothing, since what they captured on one path would not exist on another.

import (
	"go/types"
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
)

func (c *closure) equals(other *closure) bool {
	return c == other || c != nil && other != nil && c.function == other.function &&
		slices.Equal(c.bindings, other.bindings)
}

// choicesOf lists what a function value may be, by its tag. nil is the nil function.
func choicesOf(v *value) []*closure {
	if v.choices != nil {
		return v.choices
	}
	return []*closure{v.closure}
}

// giveFunction is give for a function value.
func (l *lowerer) giveFunction(j *join, v *value) {
	var tag *ir.Value
	for i, c := range choicesOf(v) {
		if !slices.ContainsFunc(j.choices, c.equals) {
			j.choices = append(j.choices, c)
			captures := func(c *closure) bool { return c != nil && len(c.bindings) > 0 }
			if j.taken || len(j.choices) > 1 && slices.ContainsFunc(j.choices, captures) {
				l.refuseUnknownFunction()
			}
		}
		own := l.Int(ir.I32, int64(slices.IndexFunc(j.choices, c.equals)))
		if i > 0 {
			own = l.op(ir.OpSelect, l.imm(ir.OpEq, v.x, int64(i)), own, tag)
		}
		tag = own
	}
	l.Set(j.variable, tag)
}

func (l *lowerer) takeFunction(j *join) *value {
	if len(j.choices) > 1 && l.outlined != nil {
		l.refuseUnknownFunction()
	} else if len(j.choices) > 1 {
		return &value{x: l.Get(j.variable), choices: j.choices}
	}
	return &value{closure: append(j.choices, nil)[0]}
}

func (l *lowerer) isNilFunction(v *value) *ir.Value {
	if v.choices == nil {
		return l.Bool(v.closure == nil)
	}
	return l.imm(ir.OpEq, v.x, int64(slices.Index(v.choices, nil)))
}

// callChosen lowers a call of each function that v may be. They give a result of type t.
func (l *lowerer) callChosen(v *value, t types.Type, call func(*closure) *value) *value {
	l.require(l.op(ir.OpNot, l.isNilFunction(v)), check.Panic, "the function that is called here is nil")
	var arms []arm
	for i, c := range v.choices {
		if c != nil {
			arms = append(arms, arm{l.imm(ir.OpEq, v.x, int64(i)), func() *value { return call(c) }})
		}
	}
	return l.choose(t, arms...)
}
