package check

import (
	"cmp"
	"time"

	"github.com/kiln/kiln/internal/source"
)

const (
	overtime         = 5 * time.Millisecond
	longestIteration = 100 * time.Microsecond // a longer one counts as this, since the thread may have been paused
	mostOvertime     = 50 * time.Millisecond  // by the clock
)

// Overtime finds the loop to blame once a launch's time has run out. An endless loop spends most of its time in
// the loops inside it, which do end. So a thread runs on for a moment, and the outermost loop that still iterates is
// named. The zero value is ready for use by one thread.
type Overtime struct {
	Pos         source.Pos
	Group, Item uint64

	depth       int
	start, last time.Time
	spent       time.Duration
}

// Note says that a work-item is in a loop, whose depth is 1 if it lies in no other.
func (o *Overtime) Note(pos source.Pos, depth int, group, item uint64) {
	order := cmp.Or(cmp.Compare(depth, o.depth), cmp.Compare(group, o.Group), cmp.Compare(item, o.Item))
	if !o.Pos.IsKnown() || pos.IsKnown() && order < 0 {
		o.Pos, o.depth, o.Group, o.Item = pos, depth, group, item
	}
}

// GoesOn reports whether the thread is to run until the next note.
func (o *Overtime) GoesOn() bool {
	now := time.Now()
	if o.start.IsZero() {
		o.start, o.last = now, now
	}
	o.spent, o.last = o.spent+min(now.Sub(o.last), longestIteration), now
	return o.depth > 1 && o.spent < overtime && now.Sub(o.start) < mostOvertime
}
