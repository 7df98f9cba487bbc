package cpu

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lanes"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/lower"
	"github.com/kiln/kiln/internal/native"
	"github.com/kiln/kiln/internal/opt"
)

// Specialising stops where it would mean compiling at every launch.
const (
	maxChanges     = 2  // an input that has changed so often is read at run time from then on
	maxSpecialised = 12 // after so many variants, all that can be are
	maxVariants    = 32 // kept at once
)

// usefulSlack is the slack that code may count on if an argument has at least as much.
const usefulSlack = 4096

// family is a kernel, lowered for one set of image formats and samplers, and the code made from it.
//
// A launch is described by a list of numbers: the value of each of inputs, one for the range, and one for each
// parameter's memory. A variant serves the launches that agree with it in the numbers that it was compiled for.
type family struct {
	kernel   *ir.Kernel
	core     *ir.Func
	inputs   []ir.Input
	required int   // how many of the first inputs every variant must know
	changes  []int // how often each input has changed
	variants []*variant
	compiled int
	latest   []uint64
}

// variant is code for some of a family's launches.
type variant struct {
	*lanes.Program
	routine     *native.Routine
	stackBytes  int
	description []uint64
	ignored     []bool       // the numbers that do not matter to it
	users       atomic.Int32 // launches, and the family while it keeps it
}

func (v *variant) release() {
	if v.users.Add(-1) == 0 {
		v.routine.Free()
	}
}

func newFamily(kernel *ir.Kernel, core *ir.Func, specialise bool) *family {
	f := &family{kernel: kernel, core: core}
	add := func(in ir.Input) {
		if !slices.Contains(f.inputs, in) {
			f.inputs = append(f.inputs, in)
		}
	}
	addDimensions := func(kind ir.InputKind) {
		for d := range uint16(3) {
			add(ir.Input{Kind: kind, Index: d})
		}
	}
	needsGroups := lanes.NeedsGroupSize(core)
	if needsGroups {
		addDimensions(ir.InputLocalSize)
	}
	for i, param := range kernel.Params {
		if param.Kind == ir.ParamLocal {
			add(ir.Input{Kind: ir.InputSize, Index: uint16(i)})
		}
	}
	f.required = len(f.inputs)
	if specialise {
		addDimensions(ir.InputGlobalSize)
		if addDimensions(ir.InputGlobalOffset); needsGroups {
			addDimensions(ir.InputNumGroups)
		}
		for _, b := range core.Blocks {
			for _, v := range b.Values {
				// Knowing a float saves next to nothing.
				if v.Op == ir.OpInput && v.Type.IsInt() {
					add(ir.UnpackInput(v.Imm))
				} else if lower.IsAccess(v) && v.Access().Object.IsParam {
					add(ir.Input{Kind: ir.InputSize, Index: uint16(v.Access().Object.Param)})
				}
			}
		}
	}
	f.changes = make([]int, len(f.inputs))
	return f
}

// The bits of the number that describes a parameter's memory. Above them is its opt.Buffer.Overlap.
const (
	hasSlack = 1 << iota
	isSmall
	overlapUnit
)

// describe appends a launch's description to numbers.
func (f *family) describe(l *launch.Launch, numbers []uint64) []uint64 {
	for _, in := range f.inputs {
		numbers = append(numbers, l.Input(f.kernel, in))
	}
	narrow := uint64(1)
	for d := range l.Global {
		if l.Global[d] >= opt.NarrowLimit || l.Offset[d] >= opt.NarrowLimit-l.Global[d] {
			narrow = 0
		}
	}
	numbers = append(numbers, narrow)
	first := len(numbers)
	for i := range l.Args {
		arg, number := &l.Args[i], uint64(i)*overlapUnit
		if arg.Slack >= usefulSlack && len(arg.Bytes) > 0 {
			number |= hasSlack
		}
		if len(arg.Bytes) < 1<<30 {
			number |= isSmall
		}
		numbers = append(numbers, number)
		for j := range i {
			if f.isShared(i) && f.isShared(j) && overlap(arg.Bytes, l.Args[j].Bytes) {
				mergeOverlaps(numbers[first:], i, j)
			}
		}
	}
	return numbers
}

func (f *family) isShared(param int) bool {
	return f.kernel.Params[param].Kind == ir.ParamBuffer || f.kernel.Params[param].Kind == ir.ParamImage
}

func address(memory []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(memory))) }

func overlap(a, b []byte) bool {
	return address(a) < address(b)+uintptr(len(b)) && address(b) < address(a)+uintptr(len(a))
}

func mergeOverlaps(numbers []uint64, i, j int) {
	from, to := numbers[i]/overlapUnit, numbers[j]/overlapUnit
	for k, number := range numbers {
		if number/overlapUnit == from {
			numbers[k] = to*overlapUnit + number%overlapUnit
		}
	}
}

// find returns the oldest variant that suits a launch, which is also the most specialised, or nil.
func (f *family) find(description []uint64) *variant {
next:
	for _, v := range f.variants {
		for i, number := range description {
			if number != v.description[i] && !v.ignored[i] {
				continue next
			}
		}
		return v
	}
	return nil
}

// newVariant decides what to compile for a launch that no variant suits.
func (f *family) newVariant(description []uint64) *variant {
	v := &variant{description: slices.Clone(description), ignored: make([]bool, len(description))}
	for i := f.required; i < len(f.inputs); i++ {
		if len(f.variants) > 0 && f.variants[len(f.variants)-1].description[i] != description[i] {
			f.changes[i]++
		}
		v.ignored[i] = f.changes[i] >= maxChanges || f.compiled >= maxSpecialised
	}
	return v
}

func (f *family) keep(v *variant) {
	if len(f.variants) == maxVariants {
		f.variants[0].release()
		f.variants = slices.Delete(f.variants, 0, 1)
	}
	v.users.Store(1)
	f.variants = append(f.variants, v)
	f.compiled++
}

// facts is what the compiler may assume for a variant.
func (f *family) facts(v *variant) *opt.Facts {
	facts := &opt.Facts{Inputs: make(map[ir.Input]uint64, len(f.inputs)), Narrow: v.description[len(f.inputs)] == 1}
	for i, in := range f.inputs {
		if !v.ignored[i] {
			facts.Inputs[in] = v.description[i]
		}
	}
	for _, number := range v.description[len(f.inputs)+1:] {
		facts.Buffers = append(facts.Buffers, opt.Buffer{Overlap: int(number / overlapUnit),
			Slack: int(number&hasSlack) * usefulSlack, Small: number&isSmall != 0})
	}
	return facts
}
