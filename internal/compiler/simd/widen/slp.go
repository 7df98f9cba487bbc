package widen

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// Superword-level parallelism (SLP) in code that was vectorised by hand. If a kernel loads a float4, does the same to
// each component and stores a float4, it does not matter which register holds which number. So the registers stay in
// the order of memory, with no shuffles at either end.
//
//	before:  x, y, z, w = unzip(read a);  x, y, z, w = f(x), f(y), f(z), f(w);  write b, zip(x, y, z, w)
//	after:   r0, r1, r2, r3 = read a
//	         write b, f(r0), f(r1), f(r2), f(r3)

// maxSLPValues bounds the values that are followed back from one store.
const maxSLPValues = 4096

// slpTree is the values behind a store, in bundles. A bundle has a value for each component, all with one operation.
type slpTree struct {
	u       *analysis.Uniformity
	bundles map[*ir.Value][]*ir.Value // by each member
	loads   []*ir.Value
}

// findSLPTrees returns the loads and stores whose components may stay in the order of memory.
func findSLPTrees(f *ir.Func, u *analysis.Uniformity) map[*ir.Value]bool {
	var uses []int
	accesses := map[*ir.Value]bool{}
	for store := range ir.Values(f.Blocks) {
		if store.Op != ir.OpStore || !isDense(store, u) {
			continue
		}
		tree := slpTree{u: u, bundles: map[*ir.Value][]*ir.Value{}}
		if !tree.add(store.Args[1:]) {
			continue
		}
		if uses == nil {
			uses = make([]int, f.NumValues())
			f.EachUse(func(v *ir.Value, _ *ir.Block) { uses[v.ID]++ })
		}
		if tree.isClosed(store, uses) {
			for _, access := range append(tree.loads, store) {
				accesses[access] = true
			}
		}
	}
	return accesses
}

// isDense reports whether an access's lanes and components together fill whole registers with adjacent elements.
func isDense(v *ir.Value, u *analysis.Uniformity) bool {
	return v.Count > 1 && v.Count&(v.Count-1) == 0 && v.Mem.Bytes() >= 4 && !u.Scalar &&
		u.Gang.Size[0] >= u.Gang.PartLanes && u.Of(v.Args[0]).Stride[0] == v.AccessBytes()
}

// add takes a bundle and all behind it into the tree, and reports whether they belong there.
func (t *slpTree) add(bundle []*ir.Value) bool {
	first := bundle[0]
	if allEqual(bundle) {
		return t.u.IsPartUniform(first)
	}
	if known := t.bundles[first]; known != nil || len(t.bundles) > maxSLPValues {
		return slices.Equal(known, bundle)
	}
	for i, v := range bundle {
		if t.bundles[v] != nil || v.Op != first.Op || v.Type != first.Type || !t.u.IsVarying(v) ||
			v.Op == ir.OpExtract && (v.Args[0] != first.Args[0] || v.Imm != uint64(i)) ||
			v.Op == ir.OpPhi && v.Block != first.Block {
			return false
		}
		t.bundles[v] = bundle
	}
	// Whatever depends on the mask would need to know which lane a number belongs to.
	switch first.Op {
	case ir.OpExtract:
		load := first.Args[0]
		t.loads = append(t.loads, load)
		return int(load.Count) == len(bundle) && isDense(load, t.u)
	case ir.OpPhi:
		return !t.u.Flow(first.Block).Joins && t.addOperands(bundle)
	}
	return first.Effect() == ir.Pure && first.Op != ir.OpRsqrt && len(first.Args) > 0 && t.addOperands(bundle)
}

// addOperands adds the bundle of first operands, that of second operands, and so on.
func (t *slpTree) addOperands(bundle []*ir.Value) bool {
	first := bundle[0]
	operands := make([][]*ir.Value, len(first.Args))
	for _, v := range bundle {
		args := slices.Clone(v.Args)
		if v.Op.Info().Commutes && (args[1] == first.Args[0] || args[0] == first.Args[1]) && args[0] != first.Args[0] {
			args[0], args[1] = args[1], args[0]
		}
		for i, arg := range args {
			if arg.Type.Bytes() != v.Type.Bytes() {
				return false // A change of width would divide the lanes among the registers differently.
			}
			operands[i] = append(operands[i], arg)
		}
	}
	return !slices.ContainsFunc(operands, func(operand []*ir.Value) bool { return !t.add(operand) })
}

// isClosed reports whether nothing but the tree and its store uses the tree's values.
func (t *slpTree) isClosed(store *ir.Value, uses []int) bool {
	outside := -int(store.Count)
	for v := range t.bundles {
		outside += uses[v.ID]
		for _, arg := range v.Args {
			if t.bundles[arg] != nil {
				outside--
			}
		}
	}
	return outside == 0 &&
		!slices.ContainsFunc(t.loads, func(load *ir.Value) bool { return uses[load.ID] != int(store.Count) })
}

// reorder takes the vectors of an access with count elements into the order of memory, or out of it, with zip or unzip.
func reorder(vectors []*ir.Value, count int, shuffle func([]*ir.Value) []*ir.Value) []*ir.Value {
	each, results := len(vectors)/count, make([]*ir.Value, len(vectors))
	for j := range each {
		for i, result := range shuffle(tabulate(count, func(i int) *ir.Value { return vectors[i*each+j] })) {
			results[i*each+j] = result
		}
	}
	return results
}
