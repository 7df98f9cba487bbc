package tune

import (
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/kiln/kiln/internal/workbench"
)

func TestAGainWithinTheNoiseDoesNotWin(t *testing.T) {
	for _, c := range []struct {
		median time.Duration
		noise  float64
		wins   bool
	}{{800, 0.05, true}, {800, 0.25, false}, {990, 0, false}, {1100, 0, false}} {
		r := Result{
			Reference: &Variant{Timing: workbench.Timing{Median: 1000}},
			Timed:     []*Variant{{Timing: workbench.Timing{Median: c.median, Noise: c.noise}}},
		}
		if got := r.Winner() != nil; got != c.wins {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestTheOnlyRightVariantIsSaved(t *testing.T) {
	t.Chdir(t.TempDir())
	const head = "version = 1\nsource = 'a.cl'\nvariables.dst = 'zeros:8'\n"
	for name, text := range map[string]string{
		"a.cl":   "kernel void k(global int *dst) { dst[get_global_id(0)] = get_local_id(0) % STEP; }",
		"a.toml": head + "[defines]\nSTEP = 4 # kept\n[[launch]]\nglobal = 8\nlocal = 8\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	job := &workbench.Job{File: "a.toml", Messages: io.Discard}
	saved, err := job.Saved()
	if err != nil {
		t.Fatal(err)
	}
	r, err := Search(t.Context(), job, Options{Try: []string{"STEP=2,8", "local=2,4,8"}, Budget: time.Hour})
	if err != nil || len(r.Timed) != 1 || len(r.Refused) != 5 {
		t.Fatalf("got %+v, %v", r, err)
	}
	write, err := job.SavedWriter()
	if err != nil {
		t.Fatal(err)
	}
	if err := r.Save(t.Context(), &Variant{Local: [3]uint64{16, 1, 1}, dims: 1}, saved, write); err == nil ||
		!strings.Contains(err.Error(), "does not divide") {
		t.Errorf("a size that suits only another range gives %v", err)
	}
	if err := r.Save(t.Context(), r.Timed[0], saved, write); err != nil {
		t.Fatal(err)
	}
	got, _ := os.ReadFile("a.toml")
	if string(got) != head+"[defines]\nSTEP = 8 # kept\n[[launch]]\nglobal = 8\nlocal = 4\n" {
		t.Errorf("saved\n%s", got)
	}
	if r.Save(t.Context(), r.Timed[0], saved, write) == nil {
		t.Error("a file that had changed was replaced")
	}
}
