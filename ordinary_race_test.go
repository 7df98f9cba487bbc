//go:build race

package kiln_test

import (
	"os"
	"strings"
	"testing"

	"github.com/kiln/kiln"
)

// A race fails its process, so each launch has its own.
func TestRaceDetectorSeesAKernel(t *testing.T) {
	buffer := must(kiln.NewBuffer[int32](4096))
	launches := map[string]struct {
		over   kiln.Range
		kernel kiln.Kernel
		racer  string
	}{
		"barrier":           {kiln.Range1(4096).Group(8), reverse{Data: buffer.ReadWriter()}, ""},
		"no barrier":        {kiln.Range1(8).Group(8), reverse{buffer.ReadWriter(), true}, "reverse.Run"},
		"between groups":    {kiln.Range1(2).Group(1), mistake{Which: 6, Data: []int32{0}}, "mistake.Run"},
		"far apart":         {kiln.Range1(4000), farApart{buffer.Writer()}, "farApart.Run"},
		"sub-group barrier": {kiln.Range1(256).Group(64), passOn{Data: make([]int, 256), Waits: true}, ""},
		"only a shuffle":    {kiln.Range1(64).Group(64), passOn{Data: make([]int, 64)}, "passOn.Run"},
	}
	if l, isChild := launches[os.Getenv("KILN_TEST_LAUNCH")]; isChild {
		succeed(t, queueOn(t, "go").Run(t.Context(), l.over, l.kernel))
		return
	}
	for name, l := range launches {
		output, err := command(".", []string{"KILN_TEST_LAUNCH=" + name, "GORACE=atexit_sleep_ms=0"}, os.Args[0],
			"-test.run="+t.Name())
		if isRace := l.racer != ""; (err != nil) != isRace || strings.Contains(output, "DATA RACE") != isRace ||
			!strings.Contains(output, l.racer) {
			t.Errorf("%s: %v\n%s", name, err, output)
		}
	}
}
