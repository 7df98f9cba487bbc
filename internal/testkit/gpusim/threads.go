package gpusim

import (
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/compiler/simt"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// loadThreads turns a thread's code back into a kernel for the interpreter.
func loadThreads(p *simt.Program, _ string) (device.Executable, error) {
	kernel := &ir.Kernel{Entry: p.Func.Clone()}
	objects, inputs := map[*ir.Object]*ir.Object{}, map[uint64]ir.Input{}
	for i, buffer := range p.Buffers {
		objects[buffer] = &ir.Object{Name: buffer.Name, Space: ir.Global, IsParam: true, Param: i}
		kernel.Params = append(kernel.Params, ir.Param{Kind: ir.ParamBuffer, Object: objects[buffer]})
	}
	for _, in := range p.Inputs {
		inputs[in.Pack()] = ir.Input{Kind: ir.InputValue, Bytes: 8, Index: uint16(len(kernel.Params))}
		kernel.Params = append(kernel.Params, ir.Param{})
	}
	spaces := [...]*ir.Object{
		ir.Private: {Space: ir.Private, Size: p.PrivateBytes}, ir.Local: {Space: ir.Local, Size: p.LocalBytes},
	}
	build.Rewrite(kernel.Entry, func(b *ir.Builder, v *ir.Value) {
		switch v.Op {
		case ir.OpInput:
			v.Imm = inputs[v.Imm].Pack()
		case ir.OpLoad, ir.OpStore, ir.OpAtomic:
			if own := v.Access().Object; objects[own] == nil {
				watch(b, v, spaces[own.Space], build.ArithImm(b, ir.OpAdd, v.Args[0], p.Places[own]))
			} else {
				watch(b, v, objects[own], v.Args[0])
			}
		case ir.OpThreadID:
			v.Op = ir.OpLocalID
		case ir.OpBlockID:
			v.Op = ir.OpGroupID
		case ir.OpBarrier:
			v.Aux = &ir.Site{Kind: check.BarrierDivergence}
		}
		b.Block.Append(v)
	})
	kernel.Entry.Stage = ir.StageCore
	kernel.Entry.Cleanup()
	level := check.Off
	// If no thread leaves early, none may diverge.
	if p.ConvergentBarriers && p.Log.Stops.Words == 0 && p.Log.Faults.Words == 0 {
		level = check.Safe
	}
	return interp.New().Load(kernel, level)
}

// watch reports an access that is made outside its object or without its alignment. The interpreter passes over one
// with a negative offset, which stands for a guard that is false.
func watch(b *ir.Builder, v *ir.Value, object *ir.Object, offset *ir.Value) {
	made := b.Bool(true)
	if guard := simt.Guard(v); guard != nil {
		made, v.Args = guard, v.Args[:len(v.Args)-1]
	}
	odd := build.ArithImm(b, ir.OpNe, build.ArithImm(b, ir.OpAnd, offset, v.AccessBytes()-1), 0)
	fatal := b.Op(ir.OpOr, odd, b.Op(ir.OpNot, lower.Inside(b, object, offset, v.AccessBytes())))
	build.Fault(b, b.Op(ir.OpAnd, made, fatal), &ir.Site{Kind: "fatal", Pos: v.Pos, Note: "a wild or misaligned access"})
	v.Args[0], v.Aux = b.Op(ir.OpSelect, made, offset, b.Int(ir.I64, -64)), &ir.Access{Object: object}
}
