package ir

import "slices"

// PromoteVars turns f's variables into SSA values, and cleans f up. A variable that was never set is zero;
// in the stages that have OpUndef, it is undefined.
func PromoteVars(f *Func) {
	RenameVars(f)
	f.Cleanup()
	if RemoveTrivialPhis(f) {
		f.Cleanup()
	}
}

// RenameVars is PromoteVars without the cleaning up.
func RenameVars(f *Func) {
	if len(f.Vars) > 0 {
		f.SortBlocks()
		dom := Dominators(f)
		renameVars(f, dom, placePhis(f, dom))
		f.Vars = nil
	}
}

// placePhis makes a phi, holding its variable's number in Imm, on the iterated dominance frontier of the blocks
// that set each variable which some block reads before setting it.
func placePhis(f *Func, dom *DomTree) [][]*Value {
	setIn := make([][]*Block, len(f.Vars))
	crosses := make([]bool, len(f.Vars))
	var live *liveness
	frontier := make([][]*Block, f.NumBlocks())
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if v.Op == OpVarGet && !endsWith(setIn[v.Imm], b) {
				crosses[v.Imm] = true
			} else if v.Op == OpVarSet && !endsWith(setIn[v.Imm], b) {
				setIn[v.Imm] = append(setIn[v.Imm], b)
			}
		}
		for _, p := range b.Preds {
			for ; p != dom.Parent(b) && !endsWith(frontier[p.ID], b); p = dom.Parent(p) {
				frontier[p.ID] = append(frontier[p.ID], b)
			}
		}
	}
	phis := make([][]*Value, f.NumBlocks())
	for variable, work := range setIn {
		for edges := 0; crosses[variable] && len(work) > 0; {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			for _, join := range frontier[b.ID] {
				if have := phis[join.ID]; len(have) > 0 && have[len(have)-1].Imm == uint64(variable) {
					continue
				}
				if edges += len(join.Preds); edges >= manyEdges {
					if live == nil {
						live = newLiveness(f)
					}
					if !live.at(join, variable) {
						continue
					}
				}
				phi := f.NewValue(OpPhi, f.Vars[variable].Type)
				phi.Lanes, phi.Imm, phi.Block = f.Vars[variable].Lanes, uint64(variable), join
				phi.Args = slices.Grow(phi.Args, len(join.Preds))[:len(join.Preds)]
				phis[join.ID] = append(phis[join.ID], phi)
				work = append(work, join)
			}
		}
	}
	return phis
}

// manyEdges is how many arguments a variable's phis may have before more are made only where it is live. Dead phis
// for every variable, at one wide join or along a chain of them, would be quadratic.
const manyEdges = 32

// liveness finds the blocks that need one variable at a time.
type liveness struct {
	readIn, setIn [][]*Block // by variable; a block reads one only if it does so before setting it
	variable      int
	needs, sets   []int // by block: the latest variable, plus one, for which it does
}

func newLiveness(f *Func) *liveness {
	l := &liveness{readIn: make([][]*Block, len(f.Vars)), setIn: make([][]*Block, len(f.Vars)), variable: -1,
		needs: make([]int, f.NumBlocks()), sets: make([]int, f.NumBlocks())}
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if v.Op == OpVarSet {
				l.setIn[v.Imm] = append(l.setIn[v.Imm], b)
			} else if v.Op == OpVarGet && !endsWith(l.setIn[v.Imm], b) {
				l.readIn[v.Imm] = append(l.readIn[v.Imm], b)
			}
		}
	}
	return l
}

// at reports whether a variable may be read after the start of b before it is set. Variables must come in turn.
func (l *liveness) at(b *Block, variable int) bool {
	mark := variable + 1
	if l.variable != variable {
		l.variable = variable
		for _, set := range l.setIn[variable] {
			l.sets[set.ID] = mark
		}
		for work := l.readIn[variable]; len(work) > 0; {
			needy := work[len(work)-1]
			work = work[:len(work)-1]
			if l.needs[needy.ID] == mark {
				continue
			}
			l.needs[needy.ID] = mark
			for _, p := range needy.Preds {
				if l.sets[p.ID] != mark {
					work = append(work, p)
				}
			}
		}
	}
	return l.needs[b.ID] == mark
}

func endsWith(list []*Block, b *Block) bool { return len(list) > 0 && list[len(list)-1] == b }

func renameVars(f *Func, dom *DomTree, phis [][]*Value) {
	type earlier struct {
		variable uint64
		value    *Value
		block    *Block
	}
	current := make([]*Value, len(f.Vars))
	var undo []earlier
	unset := OpConst
	if OpUndef.Info().Stages.Has(f.Stage) {
		unset = OpUndef
	}
	get := func(variable uint64) *Value {
		if v := current[variable]; v != nil {
			return v
		}
		return f.Floating(unset, f.Vars[variable].Type, f.Vars[variable].Lanes, 0)
	}
	set := func(variable uint64, v *Value, b *Block) {
		undo = append(undo, earlier{variable, current[variable], b})
		current[variable] = v
	}
	dom.Walk(func(b *Block) {
		for _, phi := range phis[b.ID] {
			set(phi.Imm, phi, b)
		}
		b.Values = slices.DeleteFunc(b.Values, func(v *Value) bool {
			switch v.Op {
			case OpVarGet:
				v.ReplaceWith(get(v.Imm))
			case OpVarSet:
				set(v.Imm, v.Args[0], b)
			default:
				return false
			}
			return true
		})
		for _, s := range b.Succs {
			if len(phis[s.ID]) > 0 {
				i := s.PredIndex(b)
				for _, phi := range phis[s.ID] {
					phi.Args[i] = get(phi.Imm)
				}
			}
		}
	}, func(b *Block) {
		for ; len(undo) > 0 && undo[len(undo)-1].block == b; undo = undo[:len(undo)-1] {
			current[undo[len(undo)-1].variable] = undo[len(undo)-1].value
		}
	})
	for _, b := range f.Blocks {
		if added := phis[b.ID]; len(added) > 0 {
			for _, phi := range added {
				phi.Imm = 0
			}
			b.Values = append(added, b.Values...)
		}
	}
}

// RemoveTrivialPhis replaces each phi that merges just one value, and reports whether there was any.
func RemoveTrivialPhis(f *Func) bool {
	found := false
	for changed := true; changed; {
		changed = false
		for _, b := range f.Blocks {
			for _, v := range b.Values {
				if v.Op != OpPhi && v.Op != OpCopy {
					break
				}
				if only := v.OnlyInput(); only != nil {
					v.ReplaceWith(only)
					found, changed = true, true
				}
			}
		}
	}
	return found
}

// OnlyInput returns the one value, apart from itself, that a phi merges. It is nil if v is no such phi.
func (v *Value) OnlyInput() *Value {
	if v.Op != OpPhi {
		return nil
	}
	var only *Value
	for _, arg := range v.Args {
		if arg = arg.Resolve(); arg != v && arg != only {
			if only != nil {
				return nil
			}
			only = arg
		}
	}
	return only
}
