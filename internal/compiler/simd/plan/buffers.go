package plan

import (
	"maps"
	"slices"
	"sync"

	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/compiler/simd/frame"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// The choices that cut the traffic between caches and memory: which buffers to stream, and which to privatise.

const (
	// minLargeBytes is the size below which a buffer soon sits in the caches, and so needs no prefetching.
	minLargeBytes = 1 << 20
	// minStreamedBytes is the size from which an output would not stay in the caches anyway.
	minStreamedBytes = 16 << 20
	// lockedCost is how many elements of threads' copies can be added up for the price of one locked update.
	lockedCost = 8
)

// IsLarge reports whether an object may be too large for the caches.
func IsLarge(object *ir.Object, facts *analysis.Facts) bool {
	size, known := facts.Size(object)
	return !frame.Holds(object) && (!known || size >= minLargeBytes)
}

// IsStreamed reports whether stores to an object should bypass the caches.
func (p *Plan) IsStreamed(object *ir.Object) bool {
	return object.IsParam &&
		slices.Contains(p.Streamed, object.Param)
}

// IsPrivatised reports whether each thread adds to a copy of its own of an object.
func (p *Plan) IsPrivatised(object *ir.Object) bool {
	return object.IsParam &&
		slices.ContainsFunc(p.Reductions, func(r abi.Reduction) bool { return r.Param == object.Param })
}

// chooseBuffers streams the large buffers that are only stored to. It privatises those that are only added to, if the
// locks that this saves outweigh the merging of the copies.
func (p *Plan) chooseBuffers(k *Kernel, work Work) {
	accesses := map[*ir.Object][]*ir.Value{}
	for v := range ir.Values(k.Func.Blocks) {
		if v.IsAccess() && !frame.Holds(v.Access().Object) {
			accesses[v.Access().Object] = append(accesses[v.Access().Object], v)
		}
	}
	items, threads, used := uint64(1), uint64(k.Facts.Threads), analysis.FindUsed(k.Func)
	for d := range 3 {
		size, _ := k.Facts.Input(ir.InputGlobalSize, d)
		items = min(items*uint64(min(size, 1<<24)), 1<<32)
	}
	hasFences := ir.ContainsFunc(k.Func.Blocks, (*ir.Value).IsScopedFence) // which may synchronise through any atomic
	orderMatters := sync.OnceValue(func() bool { return analysis.OrderMatters(k.Func, k.Facts, ir.Global) })
	buffers := slices.SortedFunc(maps.Keys(accesses), func(a, b *ir.Object) int { return a.Param - b.Param })
	for _, buffer := range buffers {
		size, known := k.Facts.Size(buffer)
		aliases := func(other *ir.Object) bool { return other != buffer && k.Facts.MayOverlap(buffer, other) }
		if !known || slices.ContainsFunc(buffers, aliases) {
			continue
		}
		mem, onlyStores, onlyAdds := accesses[buffer][0].Mem, true, true
		for _, v := range accesses[buffer] {
			onlyStores = onlyStores && v.Op == ir.OpStore
			onlyAdds = onlyAdds && v.Op == ir.OpAtomic && v.Atomic == ir.AtomicAdd && !used[v.ID] && v.Mem == mem &&
				(v.Access().Order == ir.Relaxed && !hasFences || !orderMatters())
		}
		if k.Enabled(Stream) && onlyStores && size >= minStreamedBytes && !p.MayWait && !p.ScalarLanes {
			p.Streamed = append(p.Streamed, buffer.Param)
		}
		updates, elements := items*min(work.Atomics[buffer], 1<<20), uint64(size)/uint64(mem.Bytes())
		if k.Enabled(Privatise) && onlyAdds && updates*lockedCost > elements*threads*(threads-1) {
			p.Reductions = append(p.Reductions, abi.Reduction{Param: buffer.Param, ElementBytes: mem.Bytes()})
		}
	}
}
