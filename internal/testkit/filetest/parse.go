// Package filetest runs tests that are text files: OpenCL C with its launches and their results in comments.
// tests/README.md describes the format.
package filetest

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source"
)

const marker = "//! "

// directive is one "//!" comment, with the lines that continue it.
type directive struct {
	verb, text  string
	first, last int // lines, counted from 0
}

// testFile is a parsed test.
type testFile struct {
	path    string
	lines   []string
	options string
	errors  []*directive
	runs    []*testRun
	isBrief bool // as for TestBriefly

	module      *ir.Module // nil if it does not compile
	diagnostics source.Diagnostics
	current     int // the line of the directive that is being carried out
}

// failure is what a test panics with if it cannot go on, which is mostly because its file is malformed.
type failure struct{ error }

func failf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func must[T any](x T, err error) T {
	if err != nil {
		panic(failure{err})
	}
	return x
}

// open parses and compiles a test, and passes it to use. A failure becomes an error, with its line.
func open(path string, use func(*testFile) error) (err error) {
	f := &testFile{path: path}
	defer func() {
		cause := recover()
		if failed, ok := cause.(failure); ok {
			err = fmt.Errorf("%s:%d: %w", path, f.current+1, failed.error)
		} else if cause != nil {
			panic(cause)
		}
	}()
	text := must(os.ReadFile(path))
	f.parse(string(text))
	f.module, f.diagnostics = opencl.Compile(source.NewFile(path, text), must(opencl.ParseOptions(f.options)))
	return use(f)
}

// testRun is a launch and what is expected of it.
type testRun struct {
	*directive
	body []*directive
}

func (r *testRun) all(verbs ...string) []*directive {
	return lists.Filter(r.body, func(d *directive) bool { return slices.Contains(verbs, d.verb) })
}

func (f *testFile) parse(text string) {
	f.lines = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for _, d := range directivesOf(f.lines) {
		f.current = d.first
		switch d.verb {
		case "options":
			f.options += " " + d.text
		case "error":
			f.errors = append(f.errors, d)
		case "run":
			f.runs = append(f.runs, &testRun{directive: d})
		case "arg", "want", "prints", "finding", "note", "fails":
			if len(f.runs) == 0 {
				failf("%q comes before any run", d.verb)
			}
			run := f.runs[len(f.runs)-1]
			run.body = append(run.body, d)
		default:
			failf("there is no directive %q", d.verb)
		}
	}
	if len(f.runs) == 0 && len(f.errors) == 0 {
		failf("the file has neither a run nor an error")
	}
}

func directivesOf(lines []string) []*directive {
	var all []*directive
	for i, line := range lines {
		rest, ok := strings.CutPrefix(strings.TrimSuffix(line, "\r"), marker)
		switch {
		case !ok:
		case strings.HasPrefix(rest, "  ") && len(all) > 0:
			all[len(all)-1].text += rest[1:]
			all[len(all)-1].last = i
		default:
			verb, text, _ := strings.Cut(rest, " ")
			all = append(all, &directive{verb, text, i, i})
		}
	}
	return all
}

// settings are the words of a directive, "key=value" or "key". A bare first word is also its name.
type settings struct {
	name   string
	values map[string]string
}

func parseSettings(text string, known ...string) settings {
	s := settings{values: map[string]string{}}
	for i, word := range strings.Fields(text) {
		key, value, hasValue := strings.Cut(word, "=")
		switch {
		case i == 0 && !hasValue:
			s.name = word
		case slices.Contains(known, key):
			s.values[key] = value
		default:
			failf("there is no setting %q; there are %s", key, strings.Join(known, ", "))
		}
	}
	return s
}

func (s settings) has(key string) bool {
	_, ok := s.values[key]
	return ok
}

// number is zero if the setting is absent.
func (s settings) number(key string) int { return must(strconv.Atoi(cmp.Or(s.values[key], "0"))) }

// parseData cuts "NAME SETTINGS = VALUES" in two.
func parseData(d *directive, known ...string) (s settings, head, values string) {
	head, values, _ = strings.Cut(d.text+" ", " = ")
	return parseSettings(head, known...), head, strings.TrimSpace(values)
}
