package launch

// A range is non-uniform if its group size does not divide it, so that the last groups in some dimension are smaller.
// Compiled code has one group size, so such a range is run as up to eight parts, each of which is uniform.

import (
	"iter"

	"github.com/kiln/kiln/internal/ir"
)

// IsNonUniform reports whether a valid launch of kernel has a non-uniform range, or is a part of one that has.
func (l *Launch) IsNonUniform(kernel *ir.Kernel) bool {
	return kernel.NonUniform && (l.Whole != nil || l.HasLocal() &&
		l.Global[0]%l.Local[0]|l.Global[1]%l.Local[1]|l.Global[2]%l.Local[2] != 0)
}

// HasParts reports whether a prepared launch of kernel must be cut into Parts.
func (l *Launch) HasParts(kernel *ir.Kernel) bool { return l.Whole == nil && l.IsNonUniform(kernel) }

// Parts cuts a prepared launch into uniform ones, in the order of their first groups.
func (l *Launch) Parts() iter.Seq[*Launch] {
	return func(yield func(*Launch) bool) {
		whole := l.Range
		for last := range 8 { // a bit for each dimension in which the part has the smaller groups
			part := *l
			part.Whole = &whole
			for d, size := range whole.Global {
				rest := size % whole.Local[d]
				if part.Global[d] = size - rest; last>>d&1 != 0 {
					part.Global[d], part.Local[d], part.Offset[d] = rest, rest, whole.Offset[d]+size-rest
				}
			}
			if min(part.Global[0], part.Global[1], part.Global[2]) > 0 && !yield(&part) {
				return
			}
		}
	}
}

// WholeRange is the range that the launch is a part of, or else its own.
func (l *Launch) WholeRange() *Range {
	if l.Whole != nil {
		return l.Whole
	}
	return &l.Range
}

// GroupInWhole turns the linear number of one of the launch's groups into that which it has in WholeRange.
func (l *Launch) GroupInWhole(group uint64) (number uint64) {
	if l.Whole == nil {
		return group
	}
	id := l.GroupID(group)
	for d := 2; d >= 0; d-- {
		number = number*l.Whole.groupsAlong(d) + l.firstGroup(d) + id[d]
	}
	return number
}

func (l *Launch) firstGroup(d int) uint64 {
	whole := l.WholeRange()
	return (l.Offset[d] - whole.Offset[d]) / whole.Local[d]
}

// OfGroup returns the range with the Local that one of its groups really has.
func (r Range) OfGroup(group uint64) Range {
	for d, id := range r.GroupID(group) {
		r.Local[d] = r.sizeOfGroup(d, id)
	}
	return r
}

func (r *Range) sizeOfGroup(d int, id uint64) uint64 {
	return min(r.Local[d], r.Global[d]-id*r.Local[d])
}
