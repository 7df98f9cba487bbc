package codebuilder

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/args"
	"github.com/kiln/kiln/internal/workbench/array"
	"github.com/kiln/kiln/internal/workbench/jobfile"
)

// Import makes a job, to be kept at job.Result, that gives the buffers in a variables file to the parameters of the
// same names. The job's own arguments take precedence. The notes say what was left out.
func Import(variablesPath string, job *workbench.Job) (f *jobfile.File, notes []string, err error) {
	raw, err := array.ReadFile(variablesPath, MaxBytes)
	if err != nil {
		return nil, nil, workbench.Usagef("%v", err)
	}
	variables, err := Parse(variablesPath, raw)
	if err != nil {
		return nil, nil, workbench.Usagef("%v", err)
	}
	kernel, err := job.DraftKernel()
	if err != nil {
		return nil, nil, err
	}
	var pointers []string
	for _, param := range kernel.Params {
		if param.Kind == ir.ParamBuffer {
			pointers = append(pointers, param.Name)
		}
	}
	for _, b := range variables.Buffers {
		i := slices.IndexFunc(kernel.Params, func(p ir.Param) bool { return p.Name == b.Name && p.Kind == ir.ParamBuffer })
		problem := fmt.Sprintf("kernel %q has no global or constant pointer of that name: %s", kernel.Name,
			words.Choices(b.Name, "pointers", pointers))
		if i >= 0 {
			problem = b.bind(job, &kernel.Params[i], filepath.Dir(variablesPath))
		}
		if problem != "" {
			notes = append(notes, fmt.Sprintf("not imported: buffer %q (line %d): %s", b.Name, b.Line, problem))
		}
	}
	for _, entry := range variables.Skipped {
		notes = append(notes, "not imported: "+entry+": kiln imports only buffers")
	}
	if f, err = job.Draft(kernel); err != nil {
		return nil, nil, err
	}
	f.Comment = "Imported from Code Builder's " + filepath.Base(variablesPath) + ".\n" + strings.Join(notes, "\n")
	return f, notes, nil
}

// bind adds the buffer to the job's arguments, or says why not.
func (b Buffer) bind(job *workbench.Job, param *ir.Param, variablesFolder string) (problem string) {
	if slices.ContainsFunc(job.Arguments, func(pair string) bool { return strings.HasPrefix(pair, b.Name+"=") }) {
		return "it has been given a value already"
	}
	count, size := b.Count, args.ElementSize(param.Data)
	if b.ElementSize != 0 { // The file counts in its own type, and a job in the parameter's.
		count = (b.Count*b.ElementSize + size - 1) / size
	}
	value := fmt.Sprint("zeros:", count)
	switch file := b.findSource(variablesFolder); {
	case b.IsZero:
	case b.IsRandom:
		value = fmt.Sprint("random:", count)
	case file != "":
		value = fmt.Sprintf("@%s:%d", file, count)
		if err := workbench.CheckArgument(param, value); err != nil && !b.IsOutput {
			return fmt.Sprintf("%s does not give its %d elements: %v", file, count, err)
		} else if err != nil {
			value = fmt.Sprint("zeros:", count)
		}
	case b.Source != "" && !b.IsOutput:
		return fmt.Sprintf("its %d elements come from %q, which is neither there nor beside the variables file", count,
			b.Source)
	}
	job.Arguments = append(job.Arguments, b.Name+"="+value)
	if b.IsOutput {
		job.Outputs = append(job.Outputs, b.Name+"="+filepath.Join(job.DraftFolder(), b.Name+".out.npy"))
	}
	return ""
}

// findSource also looks beside the variables file, since the path is often another machine's.
func (b Buffer) findSource(folder string) string {
	slashed := strings.ReplaceAll(b.Source, `\`, "/")
	places := []string{filepath.Join(folder, slashed), filepath.Join(folder, path.Base(slashed))}
	if filepath.IsAbs(b.Source) {
		places[0] = b.Source
	}
	for _, place := range places {
		if info, err := os.Stat(place); err == nil && info.Mode().IsRegular() {
			return place
		}
	}
	return ""
}
