package taint

// The idioms in which the size of the groups cancels out.

import (
	"math/rand/v2"

	"github.com/kiln/kiln/internal/ir"
)

// Dims is a set of dimensions, with a bit for each.
type Dims uint8

func (s Dims) has(dim uint64) bool { return s>>dim&1 != 0 }

// fingerprint is an integer, taken as a polynomial in the ids, evaluated for one work-item under two random sizes of
// group. Whatever is no polynomial counts as an unknown. The two agree for Group*GroupSize + Local, however it is
// spelled.
type fingerprint [2]uint64

func fixed(n uint64) fingerprint { return fingerprint{n, n} }

func (p fingerprint) isFixed() bool                   { return p[0] == p[1] }
func (p fingerprint) plus(q fingerprint) fingerprint  { return fingerprint{p[0] + q[0], p[1] + q[1]} }
func (p fingerprint) minus(q fingerprint) fingerprint { return fingerprint{p[0] - q[0], p[1] - q[1]} }
func (p fingerprint) times(q fingerprint) fingerprint { return fingerprint{p[0] * q[0], p[1] * q[1]} }

func unknown(op ir.Op, which uint64) uint64 { return rand.NewPCG(uint64(op), which).Uint64() }

// axis is one dimension of the range.
type axis struct{ offset, global, local, group, size, groups fingerprint }

func newAxis(dim uint64, isChosen bool) axis {
	random := rand.NewPCG(0, dim).Uint64
	x := axis{offset: fixed(random()), size: fixed(1), groups: fixed(1)}
	x.global = x.offset
	if isChosen {
		x.global, x.group, x.size = fixed(random()), fingerprint{random(), random()}, fingerprint{random() | 1, random() | 1}
		x.local = x.global.minus(x.offset).minus(x.group.times(x.size))
		x.groups = fingerprint{x.size[1], x.size[0]}
	}
	return x
}

// groups is what is known of a function's use of its groups.
type groups struct {
	chosen     Dims
	axes       [3]axis
	prints     []fingerprint // by value
	polynomial []bool        // by value: its fingerprint comes from those of its arguments
	sets       [][]*ir.Value // by variable
	dominators *ir.DomTree
	// strided is, by variable, the dimensions over which it shares out a loop: for j := Local; j < n; j += GroupSize.
	strided []Dims
	// elected is, by block, the dimensions in which only one work-item of a group runs it: as the group's leader, or for
	// each value of a strided variable.
	elected []Dims
}

func (k *Kernel) newGroups(chosen Dims) *groups {
	f := k.Func
	g := &groups{
		chosen: chosen, prints: make([]fingerprint, f.NumValues()), polynomial: make([]bool, f.NumValues()),
		sets: make([][]*ir.Value, len(f.Vars)), strided: make([]Dims, len(f.Vars)),
		dominators: ir.Dominators(f), elected: make([]Dims, f.NumBlocks()),
	}
	for dim := range uint64(len(g.axes)) {
		g.axes[dim] = newAxis(dim, chosen.has(dim))
	}
	for _, b := range g.dominators.Order {
		for _, v := range b.Values {
			g.prints[v.ID] = fixed(unknown(ir.OpInvalid, uint64(v.ID)))
			if k.reductionOf(v) == nil {
				g.evaluate(v)
			}
		}
	}
	for variable, sets := range g.sets {
		if len(sets) >= 2 {
			g.strided[variable] = g.strideOf(uint64(variable), sets)
		}
	}
	for _, b := range g.dominators.Order[1:] {
		parent := g.dominators.Parent(b)
		g.elected[b.ID] = g.elected[parent.ID]
		if arm, dims := g.election(parent); arm == b {
			g.elected[b.ID] |= dims
		}
	}
	return g
}

func (g *groups) print(v *ir.Value) fingerprint {
	if v.IsConst() {
		return fixed(uint64(v.Int()))
	}
	return g.prints[v.ID]
}

func (g *groups) evaluate(v *ir.Value) {
	p := &g.prints[v.ID]
	switch v.Op {
	case ir.OpGlobalID:
		*p = g.axes[v.Imm].global
	case ir.OpLocalID:
		*p = g.axes[v.Imm].local
	case ir.OpGroupID:
		*p = g.axes[v.Imm].group
	case ir.OpInput:
		*p = g.input(v)
	case ir.OpVarGet:
		*p = fixed(unknown(v.Op, v.Imm))
	case ir.OpVarSet:
		g.sets[v.Imm] = append(g.sets[v.Imm], v)
	case ir.OpSExt, ir.OpZExt, ir.OpTrunc:
		*p, g.polynomial[v.ID] = g.print(v.Args[0]), true
	case ir.OpAdd, ir.OpPtrAdd:
		*p, g.polynomial[v.ID] = g.print(v.Args[0]).plus(g.print(v.Args[1])), true
	case ir.OpSub:
		*p, g.polynomial[v.ID] = g.print(v.Args[0]).minus(g.print(v.Args[1])), true
	case ir.OpMul:
		*p, g.polynomial[v.ID] = g.print(v.Args[0]).times(g.print(v.Args[1])), true
	case ir.OpShl:
		if count := v.Args[1]; count.IsConst() {
			*p, g.polynomial[v.ID] = g.print(v.Args[0]).times(fixed(1<<count.Imm)), true
		}
	case ir.OpDivS:
		for _, x := range g.axes {
			if g.print(v.Args[0]) == x.groups.times(x.size) && g.print(v.Args[1]) == x.size {
				*p, g.polynomial[v.ID] = x.groups, true
			}
		}
	}
}

