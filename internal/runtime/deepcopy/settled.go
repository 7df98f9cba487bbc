package deepcopy

// Tables of rows that earlier launches found to be all present. While the host leaves such a table as it is, a launch
// compares its bytes in place of looking up each row.

import (
	"bytes"
	"maps"
	"slices"
)

const (
	// minTable is the fewest elements for which that is worth it.
	minTable   = 16
	maxSettled = 64
)

// settled has the host's bytes of each table, as they were when its links and its rows' claims were last seen to.
type settled map[visit][]byte

func (known settled) holds(v visit) bool {
	snapshot, found := known[v]
	return found && bytes.Equal(snapshot, v.bytes())
}

// forget drops the tables that overlap a range.
func (known settled) forget(from, to uintptr) {
	maps.DeleteFunc(known, func(v visit, _ []byte) bool { return v.from() < to && from < v.to() })
}

func isTable(v visit) bool {
	return v.size >= minTable*v.shape.size &&
		!slices.ContainsFunc(v.shape.links, func(field linkField) bool { return elementOf(field.typ).links != nil })
}

// settle remembers the tables of a launch that is ready to run.
func (s *Space) settle(g *graph) {
	for _, table := range g.tables {
		if len(s.claims.within(table.from(), table.to())) == 0 {
			continue
		}
		own := graph{capacity: g.capacity}
		if own.add(table); len(s.absent(disjoint(own.spans))) > 0 {
			continue
		}
		if s.settled == nil || len(s.settled) == maxSettled {
			s.settled = settled{}
		}
		s.settled[table] = bytes.Clone(table.bytes())
	}
}
