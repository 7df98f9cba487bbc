// Package jobfile reads, writes and edits jobs: TOML files that describe a kernel's launches. docs/reference/jobs.md
// gives the format. Values are kept as the text that the command line would give them, and are judged when they are
// bound.
package jobfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/source/words"
)

// The version that is written, and the limits on what is read.
const (
	Version     = 2
	MaxBytes    = 1 << 20
	MaxLaunches = 1024
)

// File is a job.
type File struct {
	Comment                 string       // stands at the top when the job is written
	Text                    *source.File // what it was read from
	Source, Options, Checks Setting
	Include                 []string
	Defines, Variables      []Setting
	Launches                []Launch
	Expect                  []Expectation
	Outputs                 []Setting
	Try                     []Axis
	Constraints             []Setting

	raw []byte // the file as it was saved
}

// Axis is a macro to tune, or "local", and its values.
type Axis struct {
	Name   string
	Values []string
	Line   int
}

// Setting is one key and its value. One with no Value is absent.
type Setting struct {
	Name, Value string
	Line        int
	// These matter only to writing.
	Comment    string
	Suggestion bool // it is commented out

	node *node // nil unless it was read
}

// Launch is one [[launch]] table.
type Launch struct {
	Line                          int
	Kernel, Global, Local, Offset Setting
	Arguments                     []Setting
}

// Expectation is what a variable must hold at the end: each number within Absolute + Relative*|expected|.
type Expectation struct {
	Setting
	Absolute, Relative float64
}

// Find returns the index of the setting with a name, or -1.
func Find(settings []Setting, name string) int {
	return slices.IndexFunc(settings, func(s Setting) bool { return s.Name == name })
}

// At begins a message about a line of the job. Line 0 is the command line. f may be nil.
func (f *File) At(line int) string {
	if line == 0 || f == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", f.Text.Name, line)
}

// Parse reads a job. Its error has one mistake on each line.
func Parse(name string, raw []byte) (*File, error) {
	if len(raw) > MaxBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MiB for a job: keep data in files of its own", name, MaxBytes>>20)
	}
	r := &reader{File: &File{Text: source.NewFile(name, raw), raw: raw}}
	root, err := parseTree(r.Text)
	if err != nil {
		return nil, err
	}
	version := r.readVersion(root)
	if r.mistakes == nil {
		r.readJob(root)
	}
	if version == 1 {
		r.Options.Value = opencl.MigrateOptions(r.Options.Value)
	}
	if r.mistakes != nil {
		return nil, errors.Join(r.mistakes...)
	}
	return r.File, nil
}

type reader struct {
	*File
	mistakes []error
}

func (r *reader) failf(n *node, format string, args ...any) {
	r.mistakes = append(r.mistakes, errors.New(r.At(n.line)+fmt.Sprintf(format, args...)))
}

func (r *reader) readVersion(root *node) int {
	n := root.child("version")
	if n == nil {
		r.failf(root, "a job begins with its format's version: add version = %d", Version)
	} else if number, err := strconv.Atoi(n.text); err != nil || number < 1 {
		r.failf(n, "the version is a whole number: write version = %d", Version)
	} else if number > Version {
		r.failf(n, "this job has version %d, and this kiln reads up to version %d: use a newer kiln", number, Version)
	} else {
		return number
	}
	return 0
}

// keys maps each key that a table may have to what reads it.
type keys map[string]func(*node)

// topKeys are those that people add at the end of a job, where TOML gives them to the last table.
var topKeys = []string{"version", "source", "options", "include", "checks"}

// Misplaced says where a key belongs, if it is one of a job's or a launch's. Otherwise it returns "".
func Misplaced(key string) string {
	switch {
	case slices.Contains(topKeys, key):
		return "move it above the first table"
	case slices.Contains([]string{"kernel", "global", "local", "offset"}, key):
		return "move it under [[launch]]"
	}
	return ""
}

// readTable adds the hint to a message about a key that is like none that is known.
func (r *reader) readTable(table *node, what, hint string, known keys) {
	names := slices.Sorted(maps.Keys(known))
	for _, n := range r.entries(table) {
		if read := known[n.name]; read != nil {
			read(n)
			continue
		}
		remedy := words.Choices(n.name, "keys", names)
		if words.Closest(n.name, names) == "" {
			remedy += hint
		}
		r.failf(n, "%s has no key %q: %s", what, n.name, cmp.Or(Misplaced(n.name), remedy))
	}
}

const variablesHint = "; a kernel's arguments go under [variables]"

