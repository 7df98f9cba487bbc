// Package taint finds out whether what a Go kernel writes to shared memory can depend on something: on the size of its
// groups, or on some of its own writes. It follows data, memory and control dependence forward to a fixed point.
//
// It serves to refuse mistakes. No optimisation may rest on it, since it trusts a few idioms without proof.
package taint

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch/pointsto"
)

// Kernel is a function as the Go front end leaves it, with variables in place of phis.
type Kernel struct {
	Func       *ir.Func
	Accesses   map[*ir.Value]Access // of each load, store and atomic
	Reductions []Reduction          // in the order of their values
}

// Access is the memory that an operation touches.
type Access struct {
	Cell  *pointsto.Path // the same for all accesses that may touch the same field
	Space ir.Space
}

// Reduction is an inlined call of GroupSum, GroupMin or GroupMax.
type Reduction struct {
	Kind            ir.AtomicKind
	Operand, Result *ir.Value
	First, End      int32 // the IDs of the values that carry it out
}

// class says what a value can depend on.
type class uint8

const (
	neutral class = iota // zero, or what an atomic of a group's leader found: it leaves a partial result one
	uniform              // nothing that differs between work-items
	perItem              // the global id
	// A partial result is a group's share of a reduction. It depends on the groups, but the total does not.
	partialSum
	partialMin
	partialMax
	partialAnd
	partialOr
	tainted
)

var partials = map[ir.AtomicKind]class{
	ir.AtomicAdd: partialSum, ir.AtomicAnd: partialAnd, ir.AtomicOr: partialOr,
	ir.AtomicMinS: partialMin, ir.AtomicMinU: partialMin, ir.AtomicMaxS: partialMax, ir.AtomicMaxU: partialMax,
	ir.AtomicCmpXchg: partialSum, // as in adding floats
	ir.AtomicXchg:    tainted,
}

func (c class) isPartial() bool { return c > perItem && c < tainted }

func (c class) join(other class) class {
	low, high := min(c, other), max(c, other)
	if low == high || low == neutral || high <= perItem || low == uniform && high != partialSum {
		return high
	}
	return tainted
}

// cell is what has been written to a variable or to a field in memory.
type cell struct {
	class
	elected Dims // the dimensions in which only one work-item of a group has written it
}

// analysis is one run to a fixed point.
type analysis struct {
	*Kernel
	*groups
	joins   []*ir.Block // by block: its immediate post-dominator
	seeds   map[*ir.Value]bool
	values  []class // not counting the ids in a value's fingerprint
	control []class // by block: of the branches that decide whether it runs
	spread  []class // by block: of its own branch, when that was last followed
	cells   map[any]cell
	changed bool
}

// GroupDependence returns an access that can depend on the size of the groups in some dimensions, or nil. In the other
// dimensions the range has one work-item.
func (k *Kernel) GroupDependence(chosen Dims) *ir.Value { return k.firstTainted(chosen, nil) }

// DividesByGroupSize reports whether the kernel may count its groups, which holds only if all are of one size.
func (k *Kernel) DividesByGroupSize() bool {
	const all = 1<<3 - 1
	g := k.newGroups(all)
	return ir.ContainsFunc(k.Func.Blocks, func(v *ir.Value) bool {
		return v.Op == ir.OpDivS && !g.print(v.Args[1]).isFixed()
	})
}

// Observes reports whether any of some writes to private memory can change what the work-item writes elsewhere.
func (k *Kernel) Observes(writes []*ir.Value) bool {
	seeds := map[*ir.Value]bool{}
	for _, write := range writes {
		seed := func(values []*ir.Value) {
			for _, v := range values {
				if v.Op != ir.OpStore && k.Accesses[v] == k.Accesses[write] {
					seeds[v] = true
				}
			}
		}
		seed(write.Block.Values[slices.Index(write.Block.Values, write):])
		walk(write.Block.Succs, func(b *ir.Block) bool {
			seed(b.Values)
			return true
		})
	}
	return len(seeds) > 0 && k.firstTainted(0, seeds) != nil
}

