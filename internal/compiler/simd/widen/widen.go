// Package widen turns a function of ir.StageGroup, which is written as if for one lane, into one of ir.StageMachine,
// in which values that vary are vectors and divergent branches are masks. It knows no instruction set.
//
//	before:  if x[i] > 0 { y[i] = s * x[i] }
//	after:   v = read x+i;  m = v > 0
//	         if any(m) { write y+i, splat(s) * v under m }
//
// The work is divided among these types, each of which uses only those above it:
//
//	builder     emits vector operations, masks and scalar branches         builder.go, shuffle.go, arithmetic.go
//	values      knows what each scalar value has become                    values.go, packed.go, narrow.go
//	objects     gives addresses, and tests that bytes lie in an object     objects.go
//	host        exits to Go, for faults, prints and polls                  host.go
//	gatherer    moves memory a lane at a time, which always works          gather.go, bounds.go, pairs.go,
//	                                                                       permute.go, atomic.go, straddle.go
//	speculation finds the strided form of a varying index                  speculate.go
//	strided     moves whole registers, for lanes at known distances        strided.go, window.go, transpose.go
//	memory      chooses the form of each load and store                    memory.go, uniform.go, cache.go
//	lineariser  walks the blocks, and gives each its mask                  linearise.go, trap.go, call.go
//	scalariser  takes the vectors of scalar lanes apart again              scalarise.go
package widen

import (
	"github.com/kiln/kiln/internal/backend"
	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/compiler/simd/frame"
	"github.com/kiln/kiln/internal/compiler/simd/plan"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// The names by which the optional forms of access are switched off.
const (
	Contiguous = "contiguous"   // whole registers, in place of gathers and scatters
	Speculate  = "speculate"    // whole registers also where a test at run time must show that they serve
	Permute    = "permute"      // whole registers and a permutation, in place of a gather from nearby places
	Transpose  = "transpose"    // interleaved accesses by loads of 16 bytes and a transposition
	SLP        = "slp"          // vector types left in the order of memory
	Narrow     = "narrow-lanes" // arithmetic on registers full of bytes or shorts
	PackedSums = "packed-sums"  // sums of bytes in 16 bits
)

// Func consumes a unit's function of ir.StageGroup, and returns it widened, with remarks on the accesses that are slow.
// It adds to layout the places and exits that the code needs. Cleanup must follow.
func Func(unit *pass.Unit, p *plan.Plan, target backend.Target, layout *frame.Layout) (*ir.Func, []plan.Remark) {
	f, remarks := function(unit, p, target, layout)
	widenCallees(f, unit, p, target, layout)
	return f, remarks
}

func function(unit *pass.Unit, p *plan.Plan, target backend.Target, layout *frame.Layout) (*ir.Func, []plan.Remark) {
	group := unit.Func
	traps := foldTraps(group)
	loops := build.Normalize(group)
	build.CloseLoops(group, loops)
	unit.Invalidate()
	u := analysis.GangUniformity(group, loops, p.Gang)
	if !p.GangLoopsAreUniform(u) {
		panic("a loop over gangs is divergent")
	}

	f := &ir.Func{Name: group.Name, Stage: ir.StageMachine, Pos: group.Pos}
	b := &builder{Folder: build.NewFolder(f.NewBlock()), target: target, traits: target.Traits(),
		enabled: unit.Enabled, lanes: u.Gang.PartLanes, parts: u.Gang.Parts()}
	if p.Gang.IsHalf() {
		b.half = mask{b.firstLanes(p.Gang.Lanes(), b.lanes)}
	}
	if p.ScalarLanes {
		b.traits = backend.Traits{MaskedAccess: true, Gathers: true, Scatters: true, EstimateBits: b.traits.EstimateBits}
		b.enabled, b.scalars = func(string) bool { return false }, true
	}
	vals := &values{builder: b, u: u, table: make([]widened, group.NumValues())}
	objs := &objects{builder: b, frame: layout, facts: unit.Facts}
	vals.constants = objs
	h := newHost(vals, objs)
	g := &gatherer{builder: b, values: vals, objects: objs, host: h, plan: p, analyses: &unit.Cache}
	if b.enabled(SLP) && b.half == nil {
		g.inMemoryOrder = findSLPTrees(group, u)
	}
	m := &memory{builder: b, values: vals, objects: objs, host: h, gatherer: g, plan: p}
	l := &lineariser{builder: b, u: u, values: vals, memory: m, host: h, traps: traps,
		blocks: make([]linearBlock, group.NumBlocks())}
	l.run()

	ir.RenameVars(f)
	ir.RemoveTrivialPhis(f)
	if p.ScalarLanes {
		scalarise(f)
	}
	opt.ReduceStrength(f)
	opt.JoinBlocks(f)
	f.Cleanup()
	return f, m.remarks
}

// value widens one value of the current block.
func (l *lineariser) value(v *ir.Value) {
	switch v.Op {
	case ir.OpInput:
		l.values.define(v, l.memory.objects.input(v.Type, ir.UnpackInput(v.Imm)))
	case ir.OpLoad:
		l.values.table[v.ID].elements = l.memory.load(v)
	case ir.OpStore:
		l.memory.store(v)
	case ir.OpAtomic:
		l.values.define(v, l.memory.gatherer.atomic(v)...)
	case ir.OpExpect:
		l.prefetch(l.memory.objects.address(v.Access().Object, l.values.first(v.Args[0], 0)))
	case ir.OpFence, ir.OpHost:
		l.EmitImm(v.Op, ir.Void, v.Imm)
	case ir.OpPureCall, ir.OpResult, ir.OpParam, ir.OpReturn:
		l.subroutineValue(v)
	case ir.OpFault, ir.OpPrint, ir.OpPoll:
		l.host.widen(v)
	default:
		l.values.widen(v)
	}
}
