// Package difftest is a differential fuzzer. It runs generated programs on the interpreter and in other configurations,
// compares the outcomes, and shrinks a difference to a test file. Programs run in worker processes, which speak
// JSON, so that a crash or a hang is one more outcome, and so that another OpenCL runtime can be a worker too.
package difftest

import (
	"fmt"
	"strings"
	"time"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/testkit/filetest"
	"github.com/kiln/kiln/internal/testkit/fuzzgen"
)

// The devices that are not instruction sets.
const (
	interpreter = "interp"
	peer        = "peer"
)

// Config is one way to run a program.
type Config struct {
	Device             string
	IsGPU              bool
	Checks             check.Level
	Disabled           []string // optional passes
	Threads            int
	Strategy           *abi.Strategy // if not nil, it overrules the cost model
	Trial              bool          // each first launch is one
	Verify             bool          // the IR after each pass
	AsIfLarge          bool          // see pass.Options
	filetest.Placement               // of each buffer
}

func (c Config) String() string {
	if c.Device == peer {
		return peer
	}
	text := fmt.Sprintf("%s checks=%v slack=%d", c.Device, c.Checks, c.Slack)
	if c.Threads > 0 {
		text += fmt.Sprint(" threads=", c.Threads)
	}
	if c.Strategy != nil {
		text += fmt.Sprintf(" strategy=%+v", *c.Strategy)
	}
	if c.Trial {
		text += " trial"
	}
	if c.Huge {
		text += " huge"
	}
	if c.AsIfLarge {
		text += " as-if-large"
	}
	if len(c.Disabled) > 0 {
		text += " without=" + strings.Join(c.Disabled, ",")
	}
	return text
}

// request asks a worker for one outcome for each of Configs.
type request struct {
	Case    *fuzzgen.Case
	Configs []Config
	Timeout time.Duration // of each launch
}

// outcome is what came of a program in one configuration.
type outcome struct {
	Crash   string // what the worker said as it died
	Refusal string // the build log, if it did not build
	Runs    []run
}

// run is what came of one launch.
type run struct {
	Error      string
	PastLimit  bool     // the error is that a GPU allows less than the kernel needs
	Corruption string   // memory that the kernel had no right to change
	Buffers    [][]byte // for each argument; empty unless it is an output
	Printed    []string // in sorted order
	Findings   []finding
	Took       time.Duration
}

type finding struct {
	Kind         string
	Line, Column int32
	WorkItem     [3]uint64
	Count        uint64
	Message      string
}
