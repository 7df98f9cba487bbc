// Package simd turns one work-item's code into code that takes a box of the range through a vector unit.
// It knows no instruction set.
//
// A batch is the work-items that run together: one or more chunks, each as many lanes as a register holds.
// The work is done in two steps. The first stays scalar: it wraps the kernel in loops over groups and batches, and
// cuts it at its barriers (ir.StageGroup). The second makes vectors of whatever differs between the lanes of a
// batch, and masks of the branches that do (ir.StageMachine).
package simd

import (
	"errors"
	"slices"

	"github.com/kiln/kiln/internal/backend"
	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// The optional parts of the pass.
const (
	passInterleave = "interleave" // several chunks in a batch
	passRagged     = "ragged"     // one work-item at a time, where lanes would only gather and wait
	passStretch    = "stretch"    // there, one poll and one pair of checks for many rounds of a loop
	passInterior   = "interior"   // a copy of an inner loop, with no masks or checks, for the rounds far from any edge
	passAcross     = "across"     // the rounds of that copy as lanes, where there are too few work-items
	passRegions    = "regions"    // plain loops between barriers that all work-items reach together
	passTrim       = "trim"       // leaving out the batches that have nothing to do in a region
	passContiguous = "contiguous" // whole-register accesses in place of gathers and scatters
	passRecords    = "records"    // pieces and transposition, where each lane has several adjacent elements far from the others'
	passFields     = "fields"     // one load for neighbouring fields, where each would be checked and gathered
	passRows       = "rows"       // several rounds at once of a loop that walks along a row in each lane
	passTall       = "tall"       // batches of several rows, where those share their loads or are transposed
	passSideways   = "sideways"   // lanes along y or z, where memory runs that way
	passExits      = "exits"      // offsets worked out again after a loop, so that only its counter is blended
	passComponents = "components" // vector types left in the order of memory
	passPairs      = "pairs"      // sums of bytes in 16 bits
	passStream     = "stream"     // large outputs written past the caches
	passPrefetch   = "prefetch"   // asking for memory a round of a loop, or a tile, ahead
	passFloatAdd   = "floatadd"   // one update for a loop that retries a compare-and-swap to add to a float
	passTally      = "tally"      // a copy for each thread of a buffer that is only added to
	passSpeculate  = "speculate"  // the same, where a test at run time must show that they serve
)

// Passes names the parts that can be switched off.
func Passes() []string {
	return []string{passInterleave, passRagged, passStretch, passInterior, passAcross, passRegions, passTrim, passContiguous, passSpeculate,
		passRecords, passFields, passRows, passTall, passSideways, passExits, passComponents, passPairs, passStream, passPrefetch, passTally, passFloatAdd}
}

// TileSide is the size of a tile, for the programs that want them.
const TileSide = 32

// Program is a kernel ready for a back end, with all that is needed to call it.
type Program struct {
	Func *ir.Func
	Frame
	Batch Batch
	// Grouped says that the box counts groups. Otherwise the kernel has no use for groups, and it counts work-items.
	Grouped bool
	// Waits says that a work-item may wait for another, which may be in an earlier group.
	Waits bool
	// Work estimates the cost of one work-item.
	Work uint64
	// Tiled says that boxes of work-items should be small squares, not rows.
	Tiled   bool
	Tallies []Tally
	Remarks []Remark

	writers         *analysis.Writers
	prefetches      map[*ir.Access]int64
	prefetchesTiles bool
	privates        []*ir.Object // where the work-items' private arrays lie
	streamed        []*ir.Object
	oneBatch        bool // a group is a single batch
}

// NeedsGroupSize reports whether Compile must be told the local size for a function of ir.StageCore.
func NeedsGroupSize(f *ir.Func) bool {
	s := survey(f)
	return s.barriers || s.localMemory || s.groupIDs || s.mayWait
}

var errApart = errors.New("internal error: the loop over batches differs between lanes")

// Compile consumes an optimised function of ir.StageCore.
func Compile(unit *pass.Unit, target backend.Target) (*Program, error) {
	if !survey(unit.Func).barriers {
		return compile(unit, target)
	}
	// Once its regions are copied and untangled, a value that the group shares may no longer be plainly so.
	// Rounds rely on no such value.
	p, err := compile(pass.NewUnit(unit.Func.Clone(), unit.Facts, unit.Options), target)
	if errors.Is(err, errApart) {
		unit.Disabled = append(slices.Clip(unit.Disabled), passRegions)
		return compile(unit, target)
	}
	return p, err
}

type compilation struct {
	*pass.Unit
	target  backend.Target
	program *Program
	plan    *plan
}

var pipeline = pass.Pipeline[*compilation]{
	pass.Required("prepare", func(c *compilation) { prepare(c.Func, c.Facts) }),
	pass.Optional(passFloatAdd, func(c *compilation) bool { return survey(c.Func).mayWait && addFloatsAtOnce(c.Func) }).Then(opt.Tidy),
	pass.Required("group", (*compilation).group),
	pass.Required("vectorize", func(c *compilation) {
		c.plan.copyInteriors(c.Func)
		if c.program.Func = vectorize(c.Func, c.Unit, c.target, c.program); c.program.Func != nil {
			c.Func = c.program.Func
		}
	}),
}

func compile(unit *pass.Unit, target backend.Target) (*Program, error) {
	c := &compilation{Unit: unit, target: target}
	if err := pipeline.Run(c); err != nil {
		return nil, err
	}
	if c.program.Func == nil {
		return nil, errApart
	}
	return c.program, c.program.finish()
}

func (c *compilation) group() {
	f := c.Func
	work, pollBatches, additions := addPolls(c.Unit)
	plan := makePlan(f, c.Unit, c.target.Traits(), work)
	plan.pollBatches, plan.reports = pollBatches, plan.reports || pollBatches
	p := &Program{Batch: plan.batch, Grouped: plan.grouped, Waits: plan.yields, Work: work, writers: plan.shapes.writers,
		oneBatch: plan.grouped && plan.batch.Count(plan.local) == [3]int{1, 1, 1}}
	p.Tiled, p.prefetches = plan.tiled, planPrefetches(plan)
	p.prefetchesTiles = plan.tiled && len(plan.shapes.loops.All) == 0 && plan.Enabled(passPrefetch)
	p.planTraffic(f, plan, additions)
	p.start()

	plan.remarkOnLoops()
	c.Func, c.program, c.plan = buildGroup(f, plan, p), p, plan
	p.Remarks = plan.remarks
}

// traits is what a kernel makes use of.
type traits struct {
	barriers, yields, localMemory, groupIDs bool
	mayWait                                 bool // it reads what another work-item may be about to change
	reports                                 bool // it may have to say where it is
}

func survey(f *ir.Func) traits {
	var t traits
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			switch v.Op {
			case ir.OpBarrier, ir.OpYield:
				t.barriers, t.yields = true, t.yields || v.Op == ir.OpYield
			case ir.OpLocalID, ir.OpGroupID:
				t.groupIDs = true
			case ir.OpLoad, ir.OpStore, ir.OpAtomic:
				t.localMemory = t.localMemory || v.Access().Object.Space == ir.Local
				t.mayWait = t.mayWait || v.Op == ir.OpAtomic || v.Flags&ir.Volatile != 0
			}
			t.reports = t.reports || v.Op == ir.OpFault || v.Op == ir.OpPoll || v.Suspends() || v.Flags&ir.Checked != 0
		}
	}
	return t
}
