// Package ir is the one intermediate form between every language and every device: functions of basic blocks
// in SSA form, over one table of operations.
package ir

import "github.com/kiln/kiln/internal/source"

// Stage says how far down the pipeline a function is, and so which operations it may hold.
type Stage uint8

// The stages, in order.
const (
	StageFront   Stage = iota // from a front end: calls, pointers and images
	StageCore                 // one work-item, in one function; each access names its object; checks are in place
	StageGroup                // still scalar, inside the loops that take gangs of lanes through a range
	StageMachine              // registers' worth of lanes, masks and addresses
	StageThread               // one GPU thread, made from StageCore: checks, printing and polls are plain accesses
)

// Func is a function.
type Func struct {
	Name    string
	Stage   Stage
	Params  []Type
	Results []Type
	Blocks  []*Block // the first is the entry and has no predecessor; none when the function is only declared
	Vars    []Var
	// Library marks a built-in. Where it is inlined, its values take the position of the call.
	Library bool
	Pos     source.Pos

	numValues, numBlocks int32
	consts               map[constKey]*Value
	spare                []Value
}

// Var is a variable that OpVarSet and OpVarGet use, until PromoteVars turns it into SSA values.
type Var struct {
	Name  string
	Type  Type
	Lanes uint8
}

type constKey struct {
	bits uint64
	form uint64
}

// NumValues is above every value's ID.
func (f *Func) NumValues() int { return int(f.numValues) }

// NumBlocks is above every block's ID.
func (f *Func) NumBlocks() int { return int(f.numBlocks) }

// Entry is the block where f starts.
func (f *Func) Entry() *Block { return f.Blocks[0] }

// NewBlock adds an open block.
func (f *Func) NewBlock() *Block {
	b := &Block{ID: f.numBlocks, Func: f}
	f.numBlocks++
	f.Blocks = append(f.Blocks, b)
	return b
}

// NewValue makes a value that is in no block yet.
func (f *Func) NewValue(op Op, t Type, args ...*Value) *Value {
	if len(f.spare) == 0 {
		f.spare = make([]Value, min(8+f.numValues/2, 128))
	}
	v := &f.spare[0]
	f.spare = f.spare[1:]
	v.ID, v.Op, v.Type = f.numValues, op, t
	f.numValues++
	v.SetArgs(args...)
	return v
}

// CopyValue makes a value like v, with the same arguments, that is in no block yet. v may be of another function.
func (f *Func) CopyValue(v *Value) *Value {
	c := f.NewValue(v.Op, v.Type)
	id := c.ID
	*c = *v
	c.ID, c.Block = id, nil
	c.SetArgs(v.Args...)
	return c
}

// NewVar adds a scalar variable and returns its number.
func (f *Func) NewVar(name string, t Type) int {
	f.Vars = append(f.Vars, Var{Name: name, Type: t})
	return len(f.Vars) - 1
}

// Const returns the scalar constant with these bits. Equal constants of a function are one value.
func (f *Func) Const(t Type, bits uint64) *Value { return f.Floating(OpConst, t, 0, bits) }

// Int returns the integer constant n, wrapped to t.
func (f *Func) Int(t Type, n int64) *Value { return f.Const(t, uint64(n)) }

// Float returns the constant x, rounded to t.
func (f *Func) Float(t Type, x float64) *Value { return f.Const(t, FloatBits(t, x)) }

// Bool returns true or false.
func (f *Func) Bool(b bool) *Value { return f.Const(Bool, boolBits(b)) }

// Floating returns the OpConst or OpUndef of this form. Such values belong to no block.
func (f *Func) Floating(op Op, t Type, lanes uint8, bits uint64) *Value {
	key := constKey{bits & t.Ones(), uint64(op) | uint64(t)<<8 | uint64(lanes)<<16}
	v := f.consts[key]
	if v == nil {
		if f.consts == nil {
			f.consts = map[constKey]*Value{}
		}
		v = f.NewValue(op, t)
		v.Lanes, v.Imm = lanes, key.bits
		f.consts[key] = v
	}
	return v
}

// IsFloating reports whether v is of the kind that belongs to no block.
func (v *Value) IsFloating() bool { return v.Op == OpConst || v.Op == OpUndef }
