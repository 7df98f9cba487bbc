// Package lower takes a kernel from StageFront to StageCore: one function in SSA form, with no pointers or images,
// in which each access names its object and carries its check. Its only calls are of subroutines, which just compute.
// Every device starts from the result, so all have the same checks and the same arithmetic.
package lower

import (
	"iter"
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
)

// MaxValues is the most operations that a kernel may have once its calls are inlined.
const MaxValues = 1 << 22

// maxBarriers is the same for barriers, each of which a device may turn into a loop.
const maxBarriers = 4096

// Program is a kernel in StageCore. Its owner may change it.
type Program struct {
	Func    *ir.Func
	Objects []*ir.Object // those that Func accesses, in order of first use
	Usage   launch.Usage // of Objects
	// InlinedSize is, if Func calls subroutines, about how many operations in SSA form it would have without them.
	InlinedSize int
	// AsyncCopies has the places of the calls that start one, at level check.All. Their accesses have the same place.
	AsyncCopies map[source.Pos]bool
}

// lowering is what the passes share.
type lowering struct {
	*pass.Unit
	kernel *ir.Kernel
	launch *launch.Launch
	level  check.Level

	bodies      map[*ir.Func]*body
	prepares    bool                          // bodies are prepared copies
	subroutines map[subroutineKey]*subroutine // nil if every call must be inlined

	asyncCopies map[source.Pos]bool // not nil if any async function is called
}

// isStrict reports whether what is suspect but often harmless is checked too.
func (l *lowering) isStrict() bool { return l.level == check.All && l.launch != nil && l.launch.Strict }

// forFunc returns the state for lowering another function of the same kernel.
func (l *lowering) forFunc(f *ir.Func) *lowering {
	other := *l
	other.Unit = pass.NewUnit(f, &analysis.Facts{}, l.Options)
	return &other
}

// Pipeline is the passes of Kernel.
var Pipeline = slices.Concat(inlining, toCore)

var inlining = pass.Pipeline[*lowering]{
	pass.Required("inline", (*lowering).inline),
	pass.Required("fuse", func(l *lowering) { // while variables still keep expressions apart
		if !l.prepares {
			fuse(l.Func)
		}
	}),
}

// toCore is the passes that subroutines go through too.
var toCore = slices.Concat(toSSA, fromSSA)

// toSSA leaves in memory only the pointers that must be there.
var toSSA = pass.Pipeline[*lowering]{
	pass.Required("promote-variables", func(l *lowering) {
		promote(l.Func)
		l.flattenJoins()
	}),
	pass.Required("resolve-orders", func(l *lowering) { resolveOrders(l.Func) }),
	pass.Required("unpack-pointers", (*lowering).unpackPointers),
	pass.Required("resolve-strings", func(l *lowering) { resolveStrings(l.Func) }),
}

var fromSSA = pass.Pipeline[*lowering]{
	pass.Required("remove-pointers", (*lowering).removePointers),
	pass.Required("split-private", func(l *lowering) {
		splitRepeatedly(l.Func, splitOptions{keepUninit: l.level == check.All})
	}),
	pass.Required("freeze-tables", (*lowering).freezeTables),
	pass.Required("weigh-faults", func(l *lowering) { weighFaults(l.Func) }),
}

// Kernel lowers a kernel for a valid launch, of which only the part that Key gives matters. The kernel is not
// changed. One that is already in StageCore is only copied.
//
// At level check.All the result has the checks that need no shadow memory, and keeps its OpUninit values for
// package sanitize, which adds the rest.
func Kernel(kernel *ir.Kernel, l *launch.Launch, level check.Level) (*Program, error) {
	return KernelWith(pass.Options{}, kernel, l, level)
}

