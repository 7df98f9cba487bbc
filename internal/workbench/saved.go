package workbench

// This file joins a saved job to the command line. Its launches share variables: the first parameter that takes a
// variable makes it, and the others see the same memory.

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/workbench/jobfile"
)

// Saved reads the job's file if it is TOML, and returns it. It returns nil for any other kind of file.
// From then on job.File is the source, and what the job said itself takes precedence over what was saved.
func (job *Job) Saved() (*jobfile.File, error) {
	if job.saved != nil || !strings.EqualFold(filepath.Ext(job.File), ".toml") {
		return job.saved, nil
	}
	text, err := readText(job.File)
	if err == nil {
		job.saved, err = jobfile.Parse(job.File, text)
	}
	if err != nil {
		return nil, usage(err)
	}
	f := job.saved
	job.File, job.Options = job.beside(f.Source.Value), strings.TrimSpace(f.Options.Value+" "+job.Options)
	if !job.Strict {
		job.Checks = cmp.Or(job.Checks, f.Checks.Value)
	}
	job.IncludeDirs = slices.Clone(job.IncludeDirs)
	for _, folder := range f.Include {
		job.IncludeDirs = append(job.IncludeDirs, job.beside(folder))
	}
	given := job.Defines
	job.Defines = nil
	for _, define := range f.Defines {
		job.Defines = append(job.Defines, define.Name+"="+define.Value)
	}
	job.Define(given...)
	return f, nil
}

// Define adds macros, in place of any with the same names.
func (job *Job) Define(defines ...string) {
	job.Defines = append(slices.DeleteFunc(slices.Clone(job.Defines), func(old string) bool {
		return hasName(defines, nameOf(old))
	}), defines...)
}

func nameOf(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	return name
}

func hasName(pairs []string, name string) bool {
	return slices.ContainsFunc(pairs, func(pair string) bool { return nameOf(pair) == name })
}

// beside finds a path that a saved job gives, which is relative to the job's own folder.
func (job *Job) beside(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(job.saved.Text.Name), filepath.FromSlash(path))
}

// resolved gives a saved value as it would be written from the working folder.
func (job *Job) resolved(s jobfile.Setting) jobfile.Setting {
	if path, isFile := strings.CutPrefix(s.Value, "@"); isFile {
		s.Value = "@" + job.beside(path)
	}
	return s
}

// at begins a message about a line of the saved job. Line 0 is the command line.
func (job *Job) at(line int) string {
	if line == 0 || job.saved == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", job.saved.Text.Name, line)
}

// variable is a saved job's named value.
type variable struct {
	jobfile.Setting
	owner *argument // the first to take it
}

// chosenLaunch is the index of the saved launch that flags and tools concern.
func (job *Job) chosenLaunch() (int, error) {
	launches := job.saved.Launches
	switch {
	case job.Launch < 0 || job.Launch > len(launches):
		return 0, Usagef("--launch %d: the job's launches are numbered from 1 to %d", job.Launch, len(launches))
	case job.Launch > 0 || len(launches) == 1:
		return max(job.Launch-1, 0), nil
	case job.Kernel != "":
		if i := slices.IndexFunc(launches, func(l jobfile.Launch) bool { return l.Kernel.Value == job.Kernel }); i >= 0 {
			return i, nil
		}
		return 0, Usagef("--kernel %s: no launch of the job runs it", job.Kernel)
	case job.Global+job.Local+job.Offset != "":
		return 0, Usagef("the job has %d launches: say whose range to change with --launch N or --kernel K", len(launches))
	}
	return 0, nil
}

