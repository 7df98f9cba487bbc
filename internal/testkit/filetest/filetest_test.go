package filetest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/device/discrete"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/testkit/gpusim"
)

const launched = `kernel void k(global int *a) { a[get_global_id(0)] = 7; }
//! run global=5
`

func TestAFileWithNoLaunchForTheDeviceDoesNotPass(t *testing.T) {
	path := filepath.Join(t.TempDir(), "k.cl")
	if err := os.WriteFile(path, []byte("kernel void k() {}\n//! run global=2048 local=2048\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := Check(path, gpusim.Open(gpusim.Threads(discrete.PTX))); !errors.Is(err, ErrNothingToRun) {
		t.Errorf("got %v", err)
	}
}

func TestUnmetExpectationsFailUntilUpdated(t *testing.T) {
	for _, c := range []struct{ text, complaint, updated string }{
		{launched + "//! arg a = 5*0\n//! want a = 7 7\n//!   7 7 8\n", "a[4] is 7, want 8",
			"//! arg a = 5*0\n//! want a = 5*7\n"},
		{launched + "//! arg a = 4*0\n", "but want\n    nothing", "//! finding 1: out-of-bounds: write at index 4"},
		{launched + "//! arg a = 5*0\n//! finding 1: timeout\n//! prints x\n//! fails y\n", "got\n    nothing",
			"//! arg a = 5*0\n"},
		{"kernel void k() { x; }\n//! error 2: wrong\n", "but want\n    error 2: wrong", "//! error 1: "},
	} {
		path := filepath.Join(t.TempDir(), "k.cl")
		if err := os.WriteFile(path, []byte(c.text), 0o666); err != nil {
			t.Fatal(err)
		}
		if err := Check(path, interp.New()); err == nil || !strings.Contains(err.Error(), c.complaint) {
			t.Errorf("got %v, want %q", err, c.complaint)
		}
		if err := Update(path, interp.New()); err != nil {
			t.Fatal(err)
		}
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if err := Check(path, interp.New()); err != nil || !strings.Contains(string(text), c.updated) {
			t.Errorf("after the update: %v\n%s", err, text)
		}
	}
}