func (k *Kernel) firstTainted(chosen Dims, seeds map[*ir.Value]bool) *ir.Value {
	f := k.Func
	a := &analysis{
		Kernel: k, groups: k.newGroups(chosen), joins: postDominators(f), seeds: seeds, cells: map[any]cell{},
		values: make([]class, f.NumValues()), control: make([]class, f.NumBlocks()), spread: make([]class, f.NumBlocks()),
	}
	for a.changed = true; a.changed; {
		a.changed = false
		for _, b := range f.Blocks {
			for _, v := range b.Values {
				a.values[v.ID] = a.classify(v)
				if a.values[v.ID] == tainted && k.isOutput(v, chosen) {
					return v
				}
			}
			a.followBranch(b)
		}
	}
	if chosen == 0 {
		return nil
	}
	return a.crossesGroups()
}

// crossesGroups returns an access to global memory that counts the groups, or that relies on a barrier to order it
// after that of another work-item, which may be in another group.
func (a *analysis) crossesGroups() *ir.Value {
	var before, since []*ir.Value // the latest barrier
	for v := range ir.Values(a.Func.Blocks) {
		if v.Op == ir.OpBarrier && a.reductionOf(v) == nil {
			before, since = append(before, since...), nil
		}
		if a.Accesses[v].Space != ir.Global {
			continue
		}
		if a.countsGroups(v) || slices.ContainsFunc(before, func(earlier *ir.Value) bool { return a.conflict(earlier, v) }) {
			return v
		}
		since = append(since, v)
	}
	return nil
}

func (a *analysis) conflict(x, y *ir.Value) bool {
	isOwn := a.print(x.Args[0]) == a.print(y.Args[0]) && a.of(x.Args[0]) == perItem && x.Op != ir.OpAtomic
	return a.Accesses[x] == a.Accesses[y] && (x.Op != y.Op || x.Op == ir.OpStore) && !isOwn
}

// isOutput reports whether v is a write that outlasts the work-item, and is not followed any further.
func (k *Kernel) isOutput(v *ir.Value, chosen Dims) bool {
	if v.Op != ir.OpStore && v.Op != ir.OpAtomic {
		return v.Op == ir.OpPrint && chosen == 0 // what is printed may well show the groups
	}
	space := k.Accesses[v].Space
	return space == ir.Global || space == ir.Local && chosen == 0
}

func (k *Kernel) reductionOf(v *ir.Value) *Reduction {
	i, _ := slices.BinarySearchFunc(k.Reductions, v.ID+1, func(r Reduction, id int32) int { return int(r.End - id) })
	if i < len(k.Reductions) && k.Reductions[i].First <= v.ID {
		return &k.Reductions[i]
	}
	return nil
}

// of is a value's class.
func (a *analysis) of(v *ir.Value) class {
	if !a.prints[v.ID].isFixed() {
		return tainted
	}
	return a.besideIDs(v)
}

func (a *analysis) besideIDs(v *ir.Value) class {
	if v.IsConst() && v.Imm != 0 {
		return uniform
	}
	return a.values[v.ID]
}

func (a *analysis) classify(v *ir.Value) class {
	switch r := a.reductionOf(v); {
	case a.seeds[v]:
		return tainted
	case r != nil && a.chosen == 0:
		return a.of(r.Operand).join(a.control[v.Block.ID])
	case r != nil && v != r.Result:
		return uniform
	case r != nil && max(a.of(r.Operand), a.control[v.Block.ID]) <= perItem:
		return partials[r.Kind]
	case r != nil:
		return tainted
	}
	switch v.Op {
	case ir.OpGlobalID, ir.OpLocalID, ir.OpGroupID:
		if a.chosen.has(v.Imm) {
			return perItem
		}
		return uniform
	case ir.OpInput, ir.OpAddress:
		return uniform
	case ir.OpVarGet:
		if a.strided[v.Imm] != 0 {
			return uniform
		}
		return a.read(v.Imm, v.Block)
	case ir.OpVarSet:
		return a.write(v.Imm, a.of(v.Args[0]), a.elected[v.Block.ID], v.Block)
	case ir.OpLoad, ir.OpStore, ir.OpAtomic:
		return a.access(v)
	}
	return a.arithmetic(v)
}