// bindSaved returns a binding for each launch of the saved job, with its arguments assigned but not made.
func (job *Job) bindSaved(p *program, chosen int, wrong *mistakes) []*binding {
	variables := job.variables()
	var bindings []*binding
	for i, l := range job.saved.Launches {
		own := *job
		if own.Arguments = nil; i != chosen {
			own.Kernel, own.Global, own.Local, own.Offset = "", "", "", ""
		} else if job.ChoosesLocal {
			l.Local = jobfile.Setting{}
		}
		kernel, err := p.kernel(cmp.Or(own.Kernel, l.Kernel.Value))
		if err != nil {
			wrong.addf("%s%v", job.at(cmp.Or(l.Kernel.Line, l.Line)), err)
			continue
		}
		b := newBinding(&own, kernel)
		b.saved, b.variables = l, variables
		b.assignSaved(job.Arguments)
		bindings = append(bindings, b)
	}
	if len(bindings) == len(job.saved.Launches) {
		for _, v := range variables {
			if v.owner == nil && v.Line > 0 && job.Kernel == "" || v.owner == nil && v.Line == 0 && !takes(bindings, v.Name) {
				wrong.addf("%sno launch takes %q: %s", job.at(v.Line), v.Name, choices(v.Name, "parameters", parameterNames(bindings)))
			}
		}
	}
	return bindings
}

func takes(bindings []*binding, name string) bool {
	return slices.Contains(parameterNames(bindings), name)
}

func parameterNames(bindings []*binding) []string {
	var names []string
	for _, b := range bindings {
		for _, param := range b.kernel.Params {
			if !slices.Contains(names, param.Name) {
				names = append(names, param.Name)
			}
		}
	}
	return names
}

// variables gives the saved ones, replaced or added to by the command line's arguments.
func (job *Job) variables() []*variable {
	var all []*variable
	for _, s := range job.saved.Variables {
		if !hasName(job.Arguments, s.Name) {
			all = append(all, &variable{Setting: job.resolved(s)})
		}
	}
	for _, pair := range job.Arguments {
		name, value, _ := strings.Cut(pair, "=")
		if v := findVariable(all, name); v != nil {
			v.Value += "," + value // A shell turns opts={a=1,b=2} into opts=a=1 opts=b=2.
		} else {
			all = append(all, &variable{Setting: jobfile.Setting{Name: name, Value: value}})
		}
	}
	return all
}

func findVariable(all []*variable, name string) *variable {
	if i := slices.IndexFunc(all, func(v *variable) bool { return v.Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// assignSaved gives each parameter what its launch says, or else the variable of its name.
func (b *binding) assignSaved(overrides []string) {
	for _, s := range b.saved.Arguments {
		a, err := b.find(s.Name)
		switch v := findVariable(b.variables, s.Value); {
		case err != nil:
			b.mistakes.addf("%s%v", b.job.at(s.Line), err)
		case hasName(overrides, s.Name) && jobfile.Find(b.job.saved.Variables, s.Name) < 0:
		case v != nil:
			a.take(v)
		default:
			a.texts, a.line = []string{b.job.resolved(s).Value}, s.Line
		}
	}
	for i := range b.arguments {
		if a := &b.arguments[i]; a.texts == nil {
			if v := findVariable(b.variables, a.param.Name); v != nil {
				a.take(v)
			}
		}
	}
}

func (a *argument) take(v *variable) {
	a.texts, a.line, a.variable = []string{v.Value}, v.Line, v
	if v.owner == nil {
		v.owner = a
	}
}

// share gives an argument the memory that another has made, in the elements of its own type.
func (a *argument) share(owner *argument) error {
	if owner.param.Kind != a.param.Kind {
		return fmt.Errorf("%s cannot take the variable that %s took", declaredType(a.param), declaredType(owner.param))
	}
	if owner.progress == making {
		return fmt.Errorf("the size of %q depends on itself", a.variable.Name)
	}
	if owner.binding.make(owner); owner.err != nil {
		return errReported
	}
	if owner.data == nil {
		return nil
	}
	view := *owner.data
	view.param, a.isView = a.param, true
	if l := bufferLayout(a.param.Data); a.param.Kind == ir.ParamBuffer && l != view.layout {
		view.layout, view.extent = l, []int64{int64(len(view.Bytes)) / l.size}
	}
	a.data, a.value = &view, view.arg()
	return view.checkImageExtent()
}
