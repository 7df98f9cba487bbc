package main

import (
	"bytes"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

// TestGoScripts runs testdata/go/*.txtar, each in a module outside the checkout. The scripts are offline: the
// command "require" makes the module require the checkout, and what that needs is in this machine's module cache.
func TestGoScripts(t *testing.T) {
	repository, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	// Building the test fetched only what this system imports, but completing a go.mod needs other systems' modules too.
	if output, err := exec.Command("go", "mod", "download").CombinedOutput(); err != nil {
		t.Fatalf("go mod download: %v\n%s", err, output)
	}
	caches, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	built, modules, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
	testscript.Run(t, testscript.Params{
		Dir: "testdata/go",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "GOCACHE="+built, "GOMODCACHE="+modules, "GOPROXY=off", "GOSUMDB=off",
				"GOFLAGS=-buildvcs=false", "KILN_LOG=acc", "KILN_DISABLE=serial-loops")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status":  checkStatus,
			"publish": publish,
			"static":  checkStatic,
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

// checkStatic is "static FILE", which checks that an ELF program needs no dynamic linker.
func checkStatic(ts *testscript.TestScript, negated bool, args []string) {
	program, err := elf.Open(ts.MkAbs(args[0]))
	ts.Check(err)
	defer func() { ts.Check(program.Close()) }()
	if isStatic := program.Section(".interp") == nil; isStatic == negated {
		ts.Fatalf("%s is static: %v", args[0], isStatic)
	}
}

// publish is "publish PATH VERSION FOLDER". It makes a module that can be downloaded, into a cache of the script's own.
func publish(ts *testscript.TestScript, _ bool, args []string) {
	url := func(folder string) string { return "file:///" + strings.TrimPrefix(filepath.ToSlash(folder), "/") }
	var archive bytes.Buffer
	stem := ts.MkAbs(filepath.Join("proxy", args[0], "@v", args[1]))
	ts.Check(zip.CreateFromDir(&archive, module.Version{Path: args[0], Version: args[1]}, ts.MkAbs(args[2])))
	ts.Check(os.MkdirAll(filepath.Dir(stem), 0o700))
	ts.Check(os.WriteFile(stem+".zip", archive.Bytes(), 0o600))
	ts.Check(os.WriteFile(stem+".mod", []byte(ts.ReadFile(args[2]+"/go.mod")), 0o600))
	ts.Check(os.WriteFile(stem+".info", []byte(`{"Version": "`+args[1]+`"}`), 0o600))
	ts.Setenv("GOPROXY", url(ts.MkAbs("proxy"))+","+url(filepath.Join(ts.Getenv("GOMODCACHE"), "cache", "download")))
	ts.Setenv("GOMODCACHE", ts.MkAbs("cache"))
}
