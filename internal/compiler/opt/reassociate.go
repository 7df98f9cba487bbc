package opt

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
)

// minRegrouped is the fewest terms for which a sum is worth regrouping.
const minRegrouped = 4

// term is one part of a sum.
type term struct {
	x      *ir.Value
	factor int64
}

// reassociate groups by factor the terms of a sum of loaded values, as in a filter.
// That saves multiplications, and leaves sums of small numbers that can be done in narrower lanes.
//
//	2*a - b + 2*c - d
//	=>
//	2*(a + c) - (b + d)
func reassociate(u *pass.Unit) bool {
	f := u.Func
	uses, inner := make([]int, f.NumValues()), make([]bool, f.NumValues())
	f.EachUse(func(v *ir.Value, _ *ir.Block) { uses[v.ID]++ })
	positions, changed := map[*ir.Value]int{}, false
	for _, b := range f.Blocks {
		var made []*ir.Value
		clear(positions)
		for _, v := range slices.Backward(b.Values) {
			if v.Op != ir.OpAdd && v.Op != ir.OpSub || inner[v.ID] {
				continue
			}
			if terms := termsOf(v, uses, inner); isFilter(terms) {
				if made == nil {
					for i, x := range b.Values {
						positions[x] = i + 1
					}
				}
				// In the order in which they are computed, so that none has to wait for a later one.
				slices.SortStableFunc(terms, func(s, t term) int { return positions[s.x] - positions[t.x] })
				made = append(made, v)
				v.ReplaceWith(sumOf(v, terms))
			}
		}
		if made != nil {
			placeAfterArguments(b, made)
			changed = true
		}
	}
	return changed
}

// termsOf takes apart the sum that ends in root, as far as its parts have no other use, and marks those as inner.
func termsOf(root *ir.Value, uses []int, inner []bool) []term {
	var terms []term
	for work := []term{{root, 1}}; len(work) > 0; {
		t := work[len(work)-1]
		work = work[:len(work)-1]
		v := t.x
		x, factor, scaled := v.WithConst(ir.OpMul)
		switch {
		case v != root && (v.Block != root.Block || uses[v.ID] > 1):
			terms = append(terms, t)
		case v.Op == ir.OpAdd:
			inner[v.ID], work = true, append(work, term{v.Args[1], t.factor}, term{v.Args[0], t.factor})
		case v.Op == ir.OpSub:
			inner[v.ID], work = true, append(work, term{v.Args[1], -t.factor}, term{v.Args[0], t.factor})
		case scaled:
			work = append(work, term{x, t.factor * factor})
		default:
			terms = append(terms, t)
		}
	}
	return terms
}

// isFilter reports whether terms are mostly loaded values, with few enough factors to keep a running sum for each.
func isFilter(terms []term) bool {
	var factors []int64
	loaded := 0
	for _, t := range terms {
		if t.x.Op == ir.OpExtract {
			loaded++
		}
		if !slices.Contains(factors, t.factor) {
			if factors = append(factors, t.factor); len(factors) > 4 {
				return false
			}
		}
	}
	return loaded >= minRegrouped && loaded >= len(terms)-2 && len(factors) > 1
}

// sumOf builds the regrouped sum, out of values that are in no block.
func sumOf(root *ir.Value, terms []term) *ir.Value {
	f := root.Block.Func
	var groups []term
	for _, t := range terms {
		if i := slices.IndexFunc(groups, func(g term) bool { return g.factor == t.factor }); i >= 0 {
			groups[i].x = like(f, root, ir.OpAdd, root.Type, groups[i].x, t.x)
		} else {
			groups = append(groups, t)
		}
	}
	sum := f.Int(root.Type, 0)
	for _, g := range groups {
		sum = like(f, root, ir.OpAdd, root.Type, sum, like(f, root, ir.OpMul, root.Type, g.x, f.Int(root.Type, g.factor)))
	}
	return sum
}

// placeAfterArguments puts the new values behind the replaced roots into b, each as soon as its arguments are ready,
// so that a loaded value is added at once and does not wait in a register.
func placeAfterArguments(b *ir.Block, roots []*ir.Value) {
	after := make(map[*ir.Value]int, len(b.Values))
	for i, v := range b.Values {
		after[v] = max(i+1, len(b.Phis()))
	}
	added := make([][]*ir.Value, len(b.Values)+1)
	var place func(v *ir.Value) int
	place = func(v *ir.Value) int {
		if v.Block == nil && !v.IsFloating() {
			v.Block, after[v] = b, len(b.Phis())
			for _, arg := range v.Args {
				after[v] = max(after[v], place(arg))
			}
			added[after[v]] = append(added[after[v]], v)
		}
		return after[v]
	}
	for _, root := range roots {
		place(root.Args[0])
	}
	values := added[0]
	for i, v := range b.Values {
		values = append(append(values, v), added[i+1]...)
	}
	b.Values = values
}
