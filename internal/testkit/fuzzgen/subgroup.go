package fuzzgen

// The sub-group functions. kiln defines who is active at a call, and that a lane which is not gives zero, so those that
// any may call stand anywhere but among gotos. None is used in a portable program.

import (
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/lists"
)

const subGroupLane = "get_sub_group_local_id()"

func (s *scope) hasSubGroups() bool { return s.subGroups && len(s.labels) == 0 && s.trips <= 30 }

// subGroupStatement calls a sub-group function, in one of the ways in which programs do.
func subGroupStatement(s *scope) *node {
	if !s.hasSubGroups() {
		return nil
	}
	// Without barriers, work-items may have returned.
	isWhole := s.helper == nil && s.barriers && s.converged
	switch roll := s.IntN(20); {
	case roll == 0:
		return waterfall(s)
	case roll < 7 || !isWhole && !s.injectsFault():
		return activeCall(s)
	case roll < 9:
		return line("if ($) {\n$}", s.subGroupCondition(), wholeCall(s))
	case roll == 9:
		return line("for (uint turn = 0; turn < get_sub_group_id() % 3 + $; turn++) {\n$}", s.IntN(2), wholeCall(s))
	case roll < 14 && s.helper == nil:
		return s.blockAccess()
	case roll < 16 && isWhole && (!s.faulty || len(s.tiles) > 0):
		return tradeInSubGroup(s)
	}
	return wholeCall(s)
}

// subGroupCondition is the same for all of a sub-group.
func (s *scope) subGroupCondition() *node {
	return oneOf(s.rng, code("get_sub_group_id() $ $", s.comparison(), s.IntN(3)),
		code("sub_group_any($)", s.condition(1, false)), code("sub_group_broadcast(h, 0) & 1"))
}

// observe folds a result into the checksum, or gives it to a variable.
func (s *scope) observe(t typ, result *node) *node {
	if p := s.find(func(p *place) bool { return p.writable && !p.uniform }); p != nil && s.chance(30) {
		return line("$ = $;", p.text(s, false), s.reshape(p.typ, t, result))
	}
	name := s.name("v")
	return line("{\nconst $ $ = $;\n$}", t, name, result, s.checksum(t, code(name)))
}

// combined applies a reduction or a scan. Adding zero hides which of two zeros was the least.
func (s *scope) combined(t typ, function, cluster string) *node {
	operand := t.cast(s.value(t))
	if t.isFloat() && s.chance(15) {
		operand = code("(half)$", operand)
	}
	return s.observe(t, t.cast(code("($($$) + 0)", function, operand, cluster)))
}

func (s *scope) scanKind() string {
	return oneOf(s.rng, "reduce", "reduce", "scan_inclusive", "scan_exclusive")
}

func wholeCall(s *scope) *node {
	switch t := s.anyType(); s.IntN(6) {
	case 0:
		return s.observe(intType, code("sub_group_$($)", oneOf(s.rng, "all", "any"), s.condition(1, false)))
	case 1:
		lane := oneOf(s.rng, "0", "get_sub_group_size() - 1", "(get_sub_group_id() + 1) % get_sub_group_size()")
		return s.observe(t, code("sub_group_broadcast($, $)", t.cast(s.value(t)), lane))
	}
	return s.combined(s.anyScalar(), "sub_group_"+s.scanKind()+"_"+oneOf(s.rng, "add", "add", "min", "max"), "")
}

// stray gives one of some lanes, which may be absent.
func (s *scope) stray(lanes ...*node) *node {
	s.traits.Strays = !s.faulty
	return oneOf(s.rng, lanes...)
}

func (s *scope) lane() *node {
	return s.stray(code("$", s.IntN(34)), code("$", 1<<s.IntN(5)), uintType.cast(s.value(uintType)),
		code("$ $ $", subGroupLane, oneOf(s.rng, "+", "-", "^", "&", "|", "*", "/"), s.between(1, 9)))
}

