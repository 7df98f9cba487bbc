package sanitize

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// Two accesses race if they share a byte, are by different work-items, are not both reads or both atomics in each
// other's scope, and neither a barrier with the right fence nor a release and an acquire lie between them. Each granule
// of shared memory has up to three shadow cells, which hold the tags of a writer, a reader and an atomic update. An
// access stores its tag and then reads the other kinds' cells, so whichever of two comes second sees the race. This
// file decides which accesses are instrumented, and with which cells.

// accessKind is how an access takes part in races.
type accessKind uint8

const (
	atomicRead accessKind = iota // an atomic load, or a compare-and-swap that changed nothing
	read
	atomicUpdate
	write
	update // a write that also stands for the read before it, as in x += y
	accessKinds
)

// sharedAccess is an access that may race.
type sharedAccess struct {
	value           *ir.Value
	kind            accessKind
	aliasSet        *aliasSet
	site            *ir.Site
	number          int64         // of its site in its space
	controlsBarrier bool          // as in ir.Site
	failed          *sharedAccess // what a compare-and-swap is when it fails
}

// aliasSet is an object, or the arguments that overlap in memory.
type aliasSet struct {
	has       [accessKinds]bool
	hasNarrow bool
	granule   int64 // no access takes only a part of one
	cells     map[*ir.Object]*cells
}

// cells are the shadows of one object. Those that nothing could race with are nil.
type cells struct {
	writer, atomic, reader *shadow
	// otherReader names a second reader. Without it, the first is only flagged as one of several.
	otherReader *shadow
}

type raceChecker struct {
	*sanitizer
	all       []*sharedAccess
	byValue   map[*ir.Value]*sharedAccess
	aliasSets map[any]*aliasSet
	formats   [ir.Global + 1]*tagFormat
	sync      synchronisation
	histories []*history
}

// checkRaces instruments the accesses that may race.
//
//	a[i] = x;
//	=>
//	a[i] = x; old = exchange(&writer[i], tag); if (conflicts(old) || conflicts(reader[i])) fault();
func (s *sanitizer) checkRaces() {
	r := &raceChecker{sanitizer: s, byValue: map[*ir.Value]*sharedAccess{}, aliasSets: map[any]*aliasSet{}}
	r.findAccesses()
	r.dropProvedSafe()
	if len(r.all) == 0 {
		return
	}
	if r.granules() > maxGranules {
		pass.Refuse("it has more than %d accesses to watch for races: check a part of it at a time", maxGranules)
	}
	r.findBarrierControl()
	r.findSynchronisation()
	slices.SortStableFunc(r.all, func(a, b *sharedAccess) int { // so a finding is mostly at the later of its two
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.value.Pos.Line, b.value.Pos.Line),
			cmp.Compare(a.value.Pos.Column, b.value.Pos.Column))
	})
	b := ir.NewBuilder(s.Func.Entry())
	body := b.Block.Values
	b.Block.Values = nil
	for _, space := range [...]ir.Space{ir.Local, ir.Global} {
		format := r.newTagFormat(b, space)
		if r.formats[space] = format; format != nil && r.sync.isFollowed {
			format.history = r.newHistory(b, format)
			r.histories = append(r.histories, format.history)
		}
	}
	b.Block.Values = append(b.Block.Values, body...)
	r.instrument()
}

// maxGranules bounds the instrumentation, which takes about a hundred operations for each granule of each access.
const maxGranules = 1 << 15

func (r *raceChecker) granules() (count int64) {
	for _, w := range r.all {
		count += w.value.AccessBytes() / w.aliasSet.granule
	}
	return count
}

func (r *raceChecker) instrument() {
	build.Rewrite(r.Func, func(b *ir.Builder, v *ir.Value) {
		switch w := r.byValue[v]; {
		case w != nil:
			refuseIfTooLarge(r.Func)
			r.instrumentAccess(b, w)
		case v.Op == ir.OpExtract:
			v.Args[0].Block.Append(v) // instrumenting a load may have ended its block
		default:
			r.perform(b, v)
		}
		for _, format := range r.formats {
			if v.Op == ir.OpBarrier && format != nil {
				format.passBarrier(b, v.Args[0])
			} else if v.Op == ir.OpSubGroupBarrier && format != nil {
				format.passSubGroupBarrier(b, v.Args[0])
			}
		}
	})
}

func (r *raceChecker) findAccesses() {
	excused := r.compareAndSwapReads()
	type place struct {
		object *ir.Object
		offset *ir.Value
		bytes  int64
	}
	reads := map[place]*sharedAccess{} // in this block, since the last barrier
	for _, b := range r.Func.Blocks {
		clear(reads)
		for _, v := range b.Values {
			if v.Op == ir.OpBarrier || v.Op == ir.OpSubGroupBarrier {
				clear(reads)
			}
			if !v.IsAccess() || excused[v] || !r.isShared(v.Access().Object) || r.allowances.Allows(v.Pos, check.DataRace) {
				continue
			}
			w, at := &sharedAccess{value: v, kind: write}, place{v.Access().Object, v.Args[0], v.AccessBytes()}
			switch earlier := reads[at]; {
			case v.Op == ir.OpLoad && v.IsAtomic():
				w.kind = atomicRead
			case v.IsAtomic():
				w.kind = atomicUpdate
			case v.Op == ir.OpLoad:
				w.kind, reads[at] = read, w
			case earlier != nil && earlier.value.Pos.Line == v.Pos.Line:
				w.kind, excused[earlier.value] = update, true
			}
			r.all = append(r.all, w)
		}
	}
	r.all = slices.DeleteFunc(r.all, func(w *sharedAccess) bool { return excused[w.value] })
	for _, w := range r.all {
		w.aliasSet, r.byValue[w.value] = r.aliasSetOf(w.value.Access().Object), w
	}
}

