package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestCapturedLaunchesReplay(t *testing.T) {
	prepare(t)
	const python = "/usr/bin/python3" // Debian's, which has its PyOpenCL
	if err := runTool(python, "-c", "import pyopencl"); err != nil {
		t.Skipf("this needs PyOpenCL: %v", err)
	}
	kiln, saved := filepath.Join(folder, "kiln"), t.TempDir()
	_, stderr, status := kilnExec(t, kiln, []string{"PYOPENCL_NO_CACHE=1"},
		"--capture", saved, "--only", "2,shift,shfit,9-12", "--", python, "-B", "testdata/captured.py", saved)
	if status != 0 || strings.Count(stderr, "kiln: captured") != 2 ||
		!strings.Contains(stderr, "no launch was captured for shfit, 9-12") {
		t.Fatalf("status %d\n%s", status, stderr)
	}
	for job, hostResult := range map[string]string{"002-mix_all": "floats.bin", "003-shift": "pixels.bin"} {
		job, replayed := filepath.Join(saved, job, "job.toml"), filepath.Join(saved, "replayed.bin")
		output, err := exec.Command(kiln, "run", job, "--out", "dst="+replayed).CombinedOutput()
		if err != nil || !bytes.Contains(output, []byte("1 output as expected")) {
			t.Fatalf("%s: %v\n%s", job, err, output)
		}
		got, _ := os.ReadFile(replayed)
		if want, err := os.ReadFile(filepath.Join(saved, hostResult)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s gives %v, but the program got %v (%v)", job, got, want, err)
		}
	}
	output, err := exec.Command(kiln, "run", filepath.Join(saved, "002-mix_all", "job.toml"), "tint=0").CombinedOutput()
	if err == nil || !bytes.Contains(output, []byte("wrong-output")) {
		t.Errorf("a changed job gives %v\n%s", err, output)
	}
}

// The third launch has specialisation constants.
func TestCapturedSPIRVReplays(t *testing.T) {
	prepare(t)
	if err := compileC("il"); err != nil {
		t.Fatal(err)
	}
	kiln, saved := filepath.Join(folder, "kiln"), t.TempDir()
	_, stderr, status := kilnExec(t, kiln, nil, "--capture", saved, "--only", "3", filepath.Join(folder, "il"))
	if status != 0 {
		t.Fatalf("status %d\n%s", status, stderr)
	}
	output, err := exec.Command(kiln, "run", filepath.Join(saved, "003-ramp", "job.toml")).CombinedOutput()
	if err != nil || !bytes.Contains(output, []byte(" as expected")) {
		t.Errorf("%v\n%s", err, output)
	}
}
