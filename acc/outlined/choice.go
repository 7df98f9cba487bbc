package outlined

// Choosing between a launch and the serial loop, on the CPU. Where the two could round differently, the choice follows
// from the loop and its sizes alone, so that results are the same on every run. Elsewhere the clock decides.

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// launchWork is about how many operations of Go's code take as long as a launch does.
	launchWork = 40 << 10
	// launchTime is what even the shortest launch takes.
	launchTime = 1250 * time.Nanosecond
)

// short is the most iterations that cannot repay a launch.
func (l *Loop) short() int {
	if l.HasLoops {
		return 0
	}
	return launchWork * (l.Strands + 2) / 3 / l.Work // four strands are about twice as fast as one
}

//go:noinline
func multiplyAdd(x, y, z float64) float64 { return x*y + z }

// goFuses says that Go's compiler fuses multiplications and additions for this processor, which kernels never do.
var goFuses = multiplyAdd(1+0x1p-30, 1-0x1p-30, -1) != 0

func (l *Loop) mayRoundOtherwise() bool { return l.IsInexact || l.Multiplies && goFuses }

// rule says why the serial loop should run whatever the clock says, and whether the clock has any say.
func (l *Loop) rule(iterations, ownBytes int) (why string, isOpen bool) {
	switch {
	case l.Serial != "":
		return l.Serial, false
	case len(l.Counters) == 0:
		return "it is seq", false
	case int64(iterations) < l.few.Load():
		return "it is too short to repay a launch", false
	case !l.ReducesFloats:
		return "", !l.mayRoundOtherwise()
	}
	items := l.items(iterations, ownBytes)
	if items == 1 {
		return "it is too short to repay copies of its reduction", false
	}
	// With a work-item for each iteration, their copies are combined in the serial order.
	return "", items >= iterations && len(l.Counters) == 1 && !l.Regroups && !l.mayRoundOtherwise()
}

// isSettled reports whether the serial loop can run with no more ado.
func (l *Loop) isSettled(iterations, ownBytes int) bool {
	c := l.contests[bits.Len(uint(iterations))].Load()
	if l.ReducesFloats && l.few.Load() > 0 {
		if why, isOpen := l.rule(iterations, ownBytes); !isOpen {
			return why != ""
		}
	}
	return c != nil && rand.Uint32()&c.untimed.Load() != 0
}

// choose says why the serial loop should run, or gives "" for a launch. The contest is nil unless that must be timed.
func (l *Loop) choose(iterations, ownBytes, threads int) (why string, timed *contest) {
	if l.few.Load() == 0 {
		l.few.Store(l.countFew())
	}
	why, isOpen := l.rule(iterations, ownBytes)
	if !isOpen {
		return why, nil
	}
	slot := &l.contests[bits.Len(uint(iterations))]
	if slot.Load() == nil {
		slot.CompareAndSwap(nil, &contest{patience: minPatience})
	}
	c := slot.Load()
	return c.next(&l.Traits, iterations, threads), c
}

func (l *Loop) countFew() int64 {
	switch {
	case l.Serial != "" || len(l.Counters) == 0:
		return math.MaxInt64
	case l.ReducesFloats || l.mayRoundOtherwise():
		return int64(l.short()) + 1
	}
	return int64(l.short()/4) + 1
}

// contest compares the two ways for a loop's executions of about one length. The faster runs. The slower is tried again
// once the faster has run for so long that what it loses hardly shows.
type contest struct {
	// untimed is not zero while the serial loop leads and is short. It then runs untimed if a random word has these bits.
	untimed atomic.Uint32

	mu             sync.Mutex
	serial, launch times
	spent          float64 // since the slower way was last tried, in the units of times
	patience       float64 // how many times its loss must be spent before it is tried again
}

// times are in nanoseconds for an iteration.
type times struct {
	runs   int
	latest [4]float64
	usual  float64 // the least of those, since a run may be interrupted, compile, or hold a trial
}

const (
	// warmUp is what a launch must be able to save before the kernel is compiled.
	warmUp = 100 * time.Microsecond
	// firstLaunches is how many it takes to know their time, since the first compiles.
	firstLaunches = 3
	// harmless is a loss that is worth an early look at the serial loop, once.
	harmless = 100 * time.Millisecond

	minPatience, maxPatience = 16, 256
	// minGain is the part of the time that a launch must save, so that noise does not choose it.
	minGain = 0.05
	// timedEvery keeps the cost of the clock from showing.
	timedEvery = 50 * time.Microsecond
	// What a thread is expected to gain by lanes.
	regularGain, irregularGain = 16, 2
)

// next says why the serial loop should run now, or gives "" for a launch.
func (c *contest) next(t *Traits, iterations, threads int) (why string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n, serial := float64(iterations), c.serial.usual
	if c.serial.runs == 0 {
		serial = float64(t.Work) * float64(launchTime) / launchWork
	}
	saving := n*serial - float64(launchTime)
	switch {
	case t.Scatters && !t.HasLoops && threads == 1:
		return "lanes cannot share its updates, and there is one thread"
	case c.launch.runs == 0 && !t.HasLoops && (c.spent/serial+1)*saving < float64(warmUp):
		return "it has not run for long enough to repay compiling"
	case c.launch.runs < firstLaunches:
		c.spent = 0
		return ""
	case c.serial.runs == 0:
		gain := regularGain
		if t.IsIrregular {
			gain = irregularGain
		}
		if loss := c.launch.usual * float64(gain*threads-1); n*loss < float64(harmless) || c.spent >= 2*loss {
			c.spent = 0
			return "it is timed against its launches"
		}
		return ""
	}
	leads := c.serialLeads()
	isDue := saving > 0 && c.isDue(max(math.Abs(serial-c.launch.usual), 2*minGain*serial))
	switch {
	case leads && !isDue, saving <= 0:
		return "that has been the faster"
	case !leads && isDue:
		return "it is timed against its launches"
	}
	return ""
}

func (c *contest) serialLeads() bool {
	return c.launch.runs == 0 || c.launch.runs >= firstLaunches && c.launch.usual > (1-minGain)*c.serial.usual
}

// isDue reports whether to try the slower way now.
func (c *contest) isDue(loss float64) bool {
	if c.spent < c.patience*loss {
		return false
	}
	c.spent, c.patience = 0, min(4*c.patience, maxPatience)
	return true
}

func (c *contest) note(isSerial bool, iterations int, took time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	own, each := &c.launch, float64(max(took, 1))/float64(iterations)
	if isSerial {
		own = &c.serial
	}
	own.latest[own.runs%len(own.latest)] = each
	own.runs++
	own.usual = slices.Min(own.latest[:min(own.runs, len(own.latest))])
	if isSerial == c.serialLeads() || c.serial.runs == 0 {
		c.spent += own.usual * float64(c.untimed.Load()+1)
	}
	untimed := uint32(0)
	if c.serial.runs > 0 && c.serialLeads() {
		untimed = 1<<bits.Len(uint(float64(timedEvery)/(c.serial.usual*float64(iterations)))/2) - 1
	}
	c.untimed.Store(untimed)
}
