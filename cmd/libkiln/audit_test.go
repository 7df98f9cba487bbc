package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

type reportedFinding struct {
	Kind, File, Kernel string
	Line               int
}

type execReport struct {
	Findings, Suppressed []reportedFinding
	Refused              []string `json:"refused_calls"`
	ExitStatus           int      `json:"exit_status"`
}

// execWithJSON returns the report, the standard error and the status.
func execWithJSON(t *testing.T, env []string, args ...string) (report execReport, _ string, _ int) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.json")
	stdout, stderr, status := kilnExec(t, filepath.Join(folder, "kiln"), env, append([]string{"--json", path}, args...)...)
	text, _ := os.ReadFile(path)
	if err := json.Unmarshal(text, &report); err != nil {
		t.Fatal(err, stdout, stderr)
	}
	return report, stdout + stderr, status
}

func TestHostChecks(t *testing.T) {
	prepare(t)
	if err := compileC("host_checks"); err != nil {
		t.Fatal(err)
	}
	checkCases(t, "testdata/host_checks.c", filepath.Join(folder, "host_checks"))
}

// checkCases runs each case of a program in its good form, and in its bad form if a comment says what that finds.
func checkCases(t *testing.T, source, program string) {
	text, err := os.ReadFile(source)
	if err != nil {
		t.Fatal(err)
	}
	wanted, name := map[string]reportedFinding{}, ""
	for i, line := range strings.Split(string(text), "\n") {
		if match := regexp.MustCompile(`^static void (\w+)\(void\)`).FindStringSubmatch(line); match != nil {
			name, wanted[match[1]] = match[1], reportedFinding{}
		} else if _, kind, found := strings.Cut(line, "// found: "); found {
			wanted[name] = reportedFinding{Kind: kind, Line: i + 1}
		}
	}
	for name, want := range wanted {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			args := []string{"--checks", "all", "--strict", program, name}
			if _, output, status := execWithJSON(t, nil, append(args, "good")...); status != 0 {
				t.Errorf("the good form has status %d:\n%s", status, output)
			}
			if want.Kind == "" {
				return
			}
			report, output, status := execWithJSON(t, []string{"WITH_HANDLER=1"}, append(args, "bad")...)
			isWanted := func(f reportedFinding) bool {
				return f.Kind == want.Kind && f.Line == want.Line && filepath.Base(f.File) == filepath.Base(source)
			}
			if status != 1 || report.ExitStatus != 0 || !slices.ContainsFunc(report.Findings, isWanted) {
				t.Errorf("the bad form has status %d and no %s at line %d:\n%s", status, want.Kind, want.Line, output)
			}
		})
	}
}

func TestSuppressions(t *testing.T) {
	prepare(t)
	const overrun = "kernel void k(global int *p) {\n p[get_global_id(0)] = 7; }"
	for text, want := range map[string]string{
		"out-of-bounds k": "status 0: 0 and 1",
		"\ufeff# Known.\r\n\r\n  *  <program>:2 # \r\n": "status 0: 0 and 1",
		"Out-of-bounds: *":                         "status 0: 0 and 1",
		"out-of-bounds <program>:1\ndata-race k\n": "status 1: 1 and 0",
		"out-of-bounds kk":                         "status 1: 1 and 0",
	} {
		path := filepath.Join(t.TempDir(), "kiln.supp")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		report, output, status := execWithJSON(t, []string{"KILN_ON_FAULT=fail"}, "--suppressions", path,
			filepath.Join(folder, "kernel"), overrun)
		got := fmt.Sprintf("status %d: %d and %d", status, len(report.Findings), len(report.Suppressed))
		if got != want || strings.Contains(output, "finish -5") != (status == 1) {
			t.Errorf("with %q: got %s, want %s\n%s", text, got, want, output)
		}
	}
}

func TestSuppressionsOfTheHost(t *testing.T) {
	prepare(t)
	source, err := filepath.Abs("testdata/host_checks.c")
	if err != nil || compileC("host_checks") != nil {
		t.Fatal(err, compileC("host_checks"))
	}
	// The program runs in the source's folder, and the report names that from the command's own.
	script := "cd testdata && " + filepath.Join(folder, "host_checks") + " two_queues bad"
	for place, isCovered := range map[string]bool{
		source: true, "./testdata/host_checks.c": true, "k": true, "libc.so*": true, "host_checks": false, "caf\xe9.c": false,
	} {
		path := filepath.Join(t.TempDir(), "kiln.supp")
		if err := os.WriteFile(path, []byte("command-race "+place), 0o600); err != nil {
			t.Fatal(err)
		}
		report, output, status := execWithJSON(t, nil, "--checks", "all", "--suppressions", path, "sh", "-c", script)
		if all := append(report.Findings, report.Suppressed...); (status == 0) != isCovered || len(all) != 1 ||
			all[0].File != "testdata/host_checks.c" {
			t.Errorf("with %q: got status %d and %+v\n%s", place, status, report, output)
		}
	}
}

func TestReportsOfExec(t *testing.T) {
	prepare(t)
	kernel, sarif := filepath.Join(folder, "kernel"), filepath.Join(t.TempDir(), "kiln.sarif")
	report, output, _ := execWithJSON(t, nil, "--sarif", sarif, kernel, "kernel void k(global int *p) {\n p[99999] = 7; }")
	text, _ := os.ReadFile(sarif)
	if want := []reportedFinding{{"out-of-bounds", "<program>", "k", 2}}; !slices.Equal(report.Findings, want) ||
		!strings.Contains(string(text), `"ruleId": "out-of-bounds"`) {
		t.Errorf("got %+v and\n%s\n%s", report, text, output)
	}
	report, output, status := execWithJSON(t, nil, kernel, "nonsense", "0")
	if status != 0 || len(report.Refused) == 0 || strings.Contains(output, "no findings") ||
		!strings.Contains(output, "\n  clBuildProgram: the program has errors") {
		t.Errorf("got status %d, %+v and\n%s", status, report, output)
	}
	for says, args := range map[string][]string{
		"another use":        {"--json", kernel, "--", kernel},
		"looks like a flag":  {"--json", "--", kernel},
		"does not exist":     {"--sarif", filepath.Join(folder, "absent", "x"), kernel},
		"no kind of finding": {"--suppressions", "testdata/kernel.c", kernel},
	} {
		if _, stderr, status := kilnExec(t, filepath.Join(folder, "kiln"), nil, args...); status != 2 ||
			!strings.Contains(stderr, says) {
			t.Errorf("%q: got status %d and %q, want %q", args, status, stderr, says)
		}
	}
}
