package execute

// The default device, which directives use.

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device/registry"
)

// Setting is what the environment asks of directives.
type Setting struct {
	Target
	Threads    int  // of the CPU, or zero on any other device
	FindsRaces bool // every check is on
	IsOrdinary bool // the serial loop always runs, for Go's own tools to see
	// MayChoose says that the serial loop may take the place of a launch, where it is the faster.
	MayChoose bool

	environment environment
	log         io.Writer // nil unless KILN_LOG asks for the lines of directives
}

type environment struct{ device, checks, log string }

var (
	// settings has one for each environment, which a test may change.
	settings sync.Map
	latest   atomic.Pointer[Setting]
	// state has all that a short loop must know, in one word.
	state atomic.Uint32
)

const (
	choosesSilently uint32 = 1 << iota // by the latest setting
	hasQueued                          // some queue has work that no wait has seen
)

// IsDirect reports whether the host may run a loop at once and by itself, with nothing to wait for, fetch or log.
func IsDirect() bool { return state.Load() == choosesSilently }

// Default reads the environment.
func Default() *Setting {
	now := environment{os.Getenv("KILN_DEVICE"), os.Getenv("KILN_CHECKS"), os.Getenv("KILN_LOG")}
	if s := latest.Load(); s != nil && s.environment == now {
		return s
	}
	known, found := settings.Load(now)
	if !found {
		known = newSetting(now)
	}
	s := known.(*Setting)
	state.And(^choosesSilently)
	if s.MayChoose && s.log == nil {
		state.Or(choosesSilently)
	}
	if s.err == nil {
		settings.Store(now, s)
		latest.Store(s)
	} else {
		latest.Store(nil)
	}
	return s
}

func newSetting(e environment) *Setting {
	q, err := kiln.NewQueue()
	if err != nil {
		return &Setting{Target: Unusable(err)}
	}
	checks, _ := registry.Checks("") // which NewQueue has read
	s := &Setting{Target: On(q), FindsRaces: checks == check.All, environment: e, log: registry.Log(registry.LogAcc)}
	s.IsOrdinary = q.Device().ID == registry.Ordinary
	if q.Device().ID == "cpu" {
		s.Threads, s.MayChoose = q.Device().ComputeUnits, !s.FindsRaces && !registry.IsDisabled(registry.SerialLoops)
	}
	return s
}

// At returns a directive for the default device.
func At(place string, clauses ...Clause) Directive {
	return Directive{Default().Target, place, clauses}
}

// LogSerial says why a loop runs in order, if KILN_LOG asks.
func (s *Setting) LogSerial(place, why string) {
	if s.log != nil {
		_, _ = fmt.Fprintf(s.log, "acc: loop %s runs in order: %s\n", place, why)
	}
}
