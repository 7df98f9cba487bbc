package cuda

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestAMissingDriverIsNamed(t *testing.T) {
	if _, err := find("libabsent.so.77"); err == nil || !strings.Contains(err.Error(), "driver is not installed") {
		t.Errorf("got %v", err)
	}
}

func TestADriverThatCannotServeIsNamed(t *testing.T) {
	compiler, err := exec.LookPath("gcc")
	if err != nil || runtime.GOOS != "linux" {
		t.Skip("it needs Linux and gcc, to build a driver")
	}
	for source, want := range map[string]string{
		"int other;": "not a working driver",
		"int cuDriverGetVersion(int *v) { *v = 10020; return 0; }": "too old: it supports CUDA 10.2",
		"int cuDriverGetVersion(int *v) { *v = 12040; return 0; }": "driver lacks cu",
	} {
		library := filepath.Join(t.TempDir(), "libcuda.so.1")
		build := exec.Command(compiler, "-shared", "-fPIC", "-xc", "-o", library, "-")
		build.Stdin = strings.NewReader(source)
		if said, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, said)
		}
		if _, err := find(library); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
