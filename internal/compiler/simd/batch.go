package simd

import (
	"slices"

	"github.com/kiln/kiln/internal/backend"
	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

const (
	maxChunks = 8
	// maxInterleavedCost bounds the code that several chunks may come to, for the sake of compile time.
	maxInterleavedCost = 2400
	// costPerGather is the arithmetic for each gathered element above which lanes pay even in a ragged loop.
	costPerGather = 10
)

// Batch is a box of work-items that run together, with x varying fastest. All its sizes are powers of two.
type Batch struct {
	Size  [3]int
	Chunk int // lanes in a register
}

// Lanes is the number of work-items in the batch.
func (b Batch) Lanes() int { return b.Size[0] * b.Size[1] * b.Size[2] }

// Chunks is the number of registers that a 32-bit value takes.
func (b Batch) Chunks() int { return max(1, b.Lanes()/b.Chunk) }

// DetailBytes is the room that one value of a request takes.
func (b Batch) DetailBytes() int { return 8 * b.Chunks() * b.Chunk }

// Place is how far a lane is from the first in each dimension.
func (b Batch) Place(lane int) [3]int {
	return [3]int{lane % b.Size[0], lane / b.Size[0] % b.Size[1], lane / b.Size[0] / b.Size[1]}
}

// Count is how many batches it takes to cover a group in each dimension.
func (b Batch) Count(local [3]int) (count [3]int) {
	for d := range count {
		count[d] = (local[d] + b.Size[d] - 1) / b.Size[d]
	}
	return count
}

// offset is how much more a value with these steps is in a lane than in the first.
func (b Batch) offset(step [3]int64, lane int) int64 {
	at := b.Place(lane)
	return step[0]*int64(at[0]) + step[1]*int64(at[1]) + step[2]*int64(at[2])
}

// plan is how a kernel is to be run.
type plan struct {
	*pass.Unit
	traits
	grouped     bool
	tiled       bool
	pollBatches bool
	alone       bool   // there are so few work-items that each runs by itself
	local       [3]int // the group size, if it is known
	batch       Batch
	shapes      *uniformity // with the whole group as lanes
	remarks     []Remark
}

func makePlan(f *ir.Func, unit *pass.Unit, target backend.Traits, work uint64) *plan {
	p := &plan{Unit: unit, traits: survey(f)}
	// Without a known global size, expect long rows.
	extent := [3]int{1 << 20, 1, 1}
	for d := range extent {
		size, _ := p.Facts.Input(ir.InputLocalSize, d)
		p.local[d] = int(size)
		if size, known := p.Facts.Input(ir.InputGlobalSize, d); known {
			extent[d] = int(min(size, 1<<20))
		}
	}
	p.grouped = p.barriers || p.localMemory || p.groupIDs && p.local[0]%target.Lanes == 0
	lanes := Batch{Size: [3]int{target.Lanes, 1, 1}}
	if p.grouped {
		extent, lanes.Size = p.local, p.local
	}
	p.analyse(f, lanes)
	p.chooseBatch(f, extent, target, work)
	return p
}

// chooseBatch also rewrites the loops that the choice calls for.
func (p *plan) chooseBatch(f *ir.Func, extent [3]int, target backend.Traits, work uint64) {
	layout, chunks := p.chooseLayout(f, extent, target.Lanes), 1
	// Few work-items with much to do are better spread over threads than over lanes.
	items, heavy := extent[0]*extent[1]*extent[2], !p.grouped && work >= heavyWork
	p.alone = p.Enabled(passRagged) && (p.grouped && items == 1 || heavy && (items <= max(p.Facts.Threads, target.Lanes/4) ||
		items < p.Facts.Threads*target.Lanes && p.hasOnlyIndependentLoops()))
	// Lanes that wait for memory to change mostly wait for one another.
	if p.Enabled(passInterleave) && !p.yields {
		chunks = wantedChunks(f, p.shapes, target, layout)
	}
	unrolled := p.Enabled(passRows) && !p.alone && extent[0] > 1 && layout.along == 0 && p.unrollRows(f, target.Lanes)
	if unrolled {
		p.reshaped(f, passRows)
	}
	for chunks > 1 && (unrolled && chunks*analysis.BlocksCost(f.Blocks) > maxInterleavedCost ||
		heavy && items < chunks*target.Lanes*p.Facts.Threads) {
		chunks /= 2
	}
	p.batch = fitBatch(extent, target.Lanes, chunks, layout)
	if p.alone || p.Enabled(passRagged) && !p.barriers && layout.along == 0 && p.shapes.isRagged() {
		p.batch.Size = [3]int{1, 1, 1}
		if p.Enabled(passStretch) && p.stretchLoops(f) {
			p.reshaped(f, passStretch)
		}
	} else if p.Enabled(passFields) && p.joinFields(f) {
		opt.Tidy(f)
		prepare(f, p.Facts)
		p.reshaped(f, passFields)
	}
}

func (p *plan) analyse(f *ir.Func, lanes Batch) {
	loops := build.Normalize(f)
	build.CloseLoops(f, loops)
	p.shapes = analyse(f, loops, lanes, analysis.FindWriters(f.Blocks, p.Facts))
}

// reshaped brings the plan up to date after a pass has changed f.
func (p *plan) reshaped(f *ir.Func, pass string) {
	opt.Tidy(f)
	p.analyse(f, p.shapes.batch)
}

// wantedChunks is how many chunks to run side by side. More hide latency and share the scalar work, until they
// run out of registers or, in a loop of uneven length, wait for one another.
func wantedChunks(f *ir.Func, shapes *uniformity, target backend.Traits, l layout) int {
	cost, pressure, chunks := 0, 0, 4
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if !shapes.of(v).isUniform() || v.Op == ir.OpStore {
				cost += analysis.Cost(v)
			}
			if v.Flags&ir.Checked != 0 {
				cost += 8
			}
		}
	}
	for _, loop := range shapes.loops.All {
		if loop.Inner {
			need := shapes.pressure(loop.Blocks)
			if shapes.waitsOnItself(loop) {
				if need = need * 2 / 3; len(shapes.loops.All) == 1 {
					chunks = maxChunks
				}
			}
			pressure = max(pressure, need)
		}
		if shapes.isUneven(loop) {
			chunks = min(chunks, 2)
		}
		if l == (layout{}) && shapes.readsColumns(loop) {
			return 1
		}
	}
	// Without a loop, a value that is spilled is stored and loaded just once, which costs less than waiting.
	if len(shapes.loops.All) == 0 {
		if pressure = shapes.pressure(f.Blocks) * 2 / 3; l.tall {
			chunks = maxChunks
		}
	}
	for chunks > 1 && (chunks*pressure > target.Registers || chunks*cost > maxInterleavedCost) {
		chunks /= 2
	}
	return chunks
}

