package specialize

import (
	"slices"
	"sync"
	"time"

	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/launch"
)

// Specialising stops where it would mean compiling at every launch.
const (
	maxChanges     = 2  // an input that has changed so often is read at run time from then on
	maxSpecialised = 12 // after so many variants, every input that can be is read at run time
	// A kernel of largeSize operations takes a tenth of a second for each variant, so it gets fewer.
	largeSize           = 20_000
	maxLargeChanges     = 1
	maxLargeSpecialised = 2
)

// usefulSlack is the slack that code may count on if an argument has at least as much.
const usefulSlack = 4096

// family is a kernel, lowered for one set of image formats and samplers.
//
// A launch is described by a list of numbers: the value of each of Inputs, one for the range, one for the index tests
// that must pass, one for each parameter's memory, and the device's own. A variant serves the launches that agree with
// it in the numbers that it was compiled for.
type family struct {
	kernel *ir.Kernel
	traits
	shelf *Shelf // nil unless its code may be kept on disk

	inlines bool // even what could be subroutines

	mu       sync.Mutex
	core     *lower.Program // nil while all that was needed has come from disk
	lowering time.Duration

	// The history of what was compiled, under the lock of the variants' cache.
	changes  []int // how often each input has changed
	compiled int
	previous []uint64 // the description of the latest launch that was compiled for
}

// traits is what choosing a variant needs to know of the lowered kernel.
type traits struct {
	Grouped  bool
	Large    bool
	Calls    bool // it has subroutines
	Inputs   []ir.Input
	Required int // how many of the first inputs every variant must know

	IndexTests []term
	Shared     []int // the parameters whose memory may overlap
}

// choice is the launches that a variant is for.
type choice struct {
	family      *family
	description []uint64
	ignored     []bool // the numbers that do not matter to it
	// twin is the family without subroutines, if that is whose code the variant found on disk.
	twin *family
}

func traitsOf(kernel *ir.Kernel, program *lower.Program, specialise bool) traits {
	core := program.Func
	f := traits{Grouped: analysis.FindFeatures(core).NeedsGroupSize(), Calls: program.InlinedSize > 0,
		Large: max(core.Size(), program.InlinedSize) >= largeSize}
	add := func(in ir.Input) {
		if !slices.Contains(f.Inputs, in) {
			f.Inputs = append(f.Inputs, in)
		}
	}
	addDimensions := func(kind ir.InputKind) {
		for d := range uint16(3) {
			add(ir.Input{Kind: kind, Index: d})
		}
	}
	if f.Grouped {
		addDimensions(ir.InputLocalSize)
	}
	for i, param := range kernel.Params {
		switch param.Kind {
		case ir.ParamLocal:
			add(ir.Input{Kind: ir.InputSize, Index: uint16(i)})
		case ir.ParamBuffer, ir.ParamImage:
			f.Shared = append(f.Shared, i)
		}
	}
	f.Required = len(f.Inputs)
	if specialise && !f.Calls { // The code without subroutines would have other tests.
		_, f.IndexTests = indexTests(core)
	}
	if specialise && !kernel.Fitted {
		addDimensions(ir.InputGlobalSize)
		addDimensions(ir.InputGlobalOffset)
		if f.Grouped {
			addDimensions(ir.InputNumGroups)
		}
		for v := range ir.Values(core.Blocks) {
			// Knowing a float saves next to nothing.
			if v.Op == ir.OpInput && v.Type.IsInt() {
				add(ir.UnpackInput(v.Imm))
			} else if v.IsAccess() && v.Access().Object.IsParam {
				add(ir.Input{Kind: ir.InputSize, Index: uint16(v.Access().Object.Param)})
			}
		}
	}
	return f
}

// inlined returns a family like f, but with no subroutines.
func (f *family) inlined() *family {
	twin := &family{kernel: f.kernel, traits: f.traits, inlines: true}
	if f.shelf != nil {
		twin.shelf = f.shelf.under("inlined")
	}
	return twin
}

// The bits of the number that describes a range.
const (
	isNarrow = 1 << iota
	hasNegativeIDs
)

func describeRange(r *launch.Range) uint64 {
	const limit = analysis.NarrowLimit
	number := uint64(isNarrow)
	for d, size := range &r.Global {
		if first := int64(r.Offset[d]); size >= limit || first <= -limit || first >= limit-int64(size) {
			return 0
		} else if first < 0 {
			number |= hasNegativeIDs
		}
	}
	return number
}

