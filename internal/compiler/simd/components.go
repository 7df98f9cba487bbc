package simd

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// Code that is vectorised by hand loads a float8, does the same to each component and stores a float8. It does not
// matter then which register holds which number, so the registers can stay as they are in memory, with no shuffle
// at either end.

// maxWeb bounds the values that are followed back from one store.
const maxWeb = 4096

// web is the values behind a store, in bundles of one for each component, that all go through the same operations.
type web struct {
	*vectorizer
	count   int
	bundles map[*ir.Value][]*ir.Value // by each member
	loads   []*ir.Value
}

// findMemoryOrder returns the loads and stores whose components may stay in the order of memory.
func (z *vectorizer) findMemoryOrder(f *ir.Func) map[*ir.Value]bool {
	var uses []int
	accesses := map[*ir.Value]bool{}
	for _, b := range f.Blocks {
		for _, store := range b.Values {
			if store.Op != ir.OpStore || !z.isDense(store) || !z.unit.Enabled(passComponents) {
				continue
			}
			w := web{vectorizer: z, count: int(store.Count), bundles: map[*ir.Value][]*ir.Value{}}
			if !w.add(store.Args[1:]) {
				continue
			}
			if uses == nil {
				uses = make([]int, f.NumValues())
				f.EachUse(func(v *ir.Value, _ *ir.Block) { uses[v.ID]++ })
			}
			if w.isClosed(store, uses) {
				for _, access := range append(w.loads, store) {
					accesses[access] = true
				}
			}
		}
	}
	return accesses
}

// isDense reports whether an access's lanes and components together fill whole registers with adjacent elements.
func (z *vectorizer) isDense(v *ir.Value) bool {
	s := z.of(v.Args[0])
	return v.Count > 1 && v.Count&(v.Count-1) == 0 && v.Mem.Bytes() >= 4 && z.program.Batch.Size[0] >= z.chunk &&
		s.kind != varying && s.step[0] == v.AccessBytes()
}

func (w *web) add(bundle []*ir.Value) bool {
	first := bundle[0]
	if !slices.ContainsFunc(bundle, func(v *ir.Value) bool { return v != first }) {
		return w.isFlat(w.of(first))
	}
	if known := w.bundles[first]; known != nil || len(w.bundles) > maxWeb {
		return slices.Equal(known, bundle)
	}
	for i, v := range bundle {
		if w.bundles[v] != nil || v.Op != first.Op || v.Type != first.Type || w.of(v).kind != varying ||
			v.Op == ir.OpExtract && (v.Args[0] != first.Args[0] || v.Imm != uint64(i)) || v.Op == ir.OpPhi && v.Block != first.Block {
			return false
		}
		w.bundles[v] = bundle
	}
	switch {
	case first.Op == ir.OpExtract:
		load := first.Args[0]
		w.loads = append(w.loads, load)
		return int(load.Count) == w.count && w.isDense(load)
	case first.Op == ir.OpPhi && w.flows[first.Block.ID].merges, first.Effect() != ir.Pure && first.Op != ir.OpPhi,
		first.Op == ir.OpRsqrt, len(first.Args) == 0:
		return false
	}
	return w.addArguments(bundle)
}

func (w *web) addArguments(bundle []*ir.Value) bool {
	first := bundle[0]
	columns := make([][]*ir.Value, len(first.Args))
	for _, v := range bundle {
		args := slices.Clone(v.Args)
		if v.Op.Info().Commutes && (args[1] == first.Args[0] || args[0] == first.Args[1]) && args[0] != first.Args[0] {
			args[0], args[1] = args[1], args[0]
		}
		for i, arg := range args {
			// A change of width would split the registers differently.
			if arg.Type != ir.Bool && v.Type != ir.Bool && arg.Type.Bytes() != v.Type.Bytes() || arg.Type == ir.Bool && v.Type.Bytes() == 8 ||
				v.Type == ir.Bool && arg.Type.Bytes() == 8 {
				return false
			}
			columns[i] = append(columns[i], arg)
		}
	}
	return !slices.ContainsFunc(columns, func(column []*ir.Value) bool { return !w.add(column) })
}

// isClosed reports whether nothing but the web and its store uses the web's values.
func (w *web) isClosed(store *ir.Value, uses []int) bool {
	outside := -len(store.Args[1:])
	for v := range w.bundles {
		outside += uses[v.ID]
		for _, arg := range v.Args {
			if w.bundles[arg] != nil {
				outside--
			}
		}
	}
	return outside == 0 && !slices.ContainsFunc(w.loads, func(load *ir.Value) bool { return uses[load.ID] != w.count })
}

// reorder applies shuffle to the components of each part of values, which holds each component's parts in turn.
func reorder(values []*ir.Value, count int, shuffle func(components []*ir.Value) []*ir.Value) []*ir.Value {
	parts, results := len(values)/count, make([]*ir.Value, len(values))
	for part := range parts {
		components := make([]*ir.Value, count)
		for i := range components {
			components[i] = values[i*parts+part]
		}
		for i, result := range shuffle(components) {
			results[i*parts+part] = result
		}
	}
	return results
}

// zip puts components, each in its own register, into the order of memory. Their number is a power of two.
func (z *vectorizer) zip(components []*ir.Value) []*ir.Value {
	lanes, half := int(components[0].Lanes), len(components)/2
	for stage := half; stage > 0; stage /= 2 {
		zipped := make([]*ir.Value, len(components))
		for i := range zipped {
			zipped[i] = z.Shuffle(components[i/2], components[half+i/2],
				picksBy(lanes, func(lane int) int { return lane%2*lanes + i%2*lanes/2 + lane/2 }))
		}
		components = zipped
	}
	return components
}

// unzip is the reverse of zip.
func (z *vectorizer) unzip(windows []*ir.Value) []*ir.Value {
	components := make([]*ir.Value, len(windows))
	for i := range components {
		components[i] = z.unzipOne(windows, i)
	}
	return components
}

// unzipOne keeps every other element, stage after stage. The components share the stages that they have in common.
func (z *vectorizer) unzipOne(windows []*ir.Value, component int) *ir.Value {
	for ; len(windows) > 1; component /= 2 {
		kept := make([]*ir.Value, len(windows)/2)
		for i := range kept {
			kept[i] = z.Shuffle(windows[2*i], windows[2*i+1],
				picksBy(int(windows[0].Lanes), func(lane int) int { return 2*lane + component%2 }))
		}
		windows = kept
	}
	return windows[0]
}
