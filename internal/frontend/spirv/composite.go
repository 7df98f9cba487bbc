package spirv

// Instructions that only move the scalars of vectors, arrays and structs about.

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
)

// member gives the type and offset of a composite's i'th part.
func (t *typ) member(in instruction, i uint32) field {
	in.require(int64(i) < max(t.length, int64(len(t.fields))), "an index within its composite")
	if t.kind == structKind {
		return t.fields[i]
	}
	return field{t.elem, int64(i) * t.elem.size}
}

// span finds the scalars that a list of indices names.
func (f *function) span(t *typ, indices instruction) (first, end int64) {
	for _, i := range indices.words {
		member := t.member(indices, i)
		if t.kind != structKind {
			first += int64(i) * member.count
		} else {
			f.spend(int(i / 8))
			for _, earlier := range t.fields[:i] {
				first += earlier.count
			}
		}
		t = member.typ
	}
	return first, first + t.count
}

func (f *function) construct(in instruction, t *typ) []*ir.Value {
	parts := make([]*ir.Value, 0, len(f.scalars(t)))
	for _, name := range in.words {
		parts = append(parts, f.value(name).parts...)
		in.require(int64(len(parts)) <= t.count, "no more parts than its type has")
	}
	return parts
}

func (f *function) composite(in instruction, t *typ) []*ir.Value {
	if in.op == opCompositeConstruct || in.op == opSampledImage {
		return f.construct(in, t)
	}
	v := f.operand(in, 0)
	switch in.op {
	case opCompositeExtract:
		if v.kind == vectorKind && int64(in.word(1)) >= v.length { // as for get_global_id(3)
			return f.zeros(t)
		}
		first, end := f.span(v.typ, in.from(1))
		return v.parts[first:end]
	case opCompositeInsert:
		whole := f.operand(in, 1)
		first, end := f.span(whole.typ, in.from(2))
		return slices.Concat(whole.parts[:first], v.parts, whole.parts[end:])
	case opVectorShuffle:
		in.require(t.kind == vectorKind, "a vector result")
		both := slices.Concat(f.operandOf(t.elem.kind, in, 0).parts, f.operandOf(t.elem.kind, in, 1).parts)
		return lists.Map(in.words[2:], func(i uint32) *ir.Value {
			if i >= uint32(len(both)) { // 0xffffffff leaves it undefined
				return f.Const(t.elem.carrier(), 0)
			}
			return both[i]
		})
	case opVectorExtractDynamic:
		in.require(v.kind == vectorKind, "a vector")
		index, picked := f.index(longType, false, in, 1).parts[0], f.Const(v.elem.carrier(), 0)
		for i, x := range v.parts {
			picked = f.op(ir.OpSelect, f.opImm(ir.OpEq, index, int64(i)), x, picked)
		}
		return one(picked)
	case opVectorInsertDynamic:
		in.require(v.kind == vectorKind, "a vector")
		x, index := f.scalarOf(v.elem.kind, in, 1).parts[0], f.index(longType, false, in, 2).parts[0]
		parts := slices.Clone(v.parts)
		for i, old := range parts {
			parts[i] = f.op(ir.OpSelect, f.opImm(ir.OpEq, index, int64(i)), x, old)
		}
		return parts
	case opSelect:
		then, otherwise := f.operand(in, 1), f.operand(in, 2)
		f.requireType(in, then, t)
		f.requireType(in, otherwise, t)
		return f.each(in, t, func(x ...*ir.Value) *ir.Value { return f.op(ir.OpSelect, x...) },
			f.operandOf(boolKind, in, 0), then, otherwise)
	case opAny:
		return one(f.fold(ir.OpOr, f.operandOf(boolKind, in, 0).parts))
	case opAll:
		return one(f.fold(ir.OpAnd, f.operandOf(boolKind, in, 0).parts))
	case opImage:
		return v.parts[:min(len(v.parts), 1)]
	case opArithmeticFence:
		for _, x := range v.parts {
			x.Flags &^= ir.Fusable
		}
	}
	return v.parts
}

func (f *function) fold(op ir.Op, parts []*ir.Value) *ir.Value {
	total := parts[0]
	for _, x := range parts[1:] {
		total = f.op(op, total, x)
	}
	return total
}

// each computes the scalars of a t from those of the operands. A scalar operand serves for all.
func (f *function) each(in instruction, t *typ, compute func(...*ir.Value) *ir.Value, operands ...value) []*ir.Value {
	results, args := make([]*ir.Value, len(f.scalars(t))), make([]*ir.Value, len(operands))
	for i := range results {
		for j, v := range operands {
			in.require(v.count == t.count || v.count == 1, "operands as long as its result")
			args[j] = v.parts[i%len(v.parts)]
		}
		results[i] = compute(args...)
	}
	return results
}