// KernelWith is Kernel with options for the pass manager.
func KernelWith(options pass.Options, kernel *ir.Kernel, l *launch.Launch, level check.Level) (*Program, error) {
	if kernel.Entry.Stage == ir.StageCore {
		return newProgram(kernel.Entry.Clone()), nil
	}
	f := &ir.Func{Name: kernel.Name, Pos: kernel.Entry.Pos}
	state := &lowering{Unit: pass.NewUnit(f, nil, options), kernel: kernel, launch: l, level: level}
	if options.Subroutine != nil && options.Enabled(Subroutines) {
		state.subroutines = map[subroutineKey]*subroutine{}
	}
	if err := Pipeline.Run(state); err != nil {
		return nil, err
	}
	p := newProgram(f)
	p.AsyncCopies = state.asyncCopies
	if len(state.subroutines) > 0 && ir.Contains(f.Blocks, ir.OpPureCall) {
		p.InlinedSize = state.bodies[kernel.Entry].size
	}
	if p.Usage.Local > launch.MaxLocalBytes {
		return nil, launch.Refusef("kernel %q has %d bytes of local memory; a group may have %d", kernel.Name, p.Usage.Local,
			launch.MaxLocalBytes)
	}
	if p.Usage.Private > launch.MaxPrivateBytes {
		return nil, launch.Refusef("kernel %q has %d bytes of private memory; a work-item may have %d", kernel.Name,
			p.Usage.Private, launch.MaxPrivateBytes)
	}
	return p, nil
}

func newProgram(f *ir.Func) *Program {
	objects := f.Objects()
	return &Program{Func: f, Objects: objects, Usage: usageOf(objects)}
}

// Key is the part of a valid launch on which Kernel's result depends: its samplers, its images' formats,
// which images are too large for 32-bit indices, which arguments have addresses, and whether its range is non-uniform.
func Key(kernel *ir.Kernel, l *launch.Launch) string {
	var key []byte
	if l.IsNonUniform(kernel) {
		key = append(key, 1)
	}
	for i := range kernel.Params {
		switch arg := &l.Args[i]; kernel.Params[i].Kind {
		case ir.ParamSampler:
			key = append(key, arg.Bytes...)
		case ir.ParamBuffer:
			if arg.Address != 0 {
				key = appendPointerKey(key, i, &kernel.Params[i], arg)
			}
		case ir.ParamImage:
			key = append(key, byte(arg.Image.Order), byte(arg.Image.Type), 0)
			if isLarge(arg) {
				key[len(key)-1] = 1
			}
		}
	}
	return string(key)
}

// Usage is the memory of the variables that a kernel and the functions it calls declare. Lowering may need less.
func Usage(kernel *ir.Kernel) launch.Usage { return usageOf(Objects(kernel)) }

// Objects lists the objects that a kernel and the functions it calls refer to.
func Objects(kernel *ir.Kernel) []*ir.Object {
	if kernel.Entry.Stage == ir.StageCore {
		return kernel.Entry.Objects()
	}
	var objects []*ir.Object
	seen := map[any]bool{}
	for v := range reachedValues(kernel) {
		if v.Op == ir.OpAddress && !seen[v.Aux] {
			seen[v.Aux], objects = true, append(objects, v.Aux.(*ir.Object))
		}
	}
	return objects
}

// reachedValues yields the values of a kernel in StageFront, and of the functions that it calls.
func reachedValues(kernel *ir.Kernel) iter.Seq[*ir.Value] {
	return func(yield func(*ir.Value) bool) {
		seen := map[any]bool{kernel.Entry: true}
		for work := []*ir.Func{kernel.Entry}; len(work) > 0; work = work[1:] {
			for v := range ir.Values(work[0].Blocks) {
				if v.Op == ir.OpCall && !seen[v.Aux] {
					seen[v.Aux], work = true, append(work, v.Aux.(*ir.Func))
				}
				if !yield(v) {
					return
				}
			}
		}
	}
}

func usageOf(objects []*ir.Object) launch.Usage {
	var usage launch.Usage
	for _, object := range objects {
		size := min(object.Size, launch.MaxBufferBytes) // so that the sum cannot wrap
		switch {
		case object.IsParam:
		case object.Space == ir.Local:
			usage.Local += size
		case object.Space == ir.Private:
			usage.Private += size
		}
	}
	return usage
}
