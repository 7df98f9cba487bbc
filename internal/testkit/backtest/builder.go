package backtest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kiln/kiln/internal/backend"
	"github.com/kiln/kiln/internal/ir"
)

// valueType is a value's type and lanes.
type valueType struct {
	ir.Type
	lanes uint8
}

func typeOf(v *ir.Value) valueType { return valueType{v.Type, v.Lanes} }

func (s valueType) String() string { return fmt.Sprintf("%vx%d", s.Type, s.lanes) }

func (s valueType) count() int { return int(max(s.lanes, 1)) }

func (s valueType) with(t ir.Type) valueType { return valueType{t, s.lanes} }

var numbers = []ir.Type{ir.I32, ir.I64, ir.F32, ir.F64}

// signature is one way to use an arithmetic operation.
type signature struct {
	op              ir.Op
	result, operand valueType
}

// signatures lists all that target takes, except estimates, which have no one right result.
func signatures(target backend.Target) (all []signature) {
	full := uint8(target.Traits().Lanes)
	for op := ir.OpAdd; op <= ir.OpMulWideU; op++ {
		if op.Info().Class == ir.Special || !op.Info().Stages.Has(ir.StageMachine) {
			continue
		}
		for _, operand := range append([]ir.Type{ir.Bool}, numbers...) {
			for _, result := range append([]ir.Type{ir.Bool}, numbers...) {
				if !wellTyped(op, result, operand) {
					continue
				}
				counts := []uint8{0}
				if target.Supports(op, result, operand) {
					counts = append(counts, full*4/uint8(max(result.Bytes(), operand.Bytes())))
					if operand == ir.Bool {
						counts = append(counts, full/2)
					}
				}
				for _, lanes := range counts {
					all = append(all, signature{op, valueType{result, lanes}, valueType{operand, lanes}})
				}
			}
		}
	}
	return all
}

// wellTyped asks the verifier whether op makes a to out of operands of type from.
func wellTyped(op ir.Op, to, from ir.Type) bool {
	b := ir.NewBuilder((&ir.Func{Stage: ir.StageMachine}).NewBlock())
	b.Emit(op, to, slices.Repeat([]*ir.Value{b.Const(from, 0)}, op.Info().Args)...)
	b.Block.ReturnWith()
	return ir.Verify(b.Func) == nil
}

// edgeValues are the values of each type at which operations tend to go wrong.
func edgeValues(t ir.Type) (all []uint64) {
	switch {
	case t == ir.Bool:
		return []uint64{0, 1}
	case t.IsFloat():
		for _, x := range []float64{
			0, 0.5, 1, 1.5, 2.5, 65504, 65520, 3e-8, 1e-40, 5e-324, 1<<31 - 0.5, 1 << 31, 1 << 63, 3e38, 1e300, math.Inf(1),
		} {
			all = append(all, ir.FloatBits(t, x), ir.FloatBits(t, -x))
		}
		return append(all, ir.FloatBits(t, math.NaN()))
	}
	for _, n := range []uint64{
		0, 1, 2, 3, 8, 31, 32, 64, 0x80, 0xff, 0xffff, 1<<24 + 1, 1<<25 - 1, 1<<31 - 1, 1 << 31, 1<<32 - 1,
	} {
		all = append(all, n, -n&t.Ones())
	}
	if t == ir.I64 {
		all = append(all, 1<<32, 1<<53+1, 1<<63-1, 1<<63, 1<<63+1<<39+1, 1<<60+1<<36+1, 1<<63+1<<10+1, 1<<52+1<<28+1)
	}
	return all
}

// builder builds a Case.
type builder struct {
	*ir.Builder
	random *rand.Rand
	frame  []byte
	base   *ir.Value
	full   uint8 // the lanes of a 32-bit vector
}

func newBuilder(target backend.Target, seed uint64) *builder {
	f := &ir.Func{Name: "test", Stage: ir.StageMachine}
	m := &builder{Builder: ir.NewBuilder(f.NewBlock()), random: rand.New(rand.NewPCG(seed, 1))}
	m.base, m.full = m.Emit(ir.OpFrame, ir.I64), uint8(target.Traits().Lanes)
	return m
}