func activeCall(s *scope) *node {
	t := s.anyScalar()
	value, holds := func() *node { return t.cast(s.value(t)) }, func() *node { return s.condition(1, false) }
	operation := oneOf(s.rng, []string{"add", "mul", "min", "max", "and", "or", "xor"}[:either(t.isFloat(), 4, 7)]...)
	logical := "logical_" + oneOf(s.rng, "and", "or", "xor")
	switch s.IntN(14) {
	case 0, 1:
		return s.observe(t, code("sub_group_shuffle$($, $)", oneOf(s.rng, "", "_xor", "_up", "_down"), value(), s.lane()))
	case 2:
		t = s.anyType()
		return s.observe(t, code("intel_sub_group_shuffle$($, $)", oneOf(s.rng, "", "_xor"), value(), s.lane()))
	case 3:
		t = s.anyType()
		return s.observe(t, code("intel_sub_group_shuffle_$($, $, $)", oneOf(s.rng, "up", "down"),
			value(), value(), s.lane()))
	case 4:
		return s.observe(t, code("sub_group_broadcast_first($)", value()))
	case 11:
		return s.observe(t, code("sub_group_non_uniform_broadcast($, $)", value(), s.stray(code("$", s.IntN(9)))))
	case 5:
		return s.observe(intType, oneOf(s.rng, code("sub_group_elect()"), code("sub_group_non_uniform_all_equal($)", value()),
			code("sub_group_non_uniform_$($)", oneOf(s.rng, "all", "any"), holds())))
	case 6:
		return s.observe(uintType, code("sub_group_$(sub_group_ballot($))", oneOf(s.rng, "inverse_ballot", "ballot_bit_count",
			"ballot_inclusive_scan", "ballot_exclusive_scan", "ballot_find_lsb", "ballot_find_msb"), holds()))
	case 7:
		return s.combined(t, "sub_group_non_uniform_"+s.scanKind()+"_"+operation, "")
	case 8:
		return s.combined(t, "sub_group_clustered_reduce_"+operation, oneOf(s.rng, ", 1", ", 2", ", 4", ", 8"))
	case 9:
		return s.observe(intType, oneOf(s.rng, code("sub_group_non_uniform_$_$($)", s.scanKind(), logical, holds()),
			code("sub_group_clustered_reduce_$($, $)", logical, holds(), 1<<s.IntN(4))))
	case 10:
		return s.observe(uintType, code("get_$", oneOf(s.rng, "sub_group_size()", "max_sub_group_size()", "num_sub_groups()",
			"enqueued_num_sub_groups()", "sub_group_id()", "sub_group_ge_mask().x", "sub_group_lt_mask().x")))
	}
	return s.observe(uintType, code("sub_group_ballot($).x", oneOf(s.rng, code("1"), holds())))
}

// waterfall serves the work-items with one key at a time, and each leaves the loop when it has been served.
func waterfall(s *scope) *node {
	key := s.name("key")
	return line("for (uint $ = $ & 3;;) {\nif (sub_group_broadcast_first($1) == $1) {\n$break;\n}\n}", key,
		s.value(uintType), activeCall(s))
}

// tradeInSubGroup passes values through local memory, with no barrier but the sub-group's.
func tradeInSubGroup(s *scope) *node {
	t, slots := s.anyScalar(), s.name("slots")
	const barrier = "sub_group_barrier(CLK_LOCAL_MEM_FENCE);"
	other := code("$[lid - $ + (uint)($) % get_sub_group_size()]", slots, subGroupLane, s.value(uintType))
	return line("{\nlocal $ $[$];\n$2[lid] = $;\n$\n$$5\n}", t, slots, s.greatest((*launchPlan).groupSize), s.value(t),
		barrier, s.checksum(t, other))
}

// blockAccess reads a block from anywhere in an input, or writes one of the sub-group's own.
func (s *scope) blockAccess() *node {
	const lanes = 32 // at most
	t := typ{oneOf(s.rng, uchar, ushort, unsigned32, ulong), oneOf(s.rng, 1, 1, 2, 4)}
	ending := "_" + t.scalar.String()[:2] + strings.TrimPrefix(t.String(), t.scalar.String())
	own := code("(group * ($ / 8 + 1) + get_sub_group_id())", s.fullGroup())
	blocks := func(plan *launchPlan) int { return plan.groups() * (plan.groupSize()/8 + 1) }
	isWrite, isImage := s.chance(40), s.chance(35)
	kind := either(isWrite, Output, Input)
	var where *node
	if isImage {
		p := &imageParam{kind: ir.Image2D, sides: func(plan *launchPlan, d rng) [3]int {
			return [3]int{d.between(1, 70), either(isWrite, blocks(plan)*t.n, 3), 1}
		}}
		formats := lists.Filter(launch.Formats(), func(f launch.Format) bool { return f.PixelBytes() == 4 || s.faulty })
		x := code("(int)$ % 40", s.expression(intType, 1, true))
		where = code("$, (int2)($, $)", s.addImageOf(kind, p, oneOf(s.rng, formats...)).name,
			either(isWrite, code("$ * 4", x), x), either(isWrite, code("$ * $", own, t.n), code("trips - 2")))
	} else {
		q := s.addBuffer(s.name("blocks"), kind, "global", t.scalar)
		q.needs = []extent{func(plan *launchPlan) int { return blocks(plan) * lanes * t.n }}
		where = code("$ + $ * $", q.name, own, lanes*t.n)
	}
	if isWrite {
		return line("intel_sub_group_block_write$($, $);", ending, where, t.cast(s.value(t)))
	}
	return s.observe(t, code("intel_sub_group_block_read$($)", ending, where))
}
