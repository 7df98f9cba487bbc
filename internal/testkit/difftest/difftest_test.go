package difftest

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/testkit/filetest"
	"github.com/kiln/kiln/internal/testkit/fuzzgen"
)

func TestMain(m *testing.M) {
	ServeIfWorker()
	os.Exit(m.Run())
}

func newFuzzer(t *testing.T, options Options) *Fuzzer {
	t.Helper()
	fz, err := NewFuzzer(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(fz.Close)
	return fz
}

func trySeeds(t *testing.T, fz *Fuzzer, mode fuzzgen.Mode, count uint64) (total Result) {
	for seed := range count {
		result, err := fz.Try(mode, seed)
		if err != nil {
			t.Fatal(err)
		}
		if result.Failure != nil {
			t.Errorf("%v\nto shrink it: go run ./tools/difftest -mode %s -seed %d -count 1", result.Failure, mode, seed)
		}
		total.Compared += result.Compared
		total.Findings += result.Findings
	}
	return total
}

func TestWellDefinedPrograms(t *testing.T) {
	t.Parallel()
	if total := trySeeds(t, newFuzzer(t, Options{}), fuzzgen.WellDefined, 60); total.Compared == 0 {
		t.Error("nothing was compared")
	}
}

func TestFaultyPrograms(t *testing.T) {
	t.Parallel()
	if total := trySeeds(t, newFuzzer(t, Options{}), fuzzgen.Faulty, 60); total.Findings == 0 {
		t.Error("no program met a fault")
	}
}

func TestPeer(t *testing.T) {
	t.Parallel()
	fz, err := NewFuzzer(t.Context(), Options{Peer: "pocl", Python: "/usr/bin/python3"})
	if err != nil {
		t.Skipf("needs PoCL and PyOpenCL: %v", err)
	}
	defer fz.Close()
	compared := 0
	for seed := range uint64(12) {
		c := fuzzgen.New(fuzzgen.WellDefined, seed).Case()
		if c.Portable && len(c.Source) < 3000 && !strings.Contains(c.Source, "barrier") {
			result, err := fz.check(c, fuzzgen.WellDefined, []Config{{Device: peer}}, ordinaryTimeout)
			compared += result.Compared
			if err != nil || result.Failure != nil {
				t.Errorf("seed %d: %v %v", seed, result.Failure, err)
			}
		}
	}
	if compared == 0 {
		t.Error("nothing was compared")
	}
}

func TestASeedAlwaysGivesOneProgram(t *testing.T) {
	for seed := range uint64(20) {
		if !reflect.DeepEqual(fuzzgen.New(fuzzgen.Faulty, seed).Case(), fuzzgen.New(fuzzgen.Faulty, seed).Case()) {
			t.Errorf("seed %d gives two programs", seed)
		}
	}
}

func TestDifferencesAreSeen(t *testing.T) {
	c := &fuzzgen.Case{Launches: []fuzzgen.Launch{{
		Range: launch.Range{Local: [3]uint64{1, 1, 1}},
		Args:  []fuzzgen.Arg{{Name: "out", Scalar: "float"}},
	}}}
	made := func(change func(*run)) outcome {
		r := run{Buffers: [][]byte{{0, 0, 0xc0, 0x7f}}, Findings: []finding{{Kind: check.OutOfBounds, Count: 1}}}
		change(&r)
		return outcome{Runs: []run{r}}
	}
	for want, change := range map[string]func(*run){
		"":           func(r *run) { r.Buffers[0][3] = 0xff }, // another NaN
		"values":     func(r *run) { r.Buffers[0][3] = 0 },
		"findings":   func(r *run) { r.Findings[0].WorkItem[1]++ },
		"unfinished": func(r *run) { r.Findings[0].Kind = check.Timeout },
		"printing":   func(r *run) { r.Printed = []string{"1\n"} },
		"corruption": func(r *run) { r.Corruption = "a canary" },
		"late":       func(r *run) { r.Took = time.Minute },
		"error: no":  func(r *run) { r.Error = "no" },
	} {
		tried := trial{
			request: request{Case: c}, mode: fuzzgen.Faulty,
			references: map[check.Level]outcome{check.Safe: made(func(*run) {})},
		}
		got := ""
		if d := tried.judge(Config{Device: "avx2"}, made(change)); d != nil {
			got = d.kind
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCanaries(t *testing.T) {
	var r filetest.Guarded
	defer r.Free()
	if _, err := r.Place([]byte{1, 2, 3}, filetest.Placement{Slack: 64}); err != nil || !r.IsIntact() {
		t.Fatalf("a fresh buffer is damaged, or %v", err)
	}
	r.Data()[:4][3] = 0
	if r.IsIntact() {
		t.Error("a write past the end went unseen")
	}
}

func TestACrashIsAnOutcome(t *testing.T) {
	fz := newFuzzer(t, Options{})
	broken := &fuzzgen.Case{
		Source:   "kernel void test(global int *p) {}",
		Launches: []fuzzgen.Launch{{Args: []fuzzgen.Arg{{Kind: fuzzgen.Alias}}}}, // of nothing, so the worker panics
	}
	result, err := fz.check(broken, fuzzgen.WellDefined, nil, ordinaryTimeout)
	if err != nil || result.Failure == nil || !strings.HasPrefix(result.Failure.kind, "crash: panic") {
		t.Fatalf("got %v, %v", result.Failure, err)
	}
	trySeeds(t, fz, fuzzgen.WellDefined, 1)
}

// A faulty program fails as a well-defined one, so it serves as a failure to shrink.
func TestShrinkingEndsInATestFile(t *testing.T) {
	fz := newFuzzer(t, Options{})
	for seed := uint64(0); ; seed++ {
		program := fuzzgen.New(fuzzgen.Faulty, seed)
		before := program.Case()
		result, err := fz.check(before, fuzzgen.WellDefined, nil, ordinaryTimeout)
		if err != nil {
			t.Fatal(err)
		}
		f := result.Failure
		if f == nil || f.kind != "finding: out-of-bounds" || before.Racy || len(before.Source) < 2000 {
			continue
		}
		f.Mode, f.program = fuzzgen.WellDefined, program
		if err := fz.Shrink(f, time.Minute); err != nil {
			t.Fatal(err)
		}
		if after := program.Case(); len(after.Source) > len(before.Source)/3 || len(after.Launches) != 1 {
			t.Errorf("%d bytes shrank only to\n%s", len(before.Source), after.Source)
		}
		text, err := fz.TestFile(f)
		path := filepath.Join(t.TempDir(), "shrunk.cl")
		if err != nil || os.WriteFile(path, []byte(text), 0o644) != nil {
			t.Fatal("cannot write the test file", err)
		}
		if err := filetest.Check(path, interp.New()); err != nil || !strings.Contains(text, "//! finding") {
			t.Errorf("%v\n%s", err, text)
		}
		return
	}
}
