package workbench

// This file binds a saved job's launches. They share variables: the first parameter that takes a variable makes it,
// and the others see the same memory.

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/args"
	"github.com/kiln/kiln/internal/workbench/jobfile"
)

// variable is a saved job's named value.
type variable struct {
	jobfile.Setting
	texts     []string  // one, unless the command line repeats it
	owner     *argument // the first to take it
	isImplied bool      // by the program, which has a global variable of this name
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
	variables := job.variables(wrong)
	for _, kernel := range p.module.Kernels {
		for _, param := range kernel.Params[len(kernel.Declared()):] {
			if findVariable(variables, param.Name) == nil {
				setting := jobfile.Setting{Name: param.Name}
				variables = append(variables, &variable{Setting: setting, texts: []string{initial}, isImplied: true})
			}
		}
	}
	var bindings []*binding
	for i, l := range job.saved.Launches {
		own := *job
		own.Arguments = nil
		if i != chosen {
			own.Kernel, own.Global, own.Local, own.Offset = "", "", "", ""
		} else if job.ChoosesLocal {
			l.Local = jobfile.Setting{}
		}
		kernel, err := p.kernel(cmp.Or(own.Kernel, l.Kernel.Value))
		if all := p.module.Kernels; own.Kernel+l.Kernel.Value == "" && len(all) > 1 {
			err = fmt.Errorf("%s has several kernels: under [[launch]], add kernel = %q or another", p.file, all[0].Name)
		}
		if err != nil {
			wrong.addf("%s%v", job.saved.At(cmp.Or(l.Kernel.Line, l.Line, 1)), err)
			continue
		}
		b := newBinding(&own, kernel)
		b.saved, b.variables = l, variables
		b.assignSaved(job.Arguments)
		bindings = append(bindings, b)
	}
	if len(bindings) == len(job.saved.Launches) {
		job.listUntaken(job.saved.Launches[chosen], variables, parameterNames(bindings), wrong)
	}
	return bindings
}

// listUntaken lets saved variables be left over once --kernel has replaced the launch's own.
func (job *Job) listUntaken(chosen jobfile.Launch, variables []*variable, parameters []string, wrong *mistakes) {
	isOtherKernel := job.Kernel != "" && job.Kernel != chosen.Kernel.Value
	for _, v := range variables {
		if v.owner != nil || v.isImplied || v.Line > 0 && isOtherKernel {
			continue
		}
		remedy := words.Choices(v.Name, "parameters", parameters)
		if slices.Contains(parameters, v.Name) {
			remedy = "each that has this parameter gives it something else in its arguments"
		} else if v.Line > 0 {
			remedy = cmp.Or(jobfile.Misplaced(v.Name), remedy)
		}
		wrong.addf("%sno launch takes %q: %s", job.saved.At(v.Line), v.Name, remedy)
	}
}

func parameterNames(bindings []*binding) []string {
	return lists.Unique(slices.Concat(lists.Map(bindings, (*binding).parameterNames)...))
}

// variables gives the saved ones, replaced or added to by the command line's arguments.
func (job *Job) variables(wrong *mistakes) []*variable {
	var all []*variable
	for _, s := range job.saved.Variables {
		if !hasName(job.Arguments, s.Name) {
			all = append(all, &variable{Setting: s, texts: []string{job.resolved(s).Value}})
		}
	}
	for _, text := range job.Arguments {
		name, value, err := splitArgument(text)
		if v := findVariable(all, name); err != nil {
			wrong.add(err)
		} else if v != nil {
			v.texts = append(v.texts, value)
		} else {
			all = append(all, &variable{Setting: jobfile.Setting{Name: name}, texts: []string{value}})
		}
	}
	return all
}

func findVariable(all []*variable, name string) *variable {
	return lists.Find(all, func(v *variable) bool { return v.Name == name })
}

// assignSaved gives each parameter what its launch says, or else the variable of its name.
func (b *binding) assignSaved(overrides []string) {
	for _, s := range b.saved.Arguments {
		a, err := b.find(s.Name)
		switch v := findVariable(b.variables, s.Value); {
		case err != nil:
			b.mistakes.addf("%s%v", b.job.saved.At(s.Line), err)
		case hasName(overrides, s.Name) && jobfile.Find(b.job.saved.Variables, s.Name) < 0:
		case v != nil:
			a.take(v)
		default:
			a.texts, a.line = []string{b.job.resolved(s).Value}, s.Line
			if isName(s.Value) {
				a.progress = made
				a.err = fmt.Errorf("there is no such variable: %s", words.Choices(s.Value, "variables", b.variableNames()))
			}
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

// isName reports whether a launch's argument can only be meant for a variable's name.
func isName(text string) bool {
	_, err := strconv.ParseFloat(text, 64) // "inf" and "nan"
	return err != nil && token.IsIdentifier(text) && !strings.EqualFold(text, "null")
}

func (b *binding) variableNames() []string {
	return lists.Map(b.variables, func(v *variable) string { return v.Name })
}

func (a *argument) take(v *variable) {
	a.texts, a.line, a.variable = v.texts, v.Line, v
	if v.owner == nil {
		v.owner = a
	}
}

// share gives an argument the memory that another has made, in the elements of its own type.
func (a *argument) share(owner *argument) error {
	if owner.param.Kind != a.param.Kind {
		return fmt.Errorf("%s cannot take the variable that %s took", args.DeclaredType(a.param),
			args.DeclaredType(owner.param))
	}
	if owner.progress == making {
		return fmt.Errorf("the size of %q depends on itself", a.variable.Name)
	}
	owner.binding.make(owner)
	if owner.err != nil {
		return errReported
	}
	if owner.data == nil {
		return nil
	}
	view, err := owner.data.View(a.param)
	a.data, a.value, a.isView = view, view.Arg(), true
	return err
}
