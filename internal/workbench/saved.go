package workbench

// This file joins a saved job's settings to those of the command line.

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/workbench/array"
	"github.com/kiln/kiln/internal/workbench/jobfile"
)

func isJob(path string) bool { return strings.EqualFold(filepath.Ext(path), ".toml") }

// Saved reads the job's file if it is TOML, and returns it. It returns nil for any other kind of file.
// From then on job.File is the source, and what the job said itself takes precedence over what was saved.
func (job *Job) Saved() (*jobfile.File, error) {
	if job.saved != nil || !isJob(job.File) {
		return job.saved, nil
	}
	text, err := array.ReadFile(job.File, jobfile.MaxBytes)
	if err != nil {
		return nil, usage(err)
	}
	f, err := jobfile.Parse(job.File, text)
	if err != nil {
		return nil, usage(err)
	}
	own, err := opencl.ParseOptions(f.Options.Value)
	if err != nil {
		return nil, Usagef("%s%v", f.At(f.Options.Line), err)
	}
	job.saved = f
	given, _ := opencl.ParseOptions(job.Options) // Compiling reports a mistake in them.
	job.File = job.beside(f.Source.Value)
	job.Options = strings.TrimSpace(opencl.WithoutIncludes(f.Options.Value) + " " + job.Options)
	if !job.Strict {
		job.Checks = cmp.Or(job.Checks, f.Checks.Value)
	}
	job.IncludeDirs = slices.Concat(job.IncludeDirs, given.IncludeDirs)
	job.IncludeDirs = append(job.IncludeDirs, lists.Map(slices.Concat(f.Include, own.IncludeDirs), job.beside)...)
	defines := lists.Map(f.Defines, func(define jobfile.Setting) string { return define.Name + "=" + define.Value })
	job.Defines = slices.Concat(defines, given.Defines, job.Defines)
	return f, nil
}

// Macros gives the job's macros as NAME or NAME=VALUE. Of several with one name, the last holds.
func (job *Job) Macros() []string {
	options, _ := opencl.ParseOptions(job.Options) // Compiling reports a mistake in them.
	var macros []string
	seen := map[string]bool{}
	for _, define := range slices.Backward(slices.Concat(options.Defines, job.Defines)) {
		if name := define[:strings.IndexAny(define+"=", "=(")]; !seen[name] {
			macros, seen[name] = append(macros, define), true
		}
	}
	slices.Reverse(macros)
	return macros
}

func hasName(pairs []string, name string) bool {
	return slices.ContainsFunc(pairs, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}

// beside finds a path that a saved job gives, which is relative to the job's own folder. It may have been written
// on Windows.
func (job *Job) beside(path string) string {
	if path = filepath.FromSlash(strings.ReplaceAll(path, `\`, "/")); path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(job.saved.Text.Name), path)
}

// resolved gives a saved value as it would be written from the working folder.
func (job *Job) resolved(s jobfile.Setting) jobfile.Setting {
	if path, isFile := strings.CutPrefix(s.Value, "@"); isFile {
		s.Value = "@" + job.beside(path)
	}
	return s
}