// checkPath catches "data\new.npy", which is right as TOML but holds a line break.
func (r *reader) checkPath(n *node) {
	if strings.ContainsFunc(n.text, unicode.IsControl) {
		r.failf(n, "the path %q holds a control character: %s", n.text, backslashRemedy)
	}
}

func (r *reader) entries(n *node) []*node {
	if n.kind != table {
		r.failf(n, "%s is a table: write [%s], and its keys on the lines below", n.name, n.name)
		return nil
	}
	return n.children
}

func (r *reader) readJob(root *node) {
	r.readTable(root, "a job", variablesHint, keys{
		"version": func(*node) {},
		"source":  r.word(&r.Source), "options": r.word(&r.Options), "checks": r.word(&r.Checks),
		"include": func(n *node) {
			for _, item := range n.items() {
				r.checkPath(item)
				r.Include = append(r.Include, item.spell())
			}
		},
		"defines": r.settings(&r.Defines), "variables": r.settings(&r.Variables), "output": r.settings(&r.Outputs),
		"launch": func(n *node) {
			if len(n.items()) > MaxLaunches {
				r.failf(n, "a job has at most %d launches", MaxLaunches)
				return
			}
			for _, item := range n.items() {
				r.readLaunch(item)
			}
		},
		"expect": func(n *node) {
			for _, entry := range r.entries(n) {
				r.readExpectation(entry)
			}
		},
		"tune": r.readTuning,
	})
	r.Checks.Value = strings.ToLower(r.Checks.Value)
	for _, s := range slices.Concat([]Setting{r.Source}, r.Outputs) {
		if s.node != nil {
			r.checkPath(s.node)
		}
	}
	for _, s := range r.Defines {
		if name, _, _ := strings.Cut(s.Name, "("); strings.ContainsAny(name, "= ") {
			r.failf(s.node, "%q cannot be a macro's name", s.Name)
		}
	}
	if root.child("source") == nil || r.Source.Value == "" && r.mistakes == nil {
		r.failf(root, `the job names no file of OpenCL C: add source = "kernel.cl" above its first table`)
	}
	if len(r.Launches) == 0 {
		r.Launches = []Launch{{}}
	}
}

func (r *reader) word(to *Setting) func(*node) {
	return func(n *node) {
		*to = n.setting()
		if n.kind != text {
			r.failf(n, "%s takes text in quotes", n.name)
		}
	}
}

func (r *reader) settings(to *[]Setting) func(*node) {
	return func(n *node) {
		for _, entry := range r.entries(n) {
			*to = append(*to, entry.setting())
			if strings.HasPrefix(entry.text, "@") {
				r.checkPath(entry)
			}
		}
	}
}

func (r *reader) readLaunch(n *node) {
	l := Launch{Line: n.line}
	sizes := func(to *Setting) func(*node) {
		return func(n *node) {
			*to = n.setting()
			if n.kind == list {
				to.Value = to.Value[1 : len(to.Value)-1]
			}
		}
	}
	r.readTable(n, "a launch", variablesHint, keys{
		"kernel": r.word(&l.Kernel), "global": sizes(&l.Global), "local": sizes(&l.Local), "offset": sizes(&l.Offset),
		"arguments": r.settings(&l.Arguments),
	})
	r.Launches = append(r.Launches, l)
}

func (r *reader) readExpectation(n *node) {
	e := Expectation{Setting: n.setting()}
	tolerance := func(to *float64) func(*node) {
		return func(n *node) {
			var err error
			if *to, err = strconv.ParseFloat(n.text, 64); err != nil || !(*to >= 0) {
				r.failf(n, "%s takes a number that is not negative, such as 1e-6", n.name)
			}
		}
	}
	if n.kind == table {
		r.readTable(n, "an expected output", "", keys{
			"value":    func(n *node) { e.Value = n.spell() },
			"absolute": tolerance(&e.Absolute), "relative": tolerance(&e.Relative),
		})
		if n.child("value") == nil {
			r.failf(n, `%s has no expected contents: add value = "@FILE"`, n.name)
		}
	}
	r.Expect = append(r.Expect, e)
}

func (r *reader) readTuning(tune *node) {
	for _, n := range r.entries(tune) {
		axis := Axis{Name: n.name, Line: n.line}
		for _, item := range n.items() {
			switch value := item.spell(); n.name {
			case "constraints":
				r.Constraints = append(r.Constraints, Setting{Value: value, Line: n.line})
			case "local":
				axis.Values = append(axis.Values, strings.Trim(value, "{}"))
			default:
				axis.Values = append(axis.Values, value)
			}
		}
		if n.name != "constraints" {
			r.Try = append(r.Try, axis)
		}
	}
}
