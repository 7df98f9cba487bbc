package workbench

// This file writes a job out for saving, with suggestions for whatever it lacks.

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/workbench/array"
	"github.com/kiln/kiln/internal/workbench/jobfile"
)

// Kernels compiles the job and returns all the kernels of its source.
func (job *Job) Kernels() ([]*ir.Kernel, error) {
	program, err := job.compile()
	if err != nil {
		return nil, err
	}
	return program.module.Kernels, nil
}

// FindKernel compiles the job and returns its kernel.
func (job *Job) FindKernel() (*ir.Kernel, error) {
	program, err := job.compile()
	if err != nil {
		return nil, err
	}
	return program.kernel(job.Kernel)
}

// Draft gives the job as a file to be kept in a folder. The range and the arguments that it leaves out are there
// as suggestions.
func (job *Job) Draft(kernel *ir.Kernel, folder string) (*jobfile.File, error) {
	if job.saved != nil || job.simulation != nil {
		return nil, Usagef("a job is made from a file of OpenCL C, not from another job")
	}
	f := &jobfile.File{
		Source: jobfile.Setting{Value: relative(job.File, folder)}, Options: jobfile.Setting{Value: job.Options},
		Checks: jobfile.Setting{Value: job.Checks},
	}
	for _, dir := range job.IncludeDirs {
		f.Include = append(f.Include, relative(dir, folder))
	}
	for _, define := range job.Defines {
		name, value, hasValue := strings.Cut(define, "=")
		if !hasValue {
			value = "1"
		}
		f.Defines = append(slices.DeleteFunc(f.Defines, func(s jobfile.Setting) bool { return s.Name == name }), jobfile.Setting{Name: name, Value: value})
	}
	for _, pair := range job.Outputs {
		name, path, _ := strings.Cut(pair, "=")
		f.Outputs = append(f.Outputs, jobfile.Setting{Name: name, Value: relative(path, folder)})
	}
	complete, err := job.completed(kernel)
	if err != nil {
		return nil, err
	}
	for i := range kernel.Params {
		param := &kernel.Params[i]
		var values []string
		for _, pair := range complete.Arguments {
			if value, isIt := strings.CutPrefix(pair, param.Name+"="); isIt {
				values = append(values, value)
			}
		}
		s := jobfile.Setting{Name: param.Name, Value: strings.Join(values, ","), Comment: declaredType(param), Suggestion: !hasName(job.Arguments, param.Name)}
		if path, isFile := strings.CutPrefix(s.Value, "@"); isFile {
			s.Value = "@" + relative(path, folder)
		}
		f.Variables = append(f.Variables, s)
	}
	f.Launches = []jobfile.Launch{{
		Kernel: jobfile.Setting{Value: kernel.Name}, Global: jobfile.Setting{Name: "global", Value: complete.Global, Suggestion: job.Global == ""},
		Local: jobfile.Setting{Value: job.Local}, Offset: jobfile.Setting{Value: job.Offset},
	}}
	return f, nil
}

// completed returns the job with suggestions for all that it lacks, or the mistakes in what it has.
func (job *Job) completed(kernel *ir.Kernel) (*Job, error) {
	complete := *job
	complete.Arguments, complete.Messages = slices.Clone(job.Arguments), io.Discard
	// Memory comes first, since the range and the numbers that go with it are taken from its sizes.
	isMemory := func(param *ir.Param) bool { return param.Kind == ir.ParamBuffer || param.Kind == ir.ParamImage }
	for _, wanted := range [...]bool{true, false} {
		for i := range kernel.Params {
			if param := &kernel.Params[i]; isMemory(param) == wanted && !hasName(complete.Arguments, param.Name) {
				b := bind(&complete, kernel)
				complete.Arguments = append(complete.Arguments, param.Name+"="+b.suggestion(param))
				b.free()
			}
		}
		if complete.Global == "" {
			b := bind(&complete, kernel)
			complete.Global = b.suggestedRange()
			b.free()
		}
	}
	b := bind(&complete, kernel)
	defer b.free()
	return &complete, b.mistakes.err()
}

// suggestion gives the likeliest value for a parameter.
func (b *binding) suggestion(param *ir.Param) string {
	sizes, all := b.suggestedExtent(), b.data()
	switch axis := slices.Index([]string{"width", "height", "depth"}, sizeNamed(param)); {
	case param.Kind == ir.ParamBuffer && !IsInput(param) && len(all) > 0:
		return "like:" + all[0].param.Name
	case param.Kind == ir.ParamBuffer && IsInput(param):
		return "random:" + joinSizes(sizes, "x")
	case param.Kind == ir.ParamBuffer:
		return "zeros:" + joinSizes(sizes, "x")
	case axis >= 0 && axis < len(sizes) && (len(all) == 0 || len(all[0].extent) != len(sizes)):
		return fmt.Sprint(sizes[axis])
	}
	return strings.TrimPrefix(b.example(param), param.Name+"=")
}

func (b *binding) suggestedRange() string {
	sizes := b.suggestedExtent()
	if all := b.data(); len(all) > 0 && slices.Equal(all[0].extent, sizes) {
		return "like:" + all[0].param.Name
	}
	return joinSizes(sizes, ",")
}

// suggestedExtent is the range if that is known. Otherwise it has as many dimensions as the kernel uses, and covers
// the first buffer, as a square or cube if need be.
func (b *binding) suggestedExtent() []int64 {
	if b.launch.Dims > 0 {
		return b.exampleExtent(b.launch.Dims)
	}
	dims, all := dimensionsUsed(b.kernel.Entry, map[*ir.Func]bool{}), b.data()
	for _, text := range [...]string{b.job.Local, b.job.Offset} {
		if text != "" {
			dims = min(len(splitList(text)), 3)
		}
	}
	if len(all) == 0 {
		return b.exampleExtent(dims)
	} else if len(all[0].extent) == dims {
		return all[0].extent
	}
	count, _ := all[0].property("count")
	return slices.Repeat([]int64{max(1, int64(math.Pow(float64(count), 1/float64(dims))+1e-6))}, dims)
}

func dimensionsUsed(f *ir.Func, seen map[*ir.Func]bool) int {
	dims := 1
	for _, block := range f.Blocks {
		for _, v := range block.Values {
			if v.Op == ir.OpGlobalID || v.Op == ir.OpLocalID || v.Op == ir.OpGroupID {
				dims = max(dims, int(v.Imm)+1)
			} else if callee, ok := v.Aux.(*ir.Func); ok && !callee.Library && !seen[callee] {
				seen[callee] = true
				dims = max(dims, dimensionsUsed(callee, seen))
			}
		}
	}
	return dims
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

// Writer checks now that a file can be written, and returns what will write it, whole or not at all.
func Writer(path string, mayReplace bool) (func(write func(io.Writer) error) error, error) {
	to, err := findDestination(path)
	if err != nil {
		return nil, Usagef("cannot write %s: %v", path, array.Cause(err))
	}
	if info, err := os.Stat(path); err == nil && to.isFile && info.Size() > 0 && !mayReplace {
		return nil, Usagef("%s exists: add --force to replace it, or name another file with -o", path)
	}
	return func(write func(io.Writer) error) error {
		_, err := writeOutputs(context.Background(), []output{{path, to, write}})
		return err
	}, nil
}

// WriteFile writes a file whole or not at all.
func WriteFile(path string, mayReplace bool, contents []byte) error {
	write, err := Writer(path, mayReplace)
	if err != nil {
		return err
	}
	return write(func(w io.Writer) error {
		_, err := w.Write(contents)
		return err
	})
}
