package gocmd_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/kiln/kiln/internal/testkit/gotest"
)

func TestLoopsPrintWhatTheSerialProgramPrints(t *testing.T) {
	for _, folder := range []string{"./testdata/loops", "./testdata/dependences"} {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			want := gotest.Serial(t, folder)
			program, messages := gotest.TryBuild(t, folder)
			if program == "" || strings.Count(messages, "warning: ") != strings.Count(messages, "the loop runs in order") {
				t.Fatal(messages)
			}
			t.Run("cpu", func(t *testing.T) { checkWays(t, folder, gotest.Compare(t, program, want, "cpu")) })
			t.Run("as chosen", func(t *testing.T) {
				if got, err := exec.Command(program).Output(); err != nil || string(got) != want {
					t.Errorf("%v\n%s", err, diff.Diff("want", []byte(want), "got", got))
				}
			})
			t.Run("as ordinary Go", func(t *testing.T) {
				got, log, err := gotest.Run(program, "KILN_DEVICE=go")
				if err != nil || got != want || strings.Contains(log, " work-items in ") || !strings.Contains(log, "ordinary Go") {
					t.Errorf("got (%v)\n%swant\n%sand the log is\n%s", err, got, want, log)
				}
			})
			t.Run("no races", func(t *testing.T) { gotest.Compare(t, program, want, "cpu", "KILN_CHECKS=all") })
			t.Run("interp", func(t *testing.T) { gotest.Compare(t, program, want, "interp") })
			t.Run("cuda", func(t *testing.T) { gotest.Compare(t, program, want, "cuda") })
			t.Run("opencl", func(t *testing.T) {
				if testing.Short() {
					t.Skip("a vendor's compiler may take a second for each of the loops")
				}
				t.Setenv("FEW_LOOPS", "1")
				gotest.Compare(t, program, gotest.Serial(t, folder), "opencl")
			})
		})
	}
}

// checkWays compares how each loop of a program has run with the remark on its directive.
func checkWays(t *testing.T, folder, log string) {
	names, err := filepath.Glob(folder + "/*.go")
	if err != nil || len(names) == 0 {
		t.Fatal(names, err)
	}
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range strings.Split(string(text), "\n") {
			_, clauses, isLoop := strings.Cut(line, "//acc:parallel loop")
			_, remark, _ := strings.Cut(clauses, "// ")
			place := fmt.Sprintf("loop %s:%d", filepath.Base(name), i+1)
			entries := map[string]string{"in order": place + " runs in order", "inspected": "inspect " + place + " on "}
			for way, entry := range entries {
				if _, rest, has := strings.Cut(log, "acc: "+entry); isLoop && has != strings.Contains(remark, way) {
					t.Errorf("%s: %s is %t%.150s", place, way, has, rest)
				}
			}
			isParallel := remark != "empty" && !strings.HasSuffix(remark, "in order") && !strings.HasSuffix(remark, "faults")
			if isLoop && isParallel && !strings.Contains(log, "acc: "+place+" on ") {
				t.Errorf("%s was never launched", place)
			}
		}
	}
}
