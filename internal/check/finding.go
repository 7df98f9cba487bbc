package check

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/source/words"
)

// Finding stands for all the faults of one kind at one place.
type Finding struct {
	Kind     string
	Pos      source.Pos
	Calls    []source.Call // that led the lowest work-item there, innermost first
	WorkItem [3]uint64     // the global id of the lowest work-item that met it
	Count    uint64
	Message  string
	Notes    []string   // who met it and how often, then what to do about it
	Value    any        // of a panic
	Related  source.Pos // the other place that the notes speak of, if any

	unit  string // of Count
	isRaw bool   // it is of a RawAccess, and so stands for faults of several kinds
}

// Merge adds the findings of a later slab of a range to those of the earlier ones.
func Merge(earlier, later []Finding) []Finding {
	for _, f := range later {
		i := slices.IndexFunc(earlier, func(old Finding) bool {
			return old.Pos == f.Pos && (old.Kind == f.Kind || old.isRaw && f.isRaw)
		})
		if i < 0 {
			earlier = append(earlier, f)
			continue
		}
		who, _, _ := strings.Cut(earlier[i].Notes[0], "; ")
		earlier[i].Count += f.Count
		earlier[i].Notes[0] = earlier[i].withCount(who)
	}
	return earlier
}

// MergePart is Merge for the parts of a non-uniform range, whose groups do not simply follow one another.
func MergePart(whole launch.Range, earlier, later []Finding) []Finding {
	byGroup := func(a, b Finding) int { return cmp.Compare(a.groupIn(whole), b.groupIn(whole)) }
	all := slices.Concat(earlier, later)
	if len(earlier) > 0 && len(later) > 0 {
		slices.SortStableFunc(all, byGroup)
	}
	return Merge(nil, all)
}

// groupIn is the linear number of the lowest work-item's group. A timeout comes after all groups.
func (f *Finding) groupIn(r launch.Range) uint64 {
	if f.Kind == Timeout {
		return math.MaxUint64
	}
	id := f.WorkItem
	group, _ := r.NumbersOf([3]uint64{id[0] - r.Offset[0], id[1] - r.Offset[1], id[2] - r.Offset[2]})
	return group
}

func (f *Finding) withCount(who string) string {
	if f.Count > 1 {
		who += "; " + words.Counted(f.Count, f.unit) + " in all"
	}
	return who
}

// String gives the place, the message, the source line with a caret, the calls and the notes, with no newline at the
// end.
func (f Finding) String() string {
	return strings.TrimSuffix(source.Explain(f.Pos.Within(f.Calls), f.Kind, f.Message, f.Notes), "\n")
}
