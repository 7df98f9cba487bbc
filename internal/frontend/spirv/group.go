package spirv

// What a group or a sub-group does together.

import (
	"fmt"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
)

const workGroup, subGroup = "work_group_", "sub_group_"

// groupPrefix reads the scope of execution, which is the first operand.
func (f *function) groupPrefix(in instruction) string {
	switch scope := f.word(in, 0); {
	case scope.Is(scopeWorkgroup):
		return workGroup
	case scope.Is(scopeSubgroup):
		return subGroup
	}
	unsupported("a barrier or collective that is for neither a group nor a sub-group")
	return ""
}

// collectives has runs of instructions, by the first of each. Those that combine values start with a sign.
var collectives = map[opcode][]string{
	opGroupAll:  strings.Fields("all any broadcast +add +add +min +min -min +max +max -max"),
	opGroupIMul: strings.Fields("+mul +mul +and +or +xor +and +or +xor"),
	opGroupNonUniformElect: strings.Fields(`
		elect non_uniform_all non_uniform_any non_uniform_all_equal non_uniform_broadcast broadcast_first ballot
		inverse_ballot ballot_bit_extract ballot_bit_count ballot_find_lsb ballot_find_msb
		shuffle shuffle_xor shuffle_up shuffle_down
		+add +add +mul +mul -min +min +min -max +max +max +and +or +xor +and +or +xor`),
	opGroupNonUniformRotate: {"rotate"},
}

func collectiveName(in instruction) string {
	for first, names := range collectives {
		if in.op-first < opcode(len(names)) {
			return names[in.op-first]
		}
	}
	in.refuse()
	return ""
}

func (f *function) group(in instruction, t *typ) []*ir.Value {
	if in.op == opGroupAsyncCopy {
		return f.asyncCopy(in, t)
	}
	name := collectiveName(in)
	prefix, rest := f.groupPrefix(in), in.from(1)
	switch {
	case name[0] == '+' || name[0] == '-':
		return f.combine(rest, t, prefix, name[1:], name[0] == '-')
	case name == "broadcast" && prefix == workGroup:
		place := f.operandOf(intKind, rest, 1)
		ids := lists.Map(place.parts, func(x *ir.Value) value {
			return scalar(longType, f.resize(x, place.component(), longType, false))
		})
		return f.workGroupCall(in, prefix+name, false, f.operand(rest, 0), ids...)
	case name == "ballot_bit_count":
		in.require(rest.word(0) < 3, "a reduction or a scan")
		name, rest = [...]string{name, "ballot_inclusive_scan", "ballot_exclusive_scan"}[rest.word(0)], rest.from(1)
	case name == "rotate" && len(rest.words) > 2:
		name = "clustered_rotate"
	case name == "non_uniform_all_equal":
		v := f.operand(rest, 0)
		in.require(v.count > 0, "a value")
		return one(f.fold(ir.OpAnd, lists.Map(v.parts, func(x *ir.Value) *ir.Value {
			return f.builtin(in, prefix+name, true, boolType, scalar(v.component(), x))[0]
		})))
	}
	var args []value
	for i := range rest.words {
		if i == 0 {
			args = append(args, f.operand(rest, i))
		} else {
			args = append(args, f.index(intType, false, rest, i))
		}
	}
	return f.builtin(in, prefix+name, false, t, args...)
}

// combine translates a reduction or a scan. Its operands start with which of those it is.
func (f *function) combine(in instruction, t *typ, prefix, how string, signed bool) []*ir.Value {
	const clustered = 3
	in.require(in.word(0) <= clustered, "a reduction or a scan")
	name := [...]string{"reduce_", "scan_inclusive_", "scan_exclusive_", "clustered_reduce_"}[in.word(0)] + how
	v := f.operand(in, 1)
	switch {
	case prefix == workGroup:
		return f.workGroupCall(in, prefix+name, signed, v)
	case in.word(0) == clustered:
		return f.builtin(in, prefix+name, signed, t, v, f.index(intType, false, in, 2))
	case in.op >= opGroupNonUniformElect:
		prefix += "non_uniform_"
	}
	return f.builtin(in, prefix+name, signed, t, v)
}

// workGroupCall calls a function that gives a value like v, and that OpenCL C has only for integers of 32 bits or more.
func (f *function) workGroupCall(in instruction, name string, signed bool, v value, others ...value) []*ir.Value {
	number := v.component()
	if number.kind != intKind || number.bits >= 32 {
		return f.builtin(in, name, signed, v.typ, append([]value{v}, others...)...)
	}
	return lists.Map(v.parts, func(x *ir.Value) *ir.Value {
		wide := scalar(intType, f.widen(x, number, signed))
		wide.parts = f.builtin(in, name, signed, intType, append([]value{wide}, others...)...)
		if strings.HasSuffix(name, "exclusive_min") || strings.HasSuffix(name, "exclusive_max") { // for the identity
			return f.builtin(in, "convert_"+number.spell(signed)+"_sat", signed, number, wide)[0]
		}
		return f.wrap(wide.parts[0], number)
	})
}

func (f *function) asyncCopy(in instruction, t *typ) []*ir.Value {
	if f.groupPrefix(in) != workGroup {
		unsupported("an async copy by a sub-group")
	}
	var args []value
	to := f.scalarOf(pointerKind, in, 1)
	for _, pointer := range []value{to, f.scalarOf(pointerKind, in, 2)} {
		args = append(args, pointingTo(pointer, spaceOf(pointer.class).String()+" "+to.pointee().spell(true)))
	}
	args = append(args, f.index(longType, false, in, 3), f.index(longType, false, in, 4), f.scalarOf(eventKind, in, 5))
	return f.builtin(in, "async_work_group_strided_copy", false, t, args...)
}

// intelSubGroup translates the instructions of SPV_INTEL_subgroups.
func (f *function) intelSubGroup(in instruction, t *typ) []*ir.Value {
	args := lists.Map(in.words, f.value)
	in.require(len(args) > 0, "more operands")
	name := [...]string{"shuffle", "shuffle_down", "shuffle_up", "shuffle_xor", "block_read", "block_write", "block_read",
		"block_write"}[in.op-opSubgroupShuffle]
	if in.op < opBlockRead {
		args[len(args)-1] = f.index(intType, false, in, len(args)-1)
		return f.builtin(in, "intel_sub_group_"+name, false, t, args...)
	}
	data := t
	if t.count == 0 {
		data = args[len(args)-1].typ
	}
	in.require(data.component().kind == intKind, "integers")
	name += [...]string{1: "_uc", 2: "_us", 4: "_ui", 8: "_ul"}[data.component().size]
	if data.kind == vectorKind {
		name = fmt.Sprint(name, data.length)
	}
	return f.builtin(in, "intel_sub_group_"+name, false, t, args...)
}
