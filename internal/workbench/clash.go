package workbench

// This file keeps a command's outputs from replacing its inputs, or each other.

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/workbench/args"
	"github.com/kiln/kiln/internal/workbench/jobfile"
)

// use is a file that a job reads or writes.
type use struct {
	path     string
	role     string // such as "the source" or "--sarif"
	argument string // whose contents it holds, if any
}

// inputs lists the files that the job is known to read. Headers are known once it has been compiled.
func (job *Job) inputs() []use {
	all := []use{{path: job.File, role: "the source"}}
	for _, path := range job.Sources {
		all = append(all, use{path: path, role: "a source"})
	}
	add := func(role, name, value string) {
		if text, isFile := strings.CutPrefix(value, "@"); isFile {
			path, _, _ := args.SplitFile(text)
			all = append(all, use{path, fmt.Sprintf("%s of %q", role, name), name})
		}
	}
	for _, pair := range job.Arguments {
		name, value, _ := strings.Cut(pair, "=")
		add("the input", name, value)
	}
	if job.simulation != nil {
		all = append(all, use{path: job.simulation.path, role: "the launch file"})
	}
	if job.saved == nil {
		return all
	}
	settings := slices.DeleteFunc(slices.Clone(job.saved.Variables), func(s jobfile.Setting) bool {
		return hasName(job.Arguments, s.Name)
	})
	for _, l := range job.saved.Launches {
		settings = append(settings, l.Arguments...)
	}
	for _, s := range settings {
		add("the input", s.Name, job.resolved(s).Value)
	}
	for _, e := range job.saved.Expect {
		add("the expected contents", e.Name, job.resolved(e.Setting).Value)
	}
	return append(all, use{path: job.saved.Text.Name, role: "the job"})
}

// argumentOutputs lists the files that the job writes its buffers and images to.
func (job *Job) argumentOutputs() (all []use) {
	if job.saved != nil {
		for _, s := range job.saved.Outputs {
			if path := job.beside(strings.TrimPrefix(s.Value, "@")); !hasName(job.Outputs, s.Name) {
				all = append(all, use{path, fmt.Sprintf("%soutput %s=%s", job.saved.At(s.Line), s.Name, path), s.Name})
			}
		}
	}
	for _, pair := range job.Outputs {
		name, path, _ := strings.Cut(pair, "=")
		all = append(all, use{strings.TrimPrefix(path, "@"), "--out " + pair, name})
	}
	return all
}

func (job *Job) sarifOutput() use { return use{path: job.SARIF, role: "--sarif " + job.SARIF} }

func (job *Job) resultOutput() use { return use{path: job.Result, role: "the command itself"} }

// claim finds the destination of one of the job's outputs, and fails if it cannot or must not be written.
// An argument may be written back to its own input; owner is the name under which it was read.
func (job *Job) claim(own use, owner string) (destination, error) {
	to, err := locate(own.path)
	if err != nil || !to.isFile {
		return to, err
	}
	if err := job.spareInputs(to, owner); err != nil {
		return to, err
	}
	for _, other := range append(job.argumentOutputs(), job.sarifOutput(), job.resultOutput()) {
		if other != own && other.path != "" && to.is(other.path) {
			return to, fmt.Errorf("%s writes the same file", other.role)
		}
	}
	return to, to.try()
}

func (job *Job) spareInputs(to destination, owner string) error {
	for _, input := range job.inputs() {
		if (owner == "" || input.argument != owner) && to.is(input.path) {
			return fmt.Errorf("that would replace %s, %s: name another file", input.role, input.path)
		}
	}
	return nil
}

// spareHeaders checks the files that were claimed before compiling showed which headers the job reads.
func (job *Job) spareHeaders() error {
	for _, name := range [...]string{job.SARIF, job.Result} {
		if to, _ := locate(name); to.existing != nil {
			if err := job.spareInputs(to, ""); err != nil {
				return Usagef("cannot write %s: %v", name, err)
			}
		}
	}
	return nil
}

// claimResult also refuses to put a result in place of any kernel or job, which only a slip would ask for.
func (job *Job) claimResult(own use, owner string) (destination, error) {
	to, err := job.claim(own, owner)
	isSource := func(path string) bool {
		return slices.Contains(strings.Fields(".cl .spv .ptx .h .go .toml .sim"), strings.ToLower(filepath.Ext(path)))
	}
	if err == nil && to.existing != nil && (isSource(to.name) || isSource(to.path)) {
		return to, errors.New("that would replace a source file or a job: name another file")
	}
	return to, err
}

// is reports whether a name leads to the destination, by any spelling or link.
func (to destination) is(name string) bool {
	if to.existing != nil {
		return isFile(name, to.existing)
	}
	other, err := locate(name)
	base, otherBase := filepath.Base(to.path), filepath.Base(other.path)
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		base, otherBase = strings.ToLower(base), strings.ToLower(otherBase)
	}
	if err != nil || base != otherBase {
		return false
	}
	folder, err := os.Stat(filepath.Dir(to.path))
	return err == nil && isFile(filepath.Dir(other.path), folder)
}

func isFile(name string, file os.FileInfo) bool {
	named, err := os.Stat(name)
	return err == nil && os.SameFile(named, file)
}
