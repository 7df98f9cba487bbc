package build

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// Demotion moves values into variables, so that edges can be changed without regard to SSA form.
// ir.PromoteVars is the way back.
type Demotion struct {
	f         *ir.Func
	variables map[*ir.Value]int
}

// NewDemotion returns a demotion of no value yet.
func NewDemotion(f *ir.Func) *Demotion { return &Demotion{f, map[*ir.Value]int{}} }

// Var is the variable that holds v once Apply has run.
func (d *Demotion) Var(v *ir.Value) int {
	variable, ok := d.variables[v]
	if !ok {
		variable = d.f.NewVar("", v.Type)
		d.variables[v] = variable
	}
	return variable
}

// Apply sets each variable where its value is defined, and reads it for the uses that reroute picks.
// A phi's use is at the end of the predecessor.
func (d *Demotion) Apply(reroute func(v *ir.Value, usedIn *ir.Block) bool) {
	for _, b := range d.f.Blocks {
		builder := ir.NewBuilder(b)
		read := func(v *ir.Value) *ir.Value {
			if variable, ok := d.variables[v]; ok && reroute(v, b) {
				return builder.Get(variable)
			}
			return v
		}
		write := func(v *ir.Value) {
			if variable, ok := d.variables[v]; ok {
				builder.Set(variable, v)
			}
		}
		values, phis := b.Values, b.Phis()
		b.Values = slices.Clone(phis)
		for _, phi := range phis {
			write(phi)
		}
		for _, v := range values[len(phis):] {
			for i, arg := range v.Args {
				v.Args[i] = read(arg)
			}
			write(b.Append(v))
		}
		if b.Cond != nil {
			b.Cond = read(b.Cond)
		}
		for _, next := range b.Succs {
			for _, phi := range next.Phis() {
				i := next.PredIndex(b)
				phi.Args[i] = read(phi.Args[i])
			}
		}
	}
}

// DefinedElsewhere picks, for Demotion.Apply, the uses outside a value's own block.
func DefinedElsewhere(v *ir.Value, usedIn *ir.Block) bool { return v.Block != usedIn }

// DemoteAll leaves f with no phi and no value that is used outside its block.
func DemoteAll(f *ir.Func) {
	for _, b := range f.Blocks {
		for _, phi := range b.Phis() {
			variable := f.NewVar("", phi.Type)
			for i, pred := range b.Preds {
				ir.NewBuilder(pred).Set(variable, phi.Args[i])
			}
			phi.Op, phi.Imm, phi.Args = ir.OpVarGet, uint64(variable), nil
		}
	}
	d := NewDemotion(f)
	f.EachUse(func(v *ir.Value, usedIn *ir.Block) {
		if v.Block != usedIn {
			d.Var(v)
		}
	})

	d.Apply(DefinedElsewhere)
}

// CloseLoops gives f loop-closed SSA form: it makes each value that is used outside its loop leave through a phi at the
// loop's exit. Every loop must have a preheader. Simplify takes the phis away again.
func CloseLoops(f *ir.Func, loops *ir.Loops) {
	escapes := func(v *ir.Value, usedIn *ir.Block) bool {
		loop := loops.Of(v.Block)
		return loop != nil && !loops.Holds(loop, usedIn)
	}
	d := NewDemotion(f)
	var leaving []*ir.Value
	f.EachUse(func(v *ir.Value, usedIn *ir.Block) {
		if known := len(d.variables); escapes(v, usedIn) {
			d.Var(v)
			if len(d.variables) > known {
				leaving = append(leaving, v)
			}
		}
	})

	if leaving == nil {
		return
	}
	exits := make([][]*ir.Block, len(loops.All))
	for _, loop := range loops.All {
		exits[loop.Index] = loops.Exits(loop)
	}
	for _, v := range leaving {
		for loop := loops.Of(v.Block); loop != nil; loop = loop.Parent {
			for _, exit := range exits[loop.Index] {
				if loops.Dominates(v.Block, exit) && loops.Left(v.Block, exit) == loop {
					phi := f.NewValue(ir.OpPhi, v.Type, slices.Repeat([]*ir.Value{v}, len(exit.Preds))...)
					phi.Block, exit.Values = exit, slices.Insert(exit.Values, 0, phi)
					d.variables[phi] = d.Var(v)
				}
			}
		}
	}
	d.Apply(escapes)
	ir.RenameVars(f)
	f.Cleanup()
}
