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
	minTable     = 16
	maxSnapshots = 64
)

// snapshots keeps a copy of each slice of slices whose rows are all on the device. While the copy still matches, a
// launch skips looking up each row.
type snapshots map[visit][]byte

func (known snapshots) holds(v visit) bool {
	snapshot, found := known[v]
	return found && bytes.Equal(snapshot, v.bytes())
}

// forget drops the tables that overlap a range.
func (known snapshots) forget(from, to uintptr) {
	maps.DeleteFunc(known, func(v visit, _ []byte) bool { return v.from() < to && from < v.to() })
}

func isTable(v visit) bool {
	return v.size >= minTable*v.layout.size &&
		!slices.ContainsFunc(v.layout.links, func(field linkField) bool { return elementOf(field.typ).links != nil })
}

// takeSnapshots remembers the tables of a launch that is ready to run.
func (s *Space) takeSnapshots(g *graph) {
	for _, table := range g.tables {
		if len(s.mappings.within(table.from(), table.to())) == 0 {
			continue
		}
		own := graph{capacity: g.capacity}
		own.add(table)
		if len(s.absent(disjoint(own.spans))) > 0 {
			continue
		}
		if s.snapshots == nil || len(s.snapshots) == maxSnapshots {
			s.snapshots = snapshots{}
		}
		s.snapshots[table] = bytes.Clone(table.bytes())
	}
}