// waitsOnItself reports whether a round of a loop takes much longer to come out than to issue, so that spills
// for another chunk would be hidden.
func (a *uniformity) waitsOnItself(loop *ir.Loop) bool {
	ready, cost := map[*ir.Value]int{}, 0
	for _, phi := range loop.Header.Phis() {
		ready[phi] = 1
	}
	longest := 0
	for _, b := range loop.Blocks {
		for _, v := range b.Values {
			if a.of(v).kind != varying {
				continue
			}
			latency := analysis.Cost(v)
			if cost += latency; v.Type.IsFloat() || v.Op == ir.OpMul || v.Op == ir.OpLoad {
				latency = 2*latency + 2*min(latency, 1)
			}
			for _, arg := range v.Args {
				if ready[arg] > 0 && (b != loop.Header || v.Op != ir.OpPhi) {
					ready[v] = max(ready[v], ready[arg]+latency)
				}
			}
			longest = max(longest, ready[v])
		}
	}
	return longest > cost
}

// isUneven reports whether neighbouring work-items may go round a loop very different numbers of times.
func (a *uniformity) isUneven(loop *ir.Loop) bool {
	return a.divergent[loop.Index] && slices.ContainsFunc(loop.Blocks, func(b *ir.Block) bool {
		leaves := slices.ContainsFunc(b.Succs, func(s *ir.Block) bool { return !a.loops.Holds(loop, s) })
		return leaves && !a.followsIDs(b.Cond, 4)
	})
}

