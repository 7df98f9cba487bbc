package fuzzgen

// Pointers that are stored in shared virtual memory. A Shared argument is a table of three parts: a pointer into each
// of some rows, as many that lead to one another, and a null pointer for each work-item to overwrite.

import "slices"

const (
	sharedRows = 4
	rowLead    = 128 // the bytes of a row that may lie before its pointer
)

// Row is an allocation that a Shared argument leads to.
type Row struct {
	Data    []byte
	Start   int // where its pointer points
	IsFreed bool
}

// Link is an entry of a Shared argument.
type Link struct {
	To    Destination
	Index int // of a row or of an entry
}

// Destination says where a Link leads.
type Destination uint8

// The destinations.
const (
	ToNull Destination = iota
	ToRow
	ToEntry
	ToHost // an address that the device was never given
)

// declareShared gives the kernel some buffers that it reaches only through tables.
func declareShared(s *scope) (list []*node) {
	for i := 0; s.shared && i < s.between(1, 2); i++ {
		t, isOutput := s.anyScalar(), s.chance(40)
		rows := &param{name: s.name("row"), qualifier: either(isOutput, "global", "const global"), scalar: t.scalar}
		table := s.addBuffer(s.name("rows"), Shared, "global", t.scalar)
		table.rows = rows
		if isOutput {
			rows.needs = []extent{(*launchPlan).cells}
			list = append(list, s.pickRow(table, false))
			s.addOutput(&output{param: rows, slots: 1, layout: "own + $", packed: true})
			continue
		}
		// All rows differ, so only a uniform choice leaves what is read at a uniform index uniform.
		isUniform := s.chance(40)
		rows.needs = []extent{func(plan *launchPlan) int { return plan.n }}
		list = append(list, s.pickRow(table, isUniform))
		m := &array{typ: t, name: rows.name, space: "global", limit: "n", param: rows}
		if isUniform {
			s.inputs = append(s.inputs, m)
		}
		s.add(&place{typ: t, text: func(s *scope, _ bool) *node { return code("$[$]", m.name, s.index(m, 1, false)) }})
		s.add(&place{typ: t, text: func(s *scope, _ bool) *node {
			return code("$[$][$]", table.name, s.rowNumber(false), s.index(m, 1, false))
		}})
	}
	return list
}

func (s *scope) rowNumber(uniform bool) *node {
	return code("(uint)$ % $", s.affine(intType, uniform), sharedRows).or(code("0"))
}

// pickRow declares the pointer to one of a table's rows. It may walk the links to choose it, or store it and load it
// again.
func (s *scope) pickRow(table *param, uniform bool) *node {
	rows, number := table.rows, s.rowNumber(uniform)
	pointer := code("$ $ *", rows.qualifier, rows.scalar)
	walk := &node{}
	if s.chance(50) {
		at, entry := s.name("at"), code("$global *", pointer)
		count, _ := s.tripCount(uniform)
		walk = code("$$ = $ + $ + $;\nfor (int k = 0; k < $; k++) $2 = *($1global *)$2;\n", entry, at, table.name,
			sharedRows, number, count)
		number = code("(uint)($ - $) % $", at, table.name, sharedRows)
	}
	chosen := code("$[$]", table.name, number)
	if s.chance(30) {
		slot := code("(($volatile global *)$)[$ + own]", pointer, table.name, 2*sharedRows)
		walk, chosen = code("$$ = $ + 1;\n", walk, slot, chosen), code("$ - 1", slot)
	}
	return code("$$$ = $;\n", walk, pointer, rows.name, chosen)
}

// fillShared gives arg its rows and links.
func (q *param) fillShared(arg *Arg, plan *launchPlan, d rng) {
	for i := range sharedRows {
		row, link := Row{Start: rowLead * d.IntN(2)}, Link{ToRow, i}
		rowPlan := *plan
		rowPlan.shortBuffers = plan.shortBuffers && d.chance(50)
		row.Data = slices.Concat(make([]byte, row.Start), q.rows.argument(&rowPlan, d).Data)
		if len(row.Data) == row.Start || rowPlan.shortBuffers && d.chance(30) {
			row.Data, row.IsFreed, link.To = append(row.Data, 0), true, oneOf(d, ToRow, ToRow, ToNull, ToHost)
		}
		arg.Rows, arg.Links = append(arg.Rows, row), append(arg.Links, link)
	}
	for range sharedRows {
		arg.Links = append(arg.Links, Link{ToEntry, sharedRows + d.IntN(sharedRows)})
	}
	arg.Links = append(arg.Links, make([]Link, plan.cells())...)
}
