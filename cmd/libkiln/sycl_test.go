package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var dpcpp = flag.String("dpcpp", "", "the folder in which DPC++ is installed, for the tests of SYCL programs")

// syclProgram is a C++ program that has been built.
type syclProgram struct{ path, text string }

// eachBuild compiles a source, whose path is from the top of the repository, with and without optimisation.
func eachBuild(t *testing.T, source string, test func(*testing.T, syclProgram)) {
	if *dpcpp == "" {
		t.Skip("this needs DPC++: name its folder with -dpcpp")
	}
	prepare(t)
	text := readFromTop(t, source)
	for _, level := range []string{"-O2", "-O0"} {
		t.Run(level, func(t *testing.T) {
			p := syclProgram{filepath.Join(t.TempDir(), "program"), text}
			compiler := exec.Command(filepath.Join(*dpcpp, "bin/icpx"), "-fsycl", "-g", level, source, "-o", p.path)
			compiler.Dir = "../.."
			if output, err := compiler.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			test(t, p)
		})
	}
}

func readFromTop(t *testing.T, path string) string {
	text, err := os.ReadFile(filepath.Join("../..", path))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r", "")
}

func (p syclProgram) run(t *testing.T, checks string, args ...string) (string, string, int) {
	env := []string{"LD_LIBRARY_PATH=" + filepath.Join(*dpcpp, "lib")}
	return kilnExec(t, filepath.Join(folder, "kiln"), env, append([]string{"--checks", checks, p.path}, args...)...)
}

func TestSYCLPrograms(t *testing.T) {
	prints := regexp.MustCompile(`// prints: (.*\n)`)
	for _, name := range strings.Fields("buffers groups language pointers extensions") {
		t.Run(name, func(t *testing.T) {
			eachBuild(t, "cmd/libkiln/testdata/sycl/"+name+".cpp", func(t *testing.T, p syclProgram) {
				var want string
				for _, line := range prints.FindAllStringSubmatch(p.text, -1) {
					want += line[1]
				}
				for _, checks := range []string{"safe", "all"} {
					stdout, stderr, status := p.run(t, checks)
					if status != 0 || !strings.HasPrefix(stdout, want) || !strings.HasSuffix(stdout, ", 0 failed\n") {
						t.Errorf("with %s checks: status %d\n%s\n%s", checks, status, stdout, stderr)
					}
				}
			})
		})
	}
}

func TestSYCLMistakes(t *testing.T) {
	expectation := regexp.MustCompile(`; // (\w+), (safe|all): (.*)`)
	eachBuild(t, "cmd/libkiln/testdata/sycl/mistakes.cpp", func(t *testing.T, p syclProgram) {
		for i, line := range strings.Split(p.text, "\n") {
			want := expectation.FindStringSubmatch(line)
			if want == nil {
				continue
			}
			_, stderr, status := p.run(t, want[2], want[1])
			said := strings.ReplaceAll(stderr, line, "") // A finding quotes its line, comment and all.
			if status != 1 || !strings.Contains(said, fmt.Sprintf("mistakes.cpp:%d:", i+1)) ||
				!strings.Contains(said, want[3]) || !strings.Contains(said, "kiln: 1 finding\n") {
				t.Errorf("%s: got status %d and\n%s", want[1], status, stderr)
			}
		}
	})
}

// The guide opens with a kernel of examples/sycl/edges.cpp, and what comes of its mistake.
func TestSYCLGuide(t *testing.T) {
	blocks := map[string]string{}
	fenced := regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")
	for _, block := range fenced.FindAllStringSubmatch(readFromTop(t, "docs/guide/sycl.md"), 3) {
		blocks[block[1]] = block[2]
	}
	unindented := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	const example = "examples/sycl/edges.cpp"
	if blocks["cpp"] == "" || !strings.Contains(unindented(readFromTop(t, example)), unindented(blocks["cpp"])) {
		t.Errorf("the example does not have the guide's kernel:\n%s", blocks["cpp"])
	}
	eachBuild(t, example, func(t *testing.T, p syclProgram) {
		if stdout, stderr, status := p.run(t, "all"); status != 0 || stdout != "100 pixels are on an edge\n" {
			t.Errorf("got status %d with %q and\n%s", status, stdout, stderr)
		}
		_, stderr, status := p.run(t, "safe", "wrong")
		if status != 1 || blocks["text"] == "" || !strings.Contains(stderr, blocks["text"]) {
			t.Errorf("got status %d and\n%s\nwant\n%s", status, stderr, blocks["text"])
		}
	})
}