// readsColumns reports whether each lane walks along a row of its own in a loop. The lines that all of them are in
// the middle of must fit in the cache, often in one set of it.
func (a *uniformity) readsColumns(loop *ir.Loop) bool {
	return slices.ContainsFunc(loop.Blocks, func(b *ir.Block) bool {
		return slices.ContainsFunc(b.Values, func(v *ir.Value) bool {
			return v.Op == ir.OpLoad && abs(a.of(v.Args[0]).step[0]) >= 8*cacheLine && followsCounter(v.Args[0], loop, 5)
		})
	})
}

// isRagged reports whether the kernel's inner loops all walk, for uneven lengths, along a different stretch of
// memory in each work-item and do little else, as over the rows of a sparse matrix. Lanes would gather what one
// work-item alone reads in order, and wait for the longest row, so such a kernel runs one work-item at a time.
func (a *uniformity) isRagged() bool {
	for _, loop := range a.loops.All {
		if !loop.Inner {
			continue
		}
		walks, gathers, cost := false, 0, 0
		for _, b := range loop.Blocks {
			for _, v := range b.Values {
				cost += analysis.Cost(v)
				if v.IsAccess() && v.Access().Object.Space != ir.Private && a.isScattered(v) {
					gathers += int(max(v.Count, 1))
					walks = walks || followsCounter(v.Args[0], loop, 5)
				}
			}
		}
		if !a.divergent[loop.Index] || !walks || cost > costPerGather*gathers {
			return false
		}
	}
	return len(a.loops.All) > 0
}

// isScattered reports whether the lanes of an access may each touch a line of their own.
func (a *uniformity) isScattered(access *ir.Value) bool {
	s := a.of(access.Args[0])
	return s.kind == varying || abs(s.step[0]) >= cacheLine
}

// followsCounter reports whether an offset is made from something that the loop steps by a small constant.
func followsCounter(v *ir.Value, loop *ir.Loop, depth int) bool {
	if v.Op == ir.OpPhi && v.Block == loop.Header {
		next := v.Args[loop.Header.PredIndex(loop.Latches[0])]
		return next.Op == ir.OpAdd && next.Args[0] == v && next.Args[1].IsConst() && abs(next.Args[1].Int()) <= 16
	}
	return depth > 0 && v.Effect() == ir.Pure &&
		slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return followsCounter(arg, loop, depth-1) })
}

// pressure estimates how many vector registers one chunk needs at once for the values that blocks compute.
func (a *uniformity) pressure(blocks []*ir.Block) int {
	inside := make(map[*ir.Block]bool, len(blocks))
	for _, b := range blocks {
		inside[b] = true
	}
	live := map[*ir.Value]bool{}
	now, most := 0, 0
	use := func(v *ir.Value) {
		if v.Op == ir.OpExtract {
			// A load from one place along the row is a broadcast, made as it is needed.
			if place := a.of(v.Args[0].Args[0]); place.kind != varying && place.step[0] == 0 &&
				v.Args[0].Access().Object.Space != ir.Private {
				return
			}
		}
		if a.of(v).kind == varying && v.Type != ir.Tuple && inside[v.Block] && !live[v] {
			live[v] = true
			now += v.Type.Bytes() / 4
		}
	}
	for _, phi := range blocks[0].Phis() {
		for _, arg := range phi.Args {
			use(arg)
		}
	}
	for i := len(blocks) - 1; i >= 0; i-- {
		for j := len(blocks[i].Values) - 1; j >= 0; j-- {
			v := blocks[i].Values[j]
			if most = max(most, now); live[v] {
				now -= v.Type.Bytes() / 4
			}
			if v.Op != ir.OpPhi || i > 0 {
				for _, arg := range v.Args {
					use(arg)
				}
			}
		}
	}
	return most
}
