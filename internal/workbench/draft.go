package workbench

// This file writes a job out for saving, with suggestions for whatever it lacks.

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/workbench/args"
	"github.com/kiln/kiln/internal/workbench/jobfile"
)

// DraftKernel compiles the job and returns the kernel for Draft.
func (job *Job) DraftKernel() (*ir.Kernel, error) {
	if isJob(job.File) || isSimulation(job.File) {
		return nil, Usagef("a job is made from a file of OpenCL C, SPIR-V or Go, and %s describes a launch already", job.File)
	}
	return job.FindKernel()
}

// Draft gives the job as a file to be kept at job.Result. The range and the arguments that it leaves out are there
// as suggestions.
func (job *Job) Draft(kernel *ir.Kernel) (*jobfile.File, error) {
	folder := job.DraftFolder()
	b := job.completed(kernel)
	defer b.free()
	b.planOutputs()
	if len(b.mistakes) > 0 {
		return nil, b.mistakes.err()
	}
	b.refineGuesses(job.Arguments)
	f := job.draftSettings(folder)
	for _, a := range b.arguments {
		if a.param.Variable != nil && !hasName(job.Arguments, a.param.Name) {
			continue
		}
		s := jobfile.Setting{
			Name: a.param.Name, Value: strings.Join(a.texts, ","), Comment: args.DeclaredType(a.param),
			Suggestion: !hasName(job.Arguments, a.param.Name),
		}
		if path, isFile := strings.CutPrefix(s.Value, "@"); isFile {
			s.Value = "@" + relative(path, folder)
		} else if isStruct(a.param) && !strings.HasPrefix(s.Value, "{") && !strings.HasPrefix(s.Value, "bytes:") {
			s.Value = "{" + s.Value + "}" // The shell took them away.
		}
		f.Variables = append(f.Variables, s)
	}
	f.Launches = []jobfile.Launch{{
		Kernel: jobfile.Setting{Value: kernel.Name},
		Global: jobfile.Setting{Name: "global", Value: b.job.Global, Suggestion: job.Global == ""},
		Local:  jobfile.Setting{Value: job.Local}, Offset: jobfile.Setting{Value: job.Offset},
	}}
	if job.Local == "" && kernel.GroupSize == [3]uint64{} && b.declaresLocalMemory() {
		f.Launches[0].Local = jobfile.Setting{
			Value: [...]string{"256", "16,16", "8,8,4"}[b.launch.Dims-1], Suggestion: true,
			Comment: "the kernel has local arrays: give the group size that they were made for",
		}
	}
	return f, nil
}

// draftSettings gives all but the variables and the launch.
func (job *Job) draftSettings(folder string) *jobfile.File {
	f := &jobfile.File{
		Source:  jobfile.Setting{Value: relative(job.File, folder)},
		Options: jobfile.Setting{Value: opencl.WithoutIncludes(job.Options)},
		Checks:  jobfile.Setting{Value: job.Checks},
	}
	if job.Strict {
		f.Checks.Value = "all"
	}
	if job.Strict || job.Device != "" {
		fmt.Fprintln(job.Messages, "kiln: warning: a job holds neither --device nor --strict: give them when you run it")
	}
	options, _ := opencl.ParseOptions(job.Options) // They have been compiled with.
	for _, dir := range slices.Concat(job.IncludeDirs, options.IncludeDirs) {
		f.Include = append(f.Include, relative(dir, folder))
	}
	for _, define := range (&Job{Defines: job.Defines}).Macros() {
		name, value, hasValue := strings.Cut(define, "=")
		if !hasValue {
			value = "1"
		}
		f.Defines = append(f.Defines, jobfile.Setting{Name: name, Value: value})
	}
	for _, pair := range job.Outputs {
		name, path, _ := strings.Cut(pair, "=")
		f.Outputs = append(slices.DeleteFunc(f.Outputs, func(s jobfile.Setting) bool { return s.Name == name }),
			jobfile.Setting{Name: name, Value: relative(strings.TrimPrefix(path, "@"), folder)})
	}
	return f
}

// relative spells a path from a folder, with slashes, so that the job can be moved together with its files.
func relative(path, folder string) string {
	absolute, _ := filepath.Abs(path)
	from, _ := filepath.Abs(folder)
	if short, err := filepath.Rel(from, absolute); err == nil {
		absolute = short
	}
	return filepath.ToSlash(absolute)
}
