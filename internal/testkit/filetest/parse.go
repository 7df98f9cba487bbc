// Package filetest runs tests that are text files: OpenCL C with its launches and their results in comments.
// tests/README.md describes the format.
package filetest

import (
	"fmt"
	"slices"
	"strings"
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
}

// testRun is a launch and what is expected of it.
type testRun struct {
	*directive
	body []*directive
}

func (r *testRun) all(verbs ...string) []*directive {
	return slices.DeleteFunc(slices.Clone(r.body), func(d *directive) bool { return !slices.Contains(verbs, d.verb) })
}

func parse(path, text string) (*testFile, error) {
	f := &testFile{path: path, lines: strings.Split(strings.TrimSuffix(text, "\n"), "\n")}
	for _, d := range directivesOf(f.lines) {
		switch d.verb {
		case "options":
			f.options += " " + d.text
		case "error":
			f.errors = append(f.errors, d)
		case "run":
			f.runs = append(f.runs, &testRun{directive: d})
		case "arg", "want", "prints", "finding", "note", "fails":
			if len(f.runs) == 0 {
				return nil, fmt.Errorf("%s:%d: %q comes before any run", path, d.first+1, d.verb)
			}
			run := f.runs[len(f.runs)-1]
			run.body = append(run.body, d)
		default:
			return nil, fmt.Errorf("%s:%d: there is no directive %q", path, d.first+1, d.verb)
		}
	}
	if len(f.runs) == 0 && len(f.errors) == 0 {
		return nil, fmt.Errorf("%s has neither a run nor an error", path)
	}
	return f, nil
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

func parseSettings(text string, known ...string) (settings, error) {
	s := settings{values: map[string]string{}}
	for i, word := range strings.Fields(text) {
		key, value, hasValue := strings.Cut(word, "=")
		switch {
		case i == 0 && !hasValue:
			s.name = word
		case slices.Contains(known, key):
			s.values[key] = value
		default:
			return s, fmt.Errorf("there is no setting %q; there are %s", key, strings.Join(known, ", "))
		}
	}
	return s, nil
}

func (s settings) has(key string) bool {
	_, ok := s.values[key]
	return ok
}

// splitData cuts "NAME SETTINGS = VALUES" in two.
func splitData(text string) (head, values string) {
	head, values, _ = strings.Cut(text+" ", " = ")
	return head, strings.TrimSpace(values)
}