// dropProvedSafe forgets the accesses that cannot race, and fits each alias set's cells to the rest.
func (r *raceChecker) dropProvedSafe() {
	r.conflictSets = r.findConflictSets()
	r.Proofs = r.ProofsFor(r.Layout)
	clear(r.byValue)
	for i, proved := range r.Proofs {
		for _, w := range r.conflictSets[i] {
			if proved == 0 {
				r.byValue[w.value] = w
			}
		}
	}
	r.all = slices.DeleteFunc(r.all, func(w *sharedAccess) bool { return r.byValue[w.value] == nil })
	for _, w := range r.all {
		if w.value.Op == ir.OpAtomic && w.value.Atomic == ir.AtomicCmpXchg {
			w.failed = &sharedAccess{value: w.value, kind: atomicRead, aliasSet: w.aliasSet}
			r.all, w.aliasSet.has[atomicRead] = append(r.all, w.failed), true
		}
		w.aliasSet.has[w.kind], w.aliasSet.hasNarrow = true, w.aliasSet.hasNarrow || isNarrow(w.value)
		w.aliasSet.granule = min(w.aliasSet.granule, granuleOf(w.value))
	}
}

// isShared reports whether work-items share an object and may, through some argument, change it.
func (r *raceChecker) isShared(object *ir.Object) bool {
	return !object.IsShadow &&
		(object.Space == ir.Local || object.Space == ir.Global || object.IsParam && r.args[object.Param].isShared)
}

func (r *raceChecker) aliasSetOf(object *ir.Object) *aliasSet {
	key, granule := any(object), int64(maxGranule)
	if object.IsParam {
		key, granule = r.args[object.Param].aliasSet, r.args[object.Param].granule()
	}
	if r.aliasSets[key] == nil {
		r.aliasSets[key] = &aliasSet{granule: maxGranule, cells: map[*ir.Object]*cells{}}
	}
	r.aliasSets[key].granule = min(r.aliasSets[key].granule, granule)
	return r.aliasSets[key]
}

// granuleOf is the largest granule that an access takes whole. Up to a word, it trusts the alignment that the
// language demands, whose lack is reported anyway.
func granuleOf(v *ir.Value) int64 {
	granule := lowestBit(v.AccessBytes() | maxGranule)
	for granule > min(v.Access().Align, 4) && !analysis.IsMultiple(v.Args[0], granule) {
		granule /= 2
	}
	return granule
}

// compareAndSwapReads finds the plain reads that only guess what a compare-and-swap will find. A stale guess
// does no harm, so they are no race unless the launch is strict.
func (r *raceChecker) compareAndSwapReads() map[*ir.Value]bool {
	reads := map[*ir.Value]bool{}
	for swap := range ir.Values(r.Func.Blocks) {
		if swap.Op != ir.OpAtomic || swap.Atomic != ir.AtomicCmpXchg || r.launch.Strict {
			continue
		}
		seen := map[*ir.Value]bool{}
		for work := []*ir.Value{swap.Args[1]}; len(work) > 0; work = work[1:] {
			v := work[0]
			if v.Op == ir.OpLoad && !v.IsAtomic() && v.Access().Object == swap.Access().Object {
				reads[v] = true
			} else if !seen[v] && onlyMovesBits(v.Op) {
				seen[v], work = true, append(work, v.Args...)
			}
		}
	}
	return reads
}

// onlyMovesBits holds for the operations with which a value is read through a union or a cast.
func onlyMovesBits(op ir.Op) bool {
	switch op {
	case ir.OpPhi, ir.OpExtract, ir.OpBitcast, ir.OpZExt, ir.OpTrunc, ir.OpShl, ir.OpShrU, ir.OpAnd, ir.OpOr:
		return true
	}
	return false
}

// cellsOf gives an access's object at most three cells for each granule.
func (r *raceChecker) cellsOf(w *sharedAccess, format *tagFormat) *cells {
	g, object := w.aliasSet, w.value.Access().Object
	if g.cells[object] == nil {
		shadowIf := func(needed bool, role string) *shadow {
			if !needed {
				return nil
			}
			return r.newShadow(object, role, g.granule, int64(format.t.Bytes()), 0)
		}
		writes := g.has[write] || g.has[update]
		g.cells[object] = &cells{
			writer: shadowIf(writes, "writer"), atomic: shadowIf(g.has[atomicUpdate], "atomic"),
			reader:      shadowIf(g.has[read] || g.has[atomicRead] && (writes || g.hasNarrow), "reader"),
			otherReader: shadowIf(g.has[read] && (!writes || !g.has[atomicUpdate]), "reader2"),
		}
	}
	return g.cells[object]
}

func spaceOf(v *ir.Value) ir.Space { return min(v.Access().Object.Space, ir.Global) }
