package tests

import (
	"context"
	"flag"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/cpu"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/testkit/filetest"
	"github.com/kiln/kiln/internal/testkit/fuzzgen"
)

var omissions = flag.Int("omissions", 6, "how many barriers, and how many initialisers, to take out of random kernels")

// Something is taken out of a correct random kernel. If that changes what the interpreter computes, it was needed,
// and the checks must miss it on no device.
func TestOmissionsAreFound(t *testing.T) {
	devices := []device.Device{interp.New()}
	for _, isa := range cpu.ISAs() {
		d, err := cpu.New(cpu.Options{ISA: isa})
		if err != nil {
			t.Fatal(err)
		}
		devices = append(devices, d)
	}
	for _, omission := range []struct{ kind, pattern, replacement string }{
		{check.DataRace, `barrier\(CLK_\w+\);`, ";"},
		{check.Uninitialized, `(?m)^\s*((?:u?(?:char|short|int|long)|float|double)\d* \w+) = ([^;{]+);$`, "$1; $2;"},
	} {
		pattern, random := regexp.MustCompile(omission.pattern), rand.New(rand.NewPCG(9, 10))
		for seed, needed := uint64(0), 0; needed < *omissions; seed++ {
			c := fuzzgen.New(fuzzgen.WellDefined, seed).Case()
			places := pattern.FindAllStringIndex(c.Source, -1)
			if len(places) == 0 || c.Racy {
				continue
			}
			at := places[random.IntN(len(places))]
			spoilt := c.Source[:at[0]] + pattern.ReplaceAllString(c.Source[at[0]:at[1]], omission.replacement) + c.Source[at[1]:]
			right, _ := launchFirst(t, devices[0], check.Safe, c.Source, c)
			if wrong, findings := launchFirst(t, devices[0], check.Safe, spoilt, c); wrong == nil || findings != nil ||
				reflect.DeepEqual(wrong, right) {
				continue
			}
			needed++
			for _, d := range devices {
				_, findings := launchFirst(t, d, check.All, spoilt, c)
				if !slices.ContainsFunc(findings, func(f check.Finding) bool { return f.Kind == omission.kind }) {
					t.Errorf("seed %d on %s: without %q there is no %s, only %v", seed, d.Info().Name, c.Source[at[0]:at[1]],
						omission.kind, findings)
				}
			}
		}
	}
}

// launchFirst runs text with a case's first launch. It returns the arguments afterwards, or nil if text does not
// compile.
func launchFirst(t *testing.T, d device.Device, level check.Level, text string,
	c *fuzzgen.Case) ([]launch.Arg, []check.Finding) {
	module, _ := opencl.Compile(source.NewFile("random.cl", []byte(text)), opencl.Options{Version: 300})
	if module == nil {
		return nil, nil
	}
	executable, err := d.Load(module.Kernels[0], level)
	if err != nil {
		t.Fatal(err)
	}
	defer executable.Release()
	l := &launch.Launch{Range: c.Launches[0].Range}
	for i, given := range c.Launches[0].Args {
		arg := launch.Arg{Bytes: slices.Clone(given.Data), LocalBytes: int64(len(given.Data)), Image: given.Image}
		switch given.Kind {
		case fuzzgen.Alias:
			arg = l.Args[i-1]
		case fuzzgen.Null:
			arg.Bytes = nil
		}
		l.Args = append(l.Args, arg)
	}
	l.Args = append(l.Args, filetest.FreshVariables(module.Kernels[0])...)
	patience := time.Minute
	if level == check.Safe {
		patience = time.Second // a loop may have lost its end
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	findings, err := executable.Run(ctx, l)
	if err != nil && findings == nil {
		t.Fatal(err)
	}
	return l.Args, findings
}
