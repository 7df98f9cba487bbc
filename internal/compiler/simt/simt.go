// Package simt turns one work-item's code into one GPU thread's. Checks, printing, stopping and divergent barriers all
// become plain operations on memory here, so that a back end has only to spell each operation out.
//
// The result is in ir.StageThread. No division in it traps, and OpFToS is used only where the result fits.
package simt

import (
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
)

// MaxAlign is the widest access, and the alignment of the objects that a program or its device places itself.
const MaxAlign = 16

// Traits are what differs between the languages that programs are written out in.
type Traits struct {
	// Independent threads make progress whatever the others of their block do. They may leave while others wait at
	// a barrier, and meet others that wait at a different one.
	Independent bool
	// Shuffles says that the threads of a Warp, or of an aligned part of one, can shuffle 32-bit values, and take ballots.
	Shuffles bool
	// Budgeted threads stop by themselves after a number of iterations, since the host may have no way to stop them.
	Budgeted bool
	// AddsStarts says that a buffer's parameter stands for the whole of its storage, so the code adds its start there.
	AddsStarts bool
	// MaxParameters, of 64 bits each, is what every driver allows. Inputs past it are spilled; buffers cannot be.
	MaxParameters int
}

// Job is what to compile for.
type Job struct {
	Traits
	Kernel *ir.Kernel
	Level  check.Level
	// Grouped says that a block is a group. Otherwise blocks merely tile the range, and may reach past its end.
	Grouped bool
	Block   [3]int
	// Flat says that the hardware's block has one dimension, since Block's would not fit.
	Flat      bool
	Alignment []int64 // of each parameter's memory, up to MaxAlign; enough for its atomics
	Units     int64   // the device's compute units
	// SpareLocalBytes is how much of a unit's local memory the compiler may put to its own uses.
	SpareLocalBytes int64
	// MaxLocalBytes, if not zero, is what a block can have. Shadows that would take it further go to ArgShadows.
	MaxLocalBytes int64
	// MayReplay says that the host will run a launch again, with other code, if this code asks for that.
	MayReplay bool
	// Silenced reports whether faults at a site are not wanted.
	Silenced func(*ir.Site) bool
}

// The arguments that a program has after its kernel's own.
const (
	ArgSettings = iota // a value: the settings below
	ArgLog             // the memory that Log describes
	ArgSignal          // two 32-bit words that the host shares
	ArgInputs          // 8 bytes for each of Program.Spilled
	ArgShadows         // Program.ShadowBytes for each block of a grid
	ExtraArgs
)

// The 64-bit words of ArgSettings, by their offsets.
const (
	SettingFirstBlock = 0  // three words that are added to the hardware's block numbers
	SettingBudget     = 24 // how often a thread may poll
	SettingPrints     = 32 // the capacity of Log.Prints
	SettingGridSize   = 40 // two words: the grid's blocks along x and y
	SettingStarts     = 56 // with Traits.AddsStarts, the start of each of Program.Buffers
)

// The words of ArgSignal.
const (
	SignalLogged = iota // set by a thread that has changed the log
	SignalStop          // set by the host
)

// Program is one thread's code, with what a launch must give it.
type Program struct {
	Func    *ir.Func
	Threads [3]int // in the hardware's block
	Tile    [3]int // the work-items that it serves
	// Resident is how many blocks each compute unit gets if the kernel says so, or in a launch too small to fill them.
	// Otherwise it is zero.
	Resident int
	// Buffers and then Inputs are the parameters. A buffer that is no argument's is a table, which holds its Data.
	Buffers []*ir.Object
	Inputs  []ir.Input
	Spilled []ir.Input
	// Places gives each local or private object's offset within all the memory of its space.
	Places                   map[*ir.Object]int64
	LocalBytes, PrivateBytes int64
	Written                  map[*ir.Object]bool
	Log                      Log
	// ShadowBytes is the size of a block's shadows that did not fit in its local memory.
	ShadowBytes int64
	// ConvergentBarriers says that all the threads of a block that are still running reach each barrier together.
	ConvergentBarriers bool
	// MaxWork is the most that a thread does, in the units of analysis.Cost, before it ends or sees that it is to stop.
	MaxWork uint64

	readOnly map[*ir.Object]bool
}

// BufferIndex is an object's place in Buffers.
func (p *Program) BufferIndex(object *ir.Object) int { return slices.Index(p.Buffers, object) }

// InputIndex is the place in Inputs of the input that v reads.
func (p *Program) InputIndex(v *ir.Value) int {
	return slices.IndexFunc(p.Inputs, func(in ir.Input) bool { return in.Pack() == v.Imm })
}

// lowering is what the passes share.
type lowering struct {
	*pass.Unit
	Job
	*Program
	log, signal *ir.Object
	siteNumbers map[*ir.Site]int64 // in Log.Sites
	stop        *ir.Block          // where a thread goes to give up; nil if it cannot

	// The plan.
	tradingSite        *ir.Site // of the barriers that collectives have become, which end no interval
	ranks              int      // of the collectives that are to be emulated
	tradesAtRendezvous bool     // and not by the hardware's own
	barrierMode        barrierMode
	coarsening         [3]int // how many blocks of the range each of the hardware's serves
	isTableBound       bool   // nearly all accesses are to private arrays, at scattered indices
	mayStray           bool   // a thread that has faulted may go on with wrong values, as long as they steer no store

	// A thread's variables.
	copy     int // the number of the copy that is running, in a coarsened thread
	interval int // counts the barriers passed
	spent    int // adds up the weights of faults
	faulted  int // whether it has met a fault, with Log.Deferred
	polls    pollVars
}