func (a *analysis) arithmetic(v *ir.Value) (joined class) {
	of := a.of
	if a.polynomial[v.ID] {
		of = a.besideIDs
	}
	for _, arg := range v.Args {
		joined = joined.join(of(arg))
	}
	switch v.Op {
	case ir.OpMul, ir.OpFMul, ir.OpFDiv:
		x, y := of(v.Args[0]), of(v.Args[1])
		if x == partialSum && y <= uniform || x <= uniform && y == partialSum && v.Op != ir.OpFDiv {
			return partialSum
		}
	case ir.OpAdd, ir.OpSub, ir.OpFAdd, ir.OpFSub, ir.OpFNeg, ir.OpExtract:
		return joined
	}
	if joined == partialSum && v.Type != ir.Bool && (v.Op.Info().Class != ir.Conversion || v.Op == ir.OpFToS) {
		return tainted // the operation is not linear
	}
	return joined
}

func (a *analysis) read(key any, b *ir.Block) class {
	if a.cells[key].elected&^a.elected[b.ID] != 0 {
		return tainted
	}
	return a.cells[key].class
}

func (a *analysis) write(key any, c class, elected Dims, b *ir.Block) class {
	old := a.cells[key]
	now := cell{old.join(c).join(a.control[b.ID]), old.elected | elected}
	a.cells[key], a.changed = now, a.changed || now != old
	return now.class
}

// access gives the class of what a load or an atomic finds. For an output, it is tainted if the effect is.
func (a *analysis) access(v *ir.Value) class {
	memory, b := a.Accesses[v], v.Block
	address, last := a.of(v.Args[0]), a.of(v.Args[len(v.Args)-1])
	if address > perItem {
		address = tainted
	} else if address == uniform {
		address = neutral
	}
	switch {
	case a.isOutput(v, a.chosen):
		return a.output(v, address)
	case v.Op == ir.OpLoad && (memory.Space == ir.Global || memory.Space == ir.Constant):
		return max(address, uniform)
	case v.Op == ir.OpLoad:
		return a.read(memory.Cell, b).join(address)
	case memory.Space == ir.Private:
		return a.write(memory.Cell, last.join(address), a.elected[b.ID], b)
	case v.Op == ir.OpStore && max(address, last, a.control[b.ID]) <= uniform:
		return a.write(memory.Cell, last, 0, b)
	case v.Op == ir.OpStore || max(address, last, a.control[b.ID]) > perItem || a.elected[b.ID] != 0:
		return a.write(memory.Cell, tainted, 0, b)
	}
	// Each work-item contributes to a partial result in local memory.
	a.write(memory.Cell, partials[v.Atomic], 0, a.Func.Entry())
	if v.Atomic == ir.AtomicCmpXchg {
		return perItem
	}
	return tainted
}

func (a *analysis) output(v *ir.Value, address class) class {
	elected, control := a.elected[v.Block.ID], a.control[v.Block.ID]
	x, operands := a.of(v.Args[len(v.Args)-1]), max(address, control)
	if v.Op == ir.OpAtomic && v.Atomic == ir.AtomicCmpXchg && a.of(v.Args[1]) == tainted {
		return tainted
	}
	switch {
	case elected == 0 && max(operands, x) <= perItem:
		return perItem
	case operands > uniform:
		return tainted // it matters which work-items do this
	case x <= uniform:
		return neutral
	case v.Op == ir.OpStore || !x.isPartial() || x != partials[v.Atomic] && v.Atomic != ir.AtomicCmpXchg:
		return tainted
	case x == partialSum && elected != a.chosen:
		return tainted // each group must add its share exactly once
	}
	return neutral
}

// countsGroups reports whether an output adds the same number once for each group.
func (a *analysis) countsGroups(v *ir.Value) bool {
	return v.Op == ir.OpAtomic && partials[v.Atomic] == partialSum && a.elected[v.Block.ID] != 0 &&
		a.of(v.Args[len(v.Args)-1]) == uniform
}
