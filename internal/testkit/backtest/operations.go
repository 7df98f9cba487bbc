package backtest

import (
	"fmt"
	"iter"

	"github.com/kiln/kiln/internal/backend"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
)

// Operations yields cases for each arithmetic operation that target takes, scalar and vector: one on every pair of
// edge values and on random ones, and one with each edge value as a constant on either side.
// Then come the pairs of operations that are often one instruction.
func Operations(target backend.Target) iter.Seq[Case] {
	return func(yield func(Case) bool) {
		for i, s := range signatures(target) {
			name := fmt.Sprintf("%v %v to %v", s.op, s.operand, s.result)
			if !yield(newBuilder(target, uint64(i)).overPairs(s).finish(name)) ||
				!yield(newBuilder(target, uint64(i)).withConstants(s).finish(name+" with constants")) {
				return
			}
		}
		for i, s := range signatures(target) {
			m := newBuilder(target, uint64(i))
			if m.idioms(s) && !yield(m.finish(fmt.Sprintf("idioms of %v %v", s.op, s.operand))) {
				return
			}
		}
	}
}

// repeat emits a loop that runs body count times.
func (m *builder) repeat(count int, body func(iteration *ir.Value)) {
	header := m.NewBlock()
	m.Block.JumpTo(header)
	m.Block = header
	iteration := m.Emit(ir.OpPhi, ir.I64, m.Int(ir.I64, 0))
	body(iteration)
	next, after := m.Op(ir.OpAdd, iteration, m.Int(ir.I64, 1)), m.NewBlock()
	iteration.Args = append(iteration.Args, next)
	m.Block.BranchTo(m.Op(ir.OpLtS, next, m.Int(ir.I64, int64(count))), header, after)
	m.Block = after
}

// column puts a list of values in the frame, and returns a way to read those of an iteration.
func (m *builder) column(s valueType, iterations int, value func(i int) uint64) func(iteration *ir.Value) *ir.Value {
	stored := s
	if s.Type == ir.Bool {
		stored.Type = ir.I32
		if s.lanes == m.full/2 {
			stored.Type = ir.I64
		}
	}
	mem, count := ir.MemOf(stored.Type), iterations*s.count()
	at := m.reserve((count + s.count()) * mem.Bytes())
	for i := range count {
		mem.Write(m.frame[at+i*mem.Bytes():], value(i))
	}
	return func(iteration *ir.Value) *ir.Value {
		index := m.Op(ir.OpMul, iteration, m.Int(ir.I64, int64(s.count())))
		if m.isHalf(stored) {
			return m.emit(ir.OpHalf, s, m.access(ir.OpRead, valueType{s.Type, m.full}, mem, at, 4, m.base, index))
		}
		v := m.access(ir.OpRead, stored, mem, at, mem.Bytes(), m.base, index)
		if s.Type == ir.Bool {
			return m.emit(ir.OpNe, s, v, m.constant(stored, 0))
		}
		return v
	}
}

func (m *builder) overPairs(s signature) *builder {
	const random = 512
	special, arity := edgeValues(s.operand.Type), s.op.Info().Args
	pairs := len(special) * len(special)
	iterations := (pairs + random) / s.operand.count()
	var columns []func(*ir.Value) *ir.Value
	for k := range arity {
		columns = append(columns, m.column(s.operand, iterations, func(i int) uint64 {
			if i >= pairs || k == 2 {
				return m.number(s.operand.Type)
			}
			return special[[...]int{i % len(special), i / len(special)}[k]]
		}))
	}
	m.repeat(iterations, func(iteration *ir.Value) {
		args := lists.Map(columns, func(column func(*ir.Value) *ir.Value) *ir.Value { return column(iteration) })
		m.observe(m.apply(s, args...), iteration, iterations)
	})
	return m
}

func (m *builder) withConstants(s signature) *builder {
	special, arity := edgeValues(s.operand.Type), s.op.Info().Args
	iterations := len(special)/s.operand.count() + 2
	column := m.column(s.operand, iterations, func(i int) uint64 { return special[i%len(special)] })
	m.repeat(iterations, func(iteration *ir.Value) {
		for k := range arity {
			for _, n := range special {
				x := column(iteration)
				args := []*ir.Value{x, x, x}[:arity]
				args[k] = m.constant(s.operand, n)
				m.observe(m.apply(s, args...), iteration, iterations)
			}
		}
	})
	return m
}

// idioms emits those that end in s, and reports whether there are any.
func (m *builder) idioms(s signature) bool {
	const iterations = 64
	var inner []ir.Op
	switch {
	case s.op == ir.OpFToS && !m.isHalf(s.operand):
		inner = []ir.Op{ir.OpRint}
	case s.op == ir.OpAnd && s.operand.IsInt():
		inner = []ir.Op{ir.OpShrU, ir.OpShrS}
	case s.op == ir.OpMul && s.operand.Type == ir.I32:
		inner = []ir.Op{ir.OpShrU, ir.OpAnd, ir.OpSExt8, ir.OpSExt16}
	}
	column := m.column(s.operand, iterations, func(int) uint64 { return m.number(s.operand.Type) })
	m.repeat(iterations, func(iteration *ir.Value) {
		for _, op := range inner {
			for _, n := range []uint64{0, 8, 16, 17, 24, 56, 72, 0x7fff, 0x8000} {
				operand := func() *ir.Value {
					return m.emit(op, s.operand, []*ir.Value{column(iteration), m.constant(s.operand, n)}[:op.Info().Args]...)
				}
				if s.op.Info().Args == 1 {
					m.observe(m.apply(s, operand()), iteration, iterations)
					continue
				}
				m.observe(m.apply(s, operand(), operand()), iteration, iterations)
				for _, c := range []int64{0xff, 0x7fff, 0x8000, -0x8000, -0x8001} {
					m.observe(m.apply(s, operand(), m.constant(s.operand, uint64(c))), iteration, iterations)
				}
			}
		}
	})
	return len(inner) > 0
}
