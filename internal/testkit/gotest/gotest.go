// Package gotest builds and runs programs with directives, for tests.
package gotest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/kiln/kiln/gpu" // so that NeedDevice knows what the programs will
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/directive/gocmd"
	_ "github.com/kiln/kiln/internal/testkit/nocache"
)

// Serial returns what a package prints under go run.
func Serial(t *testing.T, pattern string) string {
	t.Helper()
	command := exec.Command("go", "run", "-buildvcs=false", pattern)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil || len(output) == 0 {
		t.Fatalf("go run %s printed %q: %v", pattern, output, err)
	}
	return string(output)
}

// TryBuild runs kiln go build. The program is "" if that fails.
func TryBuild(t *testing.T, args ...string) (program, messages string) {
	t.Helper()
	var output bytes.Buffer
	program = filepath.Join(t.TempDir(), "program.exe")
	status, err := gocmd.Run("build", append([]string{"-buildvcs=false", "-o", program}, args...), &output)
	if err != nil {
		t.Fatal(err)
	} else if status != 0 {
		program = ""
	}
	return program, output.String()
}

// Build is TryBuild for a build that must succeed, and say nothing.
func Build(t *testing.T, args ...string) string {
	t.Helper()
	program, messages := TryBuild(t, args...)
	if program == "" || messages != "" {
		t.Fatalf("kiln go build %s:\n%s", strings.Join(args, " "), messages)
	}
	return program
}

// Run runs a program with more environment variables, and KILN_LOG=acc.
func Run(program string, env ...string) (output, log string, err error) {
	var messages bytes.Buffer
	command := exec.Command(program)
	command.Env, command.Stderr = append(command.Environ(), append(env, "KILN_LOG=acc")...), &messages
	printed, err := command.Output()
	return string(printed), messages.String(), err
}

// NeedDevice skips a test if the machine does not have a device.
func NeedDevice(t *testing.T, name string) {
	t.Helper()
	if _, err := registry.Open(name); err != nil {
		t.Skip(err)
	}
}

// Compare checks that a program's loops run on a device, however short they are, and that it prints what is wanted.
// It returns the log.
func Compare(t *testing.T, program, want, device string, env ...string) (log string) {
	t.Helper()
	NeedDevice(t, device)
	got, log, err := Run(program, append(env, "KILN_DEVICE="+device, "KILN_DISABLE=serial-loops")...)
	if err != nil || got != want || !strings.Contains(log, "acc: loop ") {
		t.Fatalf("got (%v)\n%swant\n%sand the log is\n%s", err, got, want, log)
	}
	return log
}