func (g *groups) input(v *ir.Value) fingerprint {
	switch in := ir.UnpackInput(v.Imm); in.Kind {
	case ir.InputGlobalSize:
		return g.axes[in.Index].groups.times(g.axes[in.Index].size)
	case ir.InputLocalSize:
		return g.axes[in.Index].size
	case ir.InputGlobalOffset:
		return g.axes[in.Index].offset
	}
	return fixed(unknown(v.Op, v.Imm))
}

// find returns the chosen dimensions that pass a test, or none. The test is given a work-item's number among those
// that differ only in these dimensions, how many those are, and the sum of its local ids in them.
func (g *groups) find(test func(number, count, sum fingerprint) bool) Dims {
	for dims := g.chosen; dims != 0; dims = (dims - 1) & g.chosen {
		number, count, sum := fixed(0), fixed(1), fixed(0)
		for dim, x := range g.axes {
			if dims.has(uint64(dim)) {
				number, count, sum = number.plus(x.local.times(count)), count.times(x.size), sum.plus(x.local)
			}
		}
		if test(number, count, sum) {
			return dims
		}
	}
	return 0
}

func (g *groups) strideOf(variable uint64, sets []*ir.Value) Dims {
	return g.find(func(number, count, _ fingerprint) bool {
		for _, set := range sets[1:] {
			if g.print(set.Args[0]) != fixed(unknown(ir.OpVarGet, variable)).plus(count) {
				return false
			}
		}
		return g.print(sets[0].Args[0]) == number
	})
}

// election returns the arm of a block's branch that only one work-item takes in some dimensions, or nil.
func (g *groups) election(b *ir.Block) (arm *ir.Block, dims Dims) {
	if b.Kind != ir.Branch {
		return nil, 0
	}
	for i, outcome := range []bool{true, false} {
		if dims := g.elects(b.Cond, outcome); dims != 0 {
			return b.Succs[i], dims
		}
	}
	return nil, 0
}

func (g *groups) elects(cond *ir.Value, outcome bool) Dims {
	switch {
	case cond.Op == ir.OpNot:
		return g.elects(cond.Args[0], !outcome)
	case g.strideTested(cond) != 0 && outcome:
		return g.strideTested(cond)
	case cond.Op == ir.OpEq && outcome, cond.Op == ir.OpNe && !outcome:
		x, y := g.printAsLocalID(cond.Args[0]), g.printAsLocalID(cond.Args[1])
		return g.find(func(number, count, sum fingerprint) bool {
			is := func(p fingerprint) bool { return x.minus(y) == p || y.minus(x) == p }
			return is(number) || is(sum) || is(number.minus(count).plus(fixed(1)))
		})
	case cond.Op == ir.OpLtS, cond.Op == ir.OpLeS: // Local < 1, in any spelling
		excess := g.print(cond.Args[0]).minus(g.print(cond.Args[1])) // at most zero if the outcome is as given
		if cond.Op == ir.OpLtS {
			excess = excess.plus(fixed(1))
		}
		if !outcome {
			excess = fixed(1).minus(excess)
		}
		return g.find(func(number, _, sum fingerprint) bool { return excess == number || excess == sum })
	case cond.Op == ir.OpVarGet: // the value of a && b, or of a || b
		dims := g.chosen
		for _, set := range g.sets[cond.Imm] {
			if x := set.Args[0]; x.Op == ir.OpVarGet && x.ID >= cond.ID {
				return 0 // it comes from an earlier iteration
			} else if !x.IsConst() || x.Imm != 0 == outcome {
				dims &= g.elected[set.Block.ID] | g.elects(x, outcome)
			}
		}
		return dims
	}
	return 0
}

// strideTested returns the dimensions over which a loop is shared out, if cond is its test.
func (g *groups) strideTested(cond *ir.Value) Dims {
	if cond.Op != ir.OpLtS || cond.Args[0].Op != ir.OpVarGet {
		return 0
	}
	return g.strided[cond.Args[0].Imm]
}

// printAsLocalID takes Global % GroupSize for Local: it too has each value once in a group.
func (g *groups) printAsLocalID(v *ir.Value) fingerprint {
	for _, x := range g.axes {
		if v.Op == ir.OpRemS && g.print(v.Args[0]) == x.global && g.print(v.Args[1]) == x.size {
			return x.local
		}
	}
	return g.print(v)
}
