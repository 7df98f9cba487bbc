package widen

import (
	"slices"

	"github.com/kiln/kiln/internal/backend"
	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/compiler/simd/frame"
	"github.com/kiln/kiln/internal/compiler/simd/plan"
	"github.com/kiln/kiln/internal/compiler/simd/prepare"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// Calls of subroutines. Each has slots in the frame, through which its arguments and then its results pass.

// convention is how a subroutine is called. It is the Imm of an ir.OpCall.
type convention uint64

const (
	forScalars  convention = iota // of one work-item
	forAllLanes                   // of a gang
	forSome                       // the same, with a further I32 argument that is zero in the lanes that are off
)

// widenCallees widens the subroutines that a widened kernel calls, once for each convention.
func widenCallees(kernel *ir.Func, unit *pass.Unit, p *plan.Plan, target backend.Target, layout *frame.Layout) {
	type variant struct {
		*ir.Func
		convention
	}
	done := map[variant]*ir.Func{}
	details := layout.Manifest.Frame.Details // Subroutines have no exits, so the room for the kernel's must stand.
	for callers := []*ir.Func{kernel}; len(callers) > 0; callers = callers[1:] {
		for v := range ir.Values(callers[0].Blocks) {
			if v.Op != ir.OpCall {
				continue
			}
			callee := variant{v.Aux.(*ir.Func), convention(v.Imm)}
			if done[callee] == nil {
				gang := ir.Gang{Size: [3]int{1, 1, 1}, PartLanes: p.Gang.PartLanes}
				if callee.convention != forScalars {
					gang.Size[0] = p.Gang.Parts() * gang.PartLanes
				}
				if callee.convention != forScalars && p.Gang.IsHalf() {
					gang = p.Gang
				}
				own := pass.NewUnit(groupForm(callee.Func, callee.convention, unit.Facts), unit.Facts, unit.Options)
				done[callee], _ = function(own, &plan.Plan{Gang: gang, ScalarLanes: p.ScalarLanes}, target, layout)
				Cleanup(done[callee])
				callers = append(callers, done[callee])
			}
			v.Aux = done[callee]
		}
	}
	layout.Manifest.Frame.Details = details
}

// groupForm returns a copy of a subroutine in ir.StageGroup.
func groupForm(subroutine *ir.Func, c convention, facts *analysis.Facts) *ir.Func {
	f := subroutine.Clone()
	if prepare.Legalise(f, facts) {
		opt.Tidy(f)
	}
	f.Stage = ir.StageGroup
	if c == forSome {
		b, rest := ir.NewBuilder(f.Entry()), f.Entry().Values
		b.Block.Values, f.Params = nil, append(slices.Clip(f.Params), ir.I32)
		lanes := b.EmitImm(ir.OpParam, ir.I32, uint64(len(subroutine.Params)))
		b.Emit(ir.OpEnable, ir.Void, b.Op(ir.OpNe, lanes, b.Int(ir.I32, 0)))
		b.Block.Values = append(b.Block.Values, rest...)
	}
	for v := range ir.Values(f.Blocks) {
		if v.Op == ir.OpParam || v.Op == ir.OpReturn {
			v.Aux = subroutine // whose slots they use
		}
	}
	return f
}

// subroutineValue widens one of the operations by which values pass into or out of a subroutine.
func (l *lineariser) subroutineValue(v *ir.Value) {
	switch v.Op {
	case ir.OpPureCall:
		l.call(v)
	case ir.OpResult:
		l.values.table[v.ID] = l.values.table[v.Args[0].ID].elements[v.Imm]
	case ir.OpParam:
		l.values.define(v, l.readSlot(v.Aux.(*ir.Func), int(v.Imm), v.Type, !l.u.Scalar)...)
	case ir.OpReturn:
		for i, result := range v.Args {
			if l.u.Scalar {
				l.writeSlot(v.Aux.(*ir.Func), i, l.values.first(result, 0))
			} else {
				l.writeSlot(v.Aux.(*ir.Func), i, l.values.vectors(result)...)
			}
		}
	}
}

func (l *lineariser) call(v *ir.Value) {
	callee := v.Aux.(*ir.Func)
	results := make([]widened, len(callee.Results))
	l.values.table[v.ID].elements = results
	if l.u.Of(v).Kind != analysis.Varying {
		count, _ := l.values.registers(v)
		for part := range count {
			for i, arg := range v.Args {
				l.writeSlot(callee, i, l.values.first(arg, part))
			}
			l.EmitImm(ir.OpCall, ir.Void, uint64(forScalars)).Aux = callee
			for i, t := range callee.Results {
				results[i].scalars = append(results[i].scalars, l.readSlot(callee, i, t, false)...)
			}
		}
		return
	}
	for i, arg := range v.Args {
		l.writeSlot(callee, i, l.values.vectors(arg)...)
	}
	c := forAllLanes
	if l.active != nil {
		c = forSome
		ones := repeat(l.splat(l.Int(ir.I32, -1)), l.parts)
		l.writeSlot(callee, len(v.Args), l.each(ir.OpSelect, l.active, ones, l.constant(ones, 0))...)
	}
	l.EmitImm(ir.OpCall, ir.Void, uint64(c)).Aux = callee
	for i, t := range callee.Results {
		results[i].vectors = l.readSlot(callee, i, t, true)
	}
}

// slot is the address of one register's worth of a subroutine's argument or result.
func (l *lineariser) slot(callee *ir.Func, number, register int) address {
	return l.inFrame(l.host.frame.Slot(callee, number) + register*4*l.lanes)
}

func (l *lineariser) writeSlot(callee *ir.Func, number int, registers ...*ir.Value) {
	for i, x := range registers {
		l.write(l.slot(callee, number, i), ir.MemOf(x.Type), x, nil, 0)
	}
}

func (l *lineariser) readSlot(callee *ir.Func, number int, t ir.Type, asVectors bool) []*ir.Value {
	count, lanes := 1, 0
	if asVectors {
		count, lanes = l.parts*vectorsPerPart(t), l.lanes/vectorsPerPart(t)
	}
	return tabulate(count, func(i int) *ir.Value { return l.read(l.slot(callee, number, i), ir.MemOf(t), lanes, nil, 0) })
}