func (m *builder) finish(name string) Case {
	m.Block.ReturnWith()
	m.reserve(8)
	return Case{name, m.Func, m.frame}
}

func pick[T any](m *builder, from ...T) T { return from[m.random.IntN(len(from))] }

func (m *builder) oneIn(n int) bool { return m.random.IntN(n) == 0 }

// number is an edge, a value of moderate size, or any bits.
func (m *builder) number(t ir.Type) uint64 {
	switch {
	case m.oneIn(4):
		return pick(m, edgeValues(t)...)
	case m.oneIn(3):
		return m.random.Uint64() & t.Ones()
	case t.IsFloat():
		return ir.FloatBits(t, m.random.NormFloat64()*100)
	}
	return uint64(int64(m.random.Uint64())>>m.random.IntN(64)) & t.Ones()
}

// reserve adds room to the frame and returns where it starts.
func (m *builder) reserve(bytes int) int {
	at := len(m.frame)
	m.frame = append(m.frame, make([]byte, (bytes+7)&^7)...)
	return at
}

func (m *builder) emit(op ir.Op, s valueType, args ...*ir.Value) *ir.Value {
	v := m.Emit(op, s.Type, args...)
	v.Lanes = s.lanes
	return v
}

func (m *builder) constant(s valueType, bits uint64) *ir.Value {
	return m.Floating(ir.OpConst, s.Type, s.lanes, bits)
}

func (m *builder) access(op ir.Op, s valueType, mem ir.Mem, at, scale int, args ...*ir.Value) *ir.Value {
	v := m.emit(op, s, args...)
	v.Mem, v.Imm, v.Scale = mem, uint64(at), uint8(scale)
	return v
}

// apply emits an arithmetic operation so that the bits of a NaN, which are not fixed, cannot be seen.
func (m *builder) apply(s signature, args ...*ir.Value) *ir.Value {
	if s.op == ir.OpBitcast || s.op == ir.OpFloatToHalf {
		args[0] = m.withoutNaN(args[0])
	}
	return m.emit(s.op, s.result, args...)
}

// withoutNaN replaces each NaN by a number that is unlikely to arise otherwise.
func (m *builder) withoutNaN(v *ir.Value) *ir.Value {
	if !v.Type.IsFloat() {
		return v
	}
	s := typeOf(v)
	return m.emit(ir.OpSelect, s, m.emit(ir.OpFNe, s.with(ir.Bool), v, v), m.constant(s, ir.FloatBits(s.Type, 1234.5)), v)
}

// isHalf reports whether s is 32-bit lanes on their way to or from 64-bit ones.
func (m *builder) isHalf(s valueType) bool {
	return s.Type != ir.Bool && s.Bytes() == 4 && s.lanes == m.full/2
}

// storable is v in a form that can be written.
func (m *builder) storable(v *ir.Value) *ir.Value {
	switch s := typeOf(v); {
	case s.Type == ir.Bool && s.lanes != 0:
		return m.Emit(ir.OpMaskBits, ir.I32, v)
	case s.Type == ir.Bool:
		return m.Op(ir.OpSelect, v, m.Int(ir.I32, 1), m.Int(ir.I32, 0))
	case m.isHalf(s):
		v = m.emit(ir.OpConcat, valueType{s.Type, m.full}, v, v)
	}
	return m.withoutNaN(v)
}

// observe writes v to count places of its own, of which the I64 iteration chooses one.
func (m *builder) observe(v, iteration *ir.Value, count int) {
	v = m.storable(v)
	size := v.Type.Bytes() * typeOf(v).count()
	if count > 1 {
		iteration = m.Op(ir.OpMul, iteration, m.Int(ir.I64, int64(size)))
	}
	m.access(ir.OpWrite, typeOf(v).with(ir.Void), ir.MemOf(v.Type), m.reserve(size*count), 1, m.base, iteration, v)
}