// Pipeline is the passes of Compile.
var Pipeline = pass.Pipeline[*lowering]{
	pass.Required("lower-collectives", (*lowering).lowerCollectives),
	pass.Optional("thin-warps", (*lowering).thinWarps),
	pass.Required("bound-prints", (*lowering).boundPrints),
	pass.Required("add-fences", (*lowering).addFences),
	pass.Required("add-polls", (*lowering).addPolls),
	pass.Required("add-yields", (*lowering).addYields),
	pass.Required("plan-barriers", (*lowering).planBarriers),
	pass.Optional("defer-reports", (*lowering).deferReports),
	pass.Optional("reuse-loads", (*lowering).reuseLoads).Then(opt.Tidy).Repeat(3),
	pass.Optional("unroll-partly", (*lowering).unrollCounted).Then(opt.Tidy),
	pass.Optional("spread-polls", (*lowering).spreadPolls).Then(opt.Tidy),
	pass.Optional("split-indices", (*lowering).splitIndices).Then(opt.Tidy),
	pass.Optional("advance-loads", (*lowering).advanceLoads).Then(opt.Tidy),
	pass.Optional("clamp-indices", (*lowering).clampIndices).Then(opt.Tidy),
	pass.Optional("hoist-polls", (*lowering).hoistPolls),
	pass.Required("lower-ids", (*lowering).lowerIDs),
	pass.Required("lower-effects", (*lowering).lowerEffects),
	pass.Required("lower-barriers", (*lowering).lowerBarriers),
	pass.Optional("coarsen", (*lowering).coarsen),
	pass.Required("promote-variables", func(l *lowering) {
		ir.PromoteVars(l.Func)
		opt.MakeReducible(l.Func)
	}).Then(opt.Tidy),
	pass.Optional("move-private", (*lowering).movePrivate).Then(opt.Tidy),
	pass.Optional("vectorise-accesses", (*lowering).vectoriseAccesses).Then(opt.Tidy),
	pass.Optional("predicate", (*lowering).predicate).Then(opt.Tidy).Repeat(3),
	pass.Optional("regroup-products", (*lowering).regroupProducts).Then(opt.Tidy),
	pass.Required("move-shadows", (*lowering).moveShadows).Then(opt.Tidy),
	pass.Required("legalise", func(l *lowering) { legalise(l.Func) }).Then(opt.Tidy),
	pass.Required("gather-parameters", (*lowering).gatherParameters),
}

// Compile takes an optimised function of ir.StageCore to ir.StageThread.
func Compile(unit *pass.Unit, job Job) (*Program, error) {
	l := &lowering{Unit: unit, Job: job, Program: &Program{Func: unit.Func}}
	l.log, l.signal = l.extraObject("log", ArgLog), l.extraObject("signal", ArgSignal)
	l.findReadOnly()
	return l.Program, Pipeline.Run(l)
}

// alignmentOf is that of an object's start.
func (l *lowering) alignmentOf(object *ir.Object) int64 {
	if object.IsParam {
		return l.Alignment[object.Param]
	}
	return MaxAlign
}

func (l *lowering) extraObject(name string, arg int) *ir.Object {
	return &ir.Object{Name: name, Space: ir.Global, IsParam: true, Param: len(l.Kernel.Params) + arg}
}

func (l *lowering) setting(b *ir.Builder, offset int) *ir.Value {
	return b.Input(ir.I64, ir.Input{Kind: ir.InputValue, Bytes: 8, Index: uint16(len(l.Kernel.Params) + ArgSettings),
		Offset: uint32(offset)})
}

// input reads a size or offset of the launch, as a constant where it is known.
func (l *lowering) input(b *ir.Builder, kind ir.InputKind, index int) *ir.Value {
	if value, known := l.Facts.Input(kind, index); known {
		return b.Int(ir.I64, value)
	}
	return b.Input(ir.I64, ir.Input{Kind: kind, Index: uint16(index)})
}

func (l *lowering) findReadOnly() {
	l.readOnly, l.Written = map[*ir.Object]bool{}, map[*ir.Object]bool{}
	for v := range ir.Values(l.Func.Blocks) {
		if v.Op == ir.OpStore || v.Op == ir.OpAtomic {
			l.Written[v.Access().Object] = true
		}
	}
	buffers := slices.DeleteFunc(l.Func.Objects(), func(object *ir.Object) bool { return !isBuffer(object) })
	for _, object := range buffers {
		l.readOnly[object] = !slices.ContainsFunc(buffers,
			func(other *ir.Object) bool { return l.Written[other] && l.Facts.MayOverlap(object, other) })
	}
}

// IsInvariant reports whether a load reads global memory that nothing writes during the launch.
func (p *Program) IsInvariant(load *ir.Value) bool {
	access := load.Access()
	return load.Flags&ir.Volatile == 0 && (p.readOnly[access.Object] || access.Invariant && isBuffer(access.Object))
}

func isBuffer(object *ir.Object) bool {
	return object.Space == ir.Global || object.Space == ir.Constant
}