// The bits of the number that describes a parameter's memory. Above them is its analysis.Buffer.Overlap.
const (
	hasSlack = 1 << iota
	isSmall
	isUnbounded
	overlapUnit
)

// describe appends a launch's description to numbers.
func (f *family) describe(l *launch.Launch, numbers []uint64) []uint64 {
	start, count := len(numbers), len(f.Inputs)+2+len(l.Args)
	numbers = slices.Grow(numbers, count)[:start+count]
	inputs, memories := numbers[start:][:len(f.Inputs)], numbers[start+len(f.Inputs)+2:]
	l.ReadInputs(f.kernel, f.Inputs, inputs)
	numbers[start+len(inputs)], numbers[start+len(inputs)+1] = describeRange(&l.Range), f.passedTests(l)
	for i := range memories {
		arg, number := &l.Args[i], uint64(i)*overlapUnit
		if arg.Slack >= usefulSlack && len(arg.Bytes) > 0 {
			number |= hasSlack
		}
		if arg.Unbounded {
			number |= isUnbounded
		} else if len(arg.Bytes) < 1<<30 {
			number |= isSmall
		}
		memories[i] = number
	}
	for n, i := range f.Shared {
		for _, j := range f.Shared[:n] {
			if len(l.Args[j].Bytes) > 0 && l.Args[i].Overlaps(&l.Args[j]) {
				mergeOverlaps(memories, i, j)
			}
		}
	}
	return numbers
}

func mergeOverlaps(numbers []uint64, i, j int) {
	from, to := numbers[i]/overlapUnit, numbers[j]/overlapUnit
	for k, number := range numbers {
		if number/overlapUnit == from {
			numbers[k] = to*overlapUnit + number%overlapUnit
		}
	}
}

func (c *choice) suits(description []uint64) bool {
	own := c.description[:len(description)]
	for i, number := range description {
		if number != own[i] && !c.ignored[i] {
			return false
		}
	}
	return true
}

// choose decides what to compile for a launch that no variant suits.
func (f *family) choose(description []uint64) *choice {
	c := &choice{family: f, description: slices.Clone(description), ignored: make([]bool, len(description))}
	changes, variants := maxChanges, maxSpecialised
	if f.Large {
		changes, variants = maxLargeChanges, maxLargeSpecialised
	}
	for i := f.Required; i < len(f.Inputs); i++ {
		if f.previous != nil && f.previous[i] != description[i] {
			f.changes[i]++
		}
		c.ignored[i] = f.changes[i] >= changes || f.compiled >= variants
	}
	f.previous, f.compiled = c.description, f.compiled+1
	return c
}

// shelf is where the variant's code may be on disk, or nil.
func (c *choice) shelf(f *family, strategy *abi.Strategy) *Shelf {
	if f.shelf == nil {
		return nil
	}
	shelf := f.shelf.under(*c.facts(), c.passedTests(), strategy)
	shelf.family = f
	return shelf
}

func (c *choice) passedTests() uint64 { return c.description[len(c.family.Inputs)+1] }

func (c *choice) facts() *analysis.Facts {
	f := c.family
	facts, ofRange := &analysis.Facts{Inputs: make(map[ir.Input]uint64, len(f.Inputs))}, c.description[len(f.Inputs)]
	facts.Narrow, facts.NegativeIDs = ofRange&isNarrow != 0, ofRange&hasNegativeIDs != 0
	if facts.Fitted = f.kernel.Fitted; facts.Fitted && f.kernel.SubGroupSize != 0 {
		facts.SubGroup = [3]int{f.kernel.SubGroupSize, 1, 1}
	}
	for i, in := range f.Inputs {
		if !c.ignored[i] {
			facts.Inputs[in] = c.description[i]
		}
	}
	for _, number := range c.description[len(f.Inputs)+2:][:len(f.kernel.Params)] {
		facts.Buffers = append(facts.Buffers, analysis.Buffer{Overlap: int(number / overlapUnit),
			Slack: int(number&hasSlack) * usefulSlack, Small: number&isSmall != 0, Unbounded: number&isUnbounded != 0})
	}
	return facts
}
