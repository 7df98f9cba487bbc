package lower

// Where raw pointers come from: for findings to say, and to choose the cheapest check.

import (
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/launch"
)

const (
	maxAncestors = 256                         // of a pointer, that are visited in looking for its sources
	maxSources   = 3                           // that a finding names
	maxNear      = 1 << (launch.PageShift - 1) // bytes from its root, for a pointer that is near
)

// provenance is where a raw pointer comes from.
type provenance struct {
	sources []*ir.Value // the loads' OpExtracts, and the OpIntToPtrs
	isMixed bool        // it may have other sources too
	// isNear says that only a few small steps up lead from those to it, as to a field, so its room tells all.
	isNear bool
	// isRoot says that none do, so that it can be looked up anew. isExact adds that its root is its address.
	isRoot, isExact bool
}

func (r *pointerRemover) provenanceOf(v *ir.Value) provenance {
	from, seen, steps, visits := provenance{isNear: true, isRoot: true, isExact: true}, map[*ir.Value]bool{}, int64(0), 0
	var visit func(v *ir.Value, isPastPhi, hasStepped bool)
	visit = func(v *ir.Value, isPastPhi, hasStepped bool) {
		if v.Type != ir.Ptr {
			return
		}
		switch visits++; {
		case visits > maxAncestors:
			from = provenance{sources: from.sources, isMixed: true}
			return
		case r.of(v)[0] != anywhere:
			from.isMixed, from.isExact = true, from.isExact && (v.IsConst() || v.Op == ir.OpAddress)
			return
		case v.Op == ir.OpExtract || v.Op == ir.OpIntToPtr:
			if !slices.Contains(from.sources, v) {
				from.sources = append(from.sources, v)
			}
			return
		case v.Op == ir.OpPtrAdd:
			steps, hasStepped, from.isRoot = steps+greatest(v.Args[1], 4), true, false
		case v.Op == ir.OpPhi: // A step between two phis may be made in every iteration of a loop.
			if from.isNear = from.isNear && (!isPastPhi || !hasStepped); seen[v] {
				return
			}
			seen[v], isPastPhi, hasStepped = true, true, false
		}
		for _, arg := range v.Args {
			visit(arg, isPastPhi, hasStepped)
		}
	}
	visit(v, false, false)
	from.isNear = from.isNear && steps < maxNear
	return from
}

// greatest bounds an integer that is plainly small and not negative. For any other it gives maxNear.
func greatest(v *ir.Value, depth int) int64 {
	switch {
	case v.IsConst():
		return int64(min(v.Imm, maxNear))
	case depth == 0:
	case v.IsExtension():
		return greatest(v.Args[0], depth-1)
	case v.Op == ir.OpSelect:
		return max(greatest(v.Args[1], depth-1), greatest(v.Args[2], depth-1))
	case v.Op == ir.OpAnd:
		return min(greatest(v.Args[0], depth-1), greatest(v.Args[1], depth-1))
	case v.Op == ir.OpMul:
		return min(greatest(v.Args[0], depth-1)*greatest(v.Args[1], depth-1), maxNear)
	}
	return maxNear
}

// describe gives a source as a site, and the offset in its object, or else the address, that it was loaded from.
func (r *pointerRemover) describe(source *ir.Value) (site *ir.Site, at func() *ir.Value) {
	site = &ir.Site{Kind: check.RawAccess, Pos: source.Pos, Note: check.FromInteger}
	for source.Op == ir.OpIntToPtr || source.Op == ir.OpPtrToInt {
		source = source.Args[0]
	}
	if source.Op != ir.OpExtract || source.Args[0].Op != ir.OpLoad {
		return site, nil
	}
	load := source.Args[0]
	site.Pos, site.Note, site.Bytes = load.Pos, check.FromMemory, 8
	switch holders := r.candidates(load.Args[0]); {
	case len(holders) > 1:
		return site, nil
	case holders[0] > null:
		site.Object = r.objects[holders[0]]
	}
	return site, func() *ir.Value {
		return build.ArithImm(r.b, ir.OpAdd, r.pointerOf(load.Args[0]).offset, 8*int64(source.Imm))
	}
}

// reportRaw appends the fault of an access through a raw pointer.
func (r *pointerRemover) reportRaw(cond, v *ir.Value, p *pointer, address *ir.Value, from provenance) {
	site, loadedAt := siteOf(check.RawAccess, v, nil), r.Func.Int(ir.I64, check.UnknownPlace)
	for _, source := range from.sources {
		peer, at := r.describe(source)
		if at != nil && len(from.sources) == 1 && !from.isMixed { // so the load dominates the access
			loadedAt = at()
		}
		isKnown := slices.ContainsFunc(site.Peers, func(other *ir.Site) bool { return other.Pos == peer.Pos })
		if !isKnown && len(site.Peers) < maxSources {
			site.Peers = append(site.Peers, peer)
		}
	}
	build.Fault(r.b, cond, site, address, p.root, loadedAt)
}
