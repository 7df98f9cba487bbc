package simt_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/compiler/simt"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/discrete"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/launch"
)

// simulator is an offload.Driver that runs programs on the interpreter, whose work-items are as independent as a
// GPU's threads. It fails a launch that would kill a GPU's context.
type simulator struct{}

type storage struct{ bytes []byte }

func (simulator) Allocate(size int64) (launch.Storage, error) {
	return &storage{make([]byte, size)}, nil
}

func (s *storage) Upload(offset int64, from []byte) error {
	copy(s.bytes[offset:][:len(from)], from)
	return nil
}

func (s *storage) Download(to []byte, offset int64) error {
	copy(to, s.bytes[offset:][:len(to)])
	return nil
}

func (s *storage) CopyFrom(offset int64, from launch.Storage, fromOffset, size int64) error {
	return from.Download(s.bytes[offset:][:size], fromOffset)
}

func (s *storage) Free() {}

type code struct {
	device.Executable
	threads [3]int
}

func (c code) Free() { c.Release() }

// Build makes a kernel with a parameter for each buffer, and one for all the inputs and the buffers' offsets.
func (simulator) Build(p *simt.Program, _ string) (discrete.Code, error) {
	kernel := &ir.Kernel{Entry: p.Func.Clone()}
	objects, words := map[*ir.Object]*ir.Object{}, map[uint64]int{}
	for i, buffer := range p.Buffers {
		objects[buffer] = &ir.Object{Name: buffer.Name, Space: ir.Global, IsParam: true, Param: i}
		kernel.Params = append(kernel.Params, ir.Param{Kind: ir.ParamBuffer, Object: objects[buffer]})
	}
	kernel.Params = append(kernel.Params, ir.Param{})
	for i, in := range p.Inputs {
		words[in.Pack()] = len(p.Buffers) + i
	}
	word := func(i int) ir.Input {
		return ir.Input{Kind: ir.InputValue, Bytes: 8, Index: uint16(len(p.Buffers)), Offset: uint32(8 * i)}
	}
	spaces := [...]*ir.Object{ir.Private: {Space: ir.Private, Size: p.PrivateBytes}, ir.Local: {Space: ir.Local, Size: p.LocalBytes}}
	build.Rewrite(kernel.Entry, func(b *ir.Builder, v *ir.Value) {
		if v.Op == ir.OpInput {
			v.Imm = word(words[v.Imm]).Pack()
		} else if v.IsAccess() {
			object, start := objects[v.Access().Object], b.Int(ir.I64, p.Places[v.Access().Object])
			if object == nil {
				object = spaces[v.Access().Object.Space]
			} else {
				start = b.Input(ir.I64, word(object.Param))
			}
			watch(b, v, object, b.Op(ir.OpAdd, start, v.Args[0]))
		} else if v.Op == ir.OpThreadID {
			v.Op = ir.OpLocalID
		} else if v.Op == ir.OpBlockID {
			v.Op = ir.OpGroupID
		} else if v.Op == ir.OpBarrier {
			v.Aux = &ir.Site{Kind: check.BarrierDivergence}
		}
		b.Block.Append(v)
	})
	kernel.Entry.Stage = ir.StageCore
	kernel.Entry.Cleanup()
	level := check.Off
	if p.EvenBarriers && p.Log.Stops.Words == 0 && p.Log.Faults.Words == 0 { // no thread leaves early, so none may diverge
		level = check.Safe
	}
	executable, err := interp.New().Load(kernel, level)
	return code{executable, p.Threads}, err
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

type stream struct{ words *[2]atomic.Uint32 }

func (simulator) NewStream() (discrete.Stream, error) { return stream{new([2]atomic.Uint32)}, nil }

func (s stream) Signal() discrete.Signal {
	return discrete.Signal{Storage: &storage{unsafe.Slice((*byte)(unsafe.Pointer(s.words)), 8)}, Words: s.words, Live: true}
}

func (s stream) Free() {}

func (s stream) Run(program discrete.Code, blocks [3]uint64, buffers []discrete.Place, inputs []uint64) error {
	c, l := program.(code), &launch.Launch{Range: launch.Range{Dims: 3}}
	for d, threads := range c.threads {
		l.Global[d], l.Local[d] = blocks[d]*uint64(threads), uint64(threads)
	}
	var words []byte
	for _, place := range buffers {
		memory, _ := place.Storage.(*storage)
		if memory == nil {
			memory = &storage{}
		}
		l.Args, words = append(l.Args, launch.Arg{Bytes: memory.bytes}), binary.LittleEndian.AppendUint64(words, uint64(place.Offset))
	}
	for _, input := range inputs {
		words = binary.LittleEndian.AppendUint64(words, input)
	}
	l.Args = append(l.Args, launch.Arg{Bytes: words})
	findings, err := c.Run(context.Background(), l)
	if findings != nil {
		return fmt.Errorf("the GPU would have failed: %v", findings[0])
	}
	return err
}
