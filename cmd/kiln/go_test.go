package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestGoScripts runs testdata/go/*.txtar, each in a module outside the checkout. Nothing is downloaded: the command
// "require" makes the module require the checkout, and what that needs is in this machine's module cache.
func TestGoScripts(t *testing.T) {
	repository, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	caches, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	built, modules, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
	testscript.Run(t, testscript.Params{
		Dir: "testdata/go",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "GOCACHE="+built, "GOMODCACHE="+modules, "GOPROXY=off", "GOSUMDB=off", "GOFLAGS=-buildvcs=false", "KILN_LOG=acc")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": checkStatus,
			"require": func(ts *testscript.TestScript, _ bool, _ []string) {
				const kiln = "github.com/kiln/kiln"
				ts.Check(ts.Exec("go", "mod", "edit", "-require", kiln+"@v0.0.0", "-replace", kiln+"="+repository))
			},
			// "windows FILE" saves a file with a byte-order mark and CRLF.
			"windows": func(ts *testscript.TestScript, _ bool, args []string) {
				text := "\uFEFF" + strings.ReplaceAll(ts.ReadFile(args[0]), "\n", "\r\n")
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
			},
		},
	})
}
