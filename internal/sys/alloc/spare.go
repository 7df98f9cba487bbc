package alloc

// Programs make and free a buffer for each result. The system takes tens of times as long to supply fresh pages as it
// takes to clear used ones, so the mappings of freed blocks are kept for a moment.

import (
	"slices"
	"sync"
	"time"

	"github.com/kiln/kiln/internal/sys/pages"
)

const (
	// mostSpareBytes and mostSpares bound what is kept, as does a share of the process's capacity.
	mostSpareBytes  = 256 << 20
	mostSpares      = 64
	spareOfCapacity = 16
	// spareTime is how long a mapping is kept at least. It goes within twice that.
	spareTime = time.Second
)

// spares has the mappings of freed large blocks.
var spares spareList

type spareList struct {
	mutex   sync.Mutex
	regions []region // oldest first
	bytes   int64
	aged    int       // how many of the oldest were there at the last sweep
	due     time.Time // the next sweep, if any
}

// take returns the most recent region that holds size bytes with little to spare, since it is likeliest to be cached.
func (s *spareList) take(size int) (region, bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for i, r := range slices.Backward(s.regions) {
		if size <= len(r.room) && r.used <= 2*size {
			s.remove(i)
			return r, true
		}
	}
	return region{}, false
}

func (s *spareList) keep(r region) {
	limit := min(mostSpareBytes, capacity()/spareOfCapacity)
	if int64(len(r.mapping)) > limit/2 {
		pages.Unmap(r.mapping)
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.regions, s.bytes = append(s.regions, r), s.bytes+int64(len(r.mapping))
	for s.bytes > limit || len(s.regions) > mostSpares {
		pages.Unmap(s.remove(0).mapping)
	}
	// A sweep that is long overdue was left behind in a testing/synctest bubble.
	if time.Since(s.due) > spareTime {
		s.planSweep()
	}
}

func (s *spareList) planSweep() {
	s.due = time.Now().Add(spareTime)
	time.AfterFunc(spareTime, s.sweep)
}

func (s *spareList) remove(i int) region {
	r := s.regions[i]
	s.regions, s.bytes = slices.Delete(s.regions, i, i+1), s.bytes-int64(len(r.mapping))
	if i < s.aged {
		s.aged--
	}
	return r
}

// sweep gives back the regions that nothing has taken since the last sweep.
func (s *spareList) sweep() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for s.aged > 0 {
		pages.Unmap(s.remove(0).mapping)
	}
	s.aged, s.due = len(s.regions), time.Time{}
	if s.aged > 0 {
		s.planSweep()
	}
}

// release gives back every region.
func (s *spareList) release() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for len(s.regions) > 0 {
		pages.Unmap(s.remove(0).mapping)
	}
}
