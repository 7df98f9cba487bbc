package tune

// This file lists the variants to try.

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/args"
	"github.com/kiln/kiln/internal/workbench/expression"
	"github.com/kiln/kiln/internal/workbench/jobfile"
)

const (
	// maxCombinations bounds the search before constraints thin it.
	maxCombinations = 1 << 20
	// The group sizes that are tried unless others are asked for.
	leastGroup, mostGroup = 8, 1024
)

// space is what is to be searched.
type space struct {
	macros      []jobfile.Axis
	local       jobfile.Axis // with no values for the usual ones
	constraints []jobfile.Setting
	saved       *jobfile.File // may be nil
}

// newSpace merges the flags with the saved job's [tune] table. A flag replaces the entry of its name.
func newSpace(saved *jobfile.File, options Options) (*space, error) {
	s := &space{saved: saved}
	var given []jobfile.Axis
	if saved != nil {
		given, s.constraints = slices.Clone(saved.Try), slices.Clone(saved.Constraints)
	}
	for _, text := range options.Constraints {
		s.constraints = append(s.constraints, jobfile.Setting{Value: text})
	}
	for _, text := range options.Try {
		name, values, _ := strings.Cut(text, "=")
		given = slices.DeleteFunc(given, func(a jobfile.Axis) bool { return a.Name == name })
		tried := slices.DeleteFunc(args.SplitAtCommas(values), func(v string) bool { return v == "" })
		given = append(given, jobfile.Axis{Name: name, Values: tried})
	}
	for _, a := range given {
		switch {
		case len(a.Values) == 0 && a.Line > 0:
			return nil, workbench.Usagef("%s%q has no values to try: list some, as in [8, 16, 32]", s.saved.At(a.Line), a.Name)
		case a.Name == "" || len(a.Values) == 0:
			return nil, workbench.Usagef("%q has no values to try: write --try TILE=8,16,32 or --try local=8x8,16x4", a.Name)
		case a.Name == "local":
			s.local = a
		default:
			s.macros = append(s.macros, a)
		}
	}
	return s, nil
}

// startingValues gives the first value of each macro that the job does not define.
func (s *space) startingValues(job *workbench.Job) (defines []string) {
	for _, macro := range s.macros {
		isIt := func(define string) bool { return strings.HasPrefix(define+"=", macro.Name+"=") }
		if !slices.ContainsFunc(job.Macros(), isIt) {
			defines = append(defines, macro.Name+"="+macro.Values[0])
		}
	}
	return defines
}

// idleMacros names those whose first few values all give the job's own code.
func (s *space) idleMacros(job workbench.Job) (names []string) {
	if len(s.macros) == 0 {
		return nil
	}
	job.Messages = io.Discard
	code := func(defines ...string) string {
		changed := job
		changed.Defines = slices.Concat(job.Defines, defines)
		module, err := changed.Module()
		if err != nil {
			return ""
		}
		return module.String()
	}
	own := code()
	for _, macro := range s.macros {
		values := macro.Values[:min(len(macro.Values), 8)]
		changesCode := func(value string) bool { return code(macro.Name+"="+value) != own }
		if len(values) > 1 && !slices.ContainsFunc(values, changesCode) {
			names = append(names, macro.Name)
		}
	}
	return names
}

func (s *space) parseLocals(r launch.Range) ([][3]uint64, error) {
	var locals [][3]uint64
	for _, text := range s.local.Values {
		local, parts := [3]uint64{1, 1, 1}, strings.FieldsFunc(text, func(c rune) bool { return c == 'x' || c == ',' })
		isRight := len(parts) == r.Dims
		for d := 0; d < r.Dims && isRight; d++ {
			local[d], _ = strconv.ParseUint(parts[d], 10, 32)
			isRight = local[d] > 0
		}
		if !isRight {
			return nil, workbench.Usagef("%sthe local size %q needs a number above 0 for each dimension, as in %s",
				s.saved.At(s.local.Line), text, strings.Join(slices.Repeat([]string{"8"}, r.Dims), "x"))
		}
		locals = append(locals, local)
	}
	return locals, nil
}

// usualLocals gives the sizes that divide the range: powers of two, and other divisors where there are few of those.
func usualLocals(r launch.Range) [][3]uint64 {
	locals := [][3]uint64{{1, 1, 1}}
	for d := range r.Dims {
		var longer [][3]uint64
		for size := uint64(1); size <= min(r.Global[d], mostGroup); size++ {
			if r.Global[d]%size != 0 || size&(size-1) != 0 && r.Global[d]%16 == 0 {
				continue
			}
			for _, local := range locals {
				local[d] = size
				if local[0]*local[1]*local[2] <= mostGroup {
					longer = append(longer, local)
				}
			}
		}
		locals = longer
	}
	large := lists.Filter(locals, func(l [3]uint64) bool { return l[0]*l[1]*l[2] >= leastGroup })
	if len(large) == 0 {
		return locals
	}
	return large
}

// variants lists every combination that meets the constraints.
func (s *space) variants(fixed []string, kernel *ir.Kernel, r launch.Range) ([]*Variant, error) {
	locals, err := s.parseLocals(r)
	if err != nil {
		return nil, err
	}
	if locals == nil && kernel.GroupSize != [3]uint64{} {
		locals = [][3]uint64{{}} // Each variant takes the size that its own source requires.
	} else if locals == nil {
		locals = usualLocals(r)
	}
	all := lists.Map(locals, func(local [3]uint64) *Variant { return &Variant{Local: local, dims: r.Dims} })
	for _, macro := range s.macros {
		if len(all)*len(macro.Values) > maxCombinations {
			return nil, workbench.Usagef("there are more than %d combinations to try: give fewer values", maxCombinations)
		}
		var longer []*Variant
		for _, value := range macro.Values {
			for _, v := range all {
				longer = append(longer, &Variant{Local: v.Local, dims: r.Dims,
					Defines: append(slices.Clip(v.Defines), macro.Name+"="+value)})
			}
		}
		all = longer
	}
	for _, c := range s.constraints {
		e, err := expression.Parse(c.Value)
		if err == nil {
			all = lists.Filter(all, func(v *Variant) bool {
				holds, problem := e.Holds(v.scope(fixed, r))
				err = cmp.Or(problem, err)
				return holds
			})
		}
		if err != nil {
			return nil, workbench.Usagef("%sthe constraint %q: %v", s.saved.At(c.Line), c.Value, err)
		}
	}
	if len(all) == 0 {
		return nil, workbench.Usagef("no variant meets the constraints")
	}
	return all, nil
}

// scope gives a constraint the macros, local_x to local_z, and global_x to global_z.
func (v *Variant) scope(fixed []string, r launch.Range) expression.Scope {
	return func(name string) (expression.Value, error) {
		for _, define := range slices.Concat(v.Defines, fixed) {
			if define == name {
				return int64(1), nil
			} else if value, isIt := strings.CutPrefix(define, name+"="); isIt {
				if x, err := expression.Number(value); err == nil {
					return x, nil
				}
				return nil, fmt.Errorf("%s is not a number", define)
			}
		}
		if d := slices.Index([]string{"local_x", "local_y", "local_z"}, name); d >= 0 && v.Local[0] == 0 {
			return nil, fmt.Errorf("the kernel's source sets its group size, so constrain the macros and not %s", name)
		} else if d >= 0 {
			return int64(v.Local[d]), nil
		}
		if d := slices.Index([]string{"global_x", "global_y", "global_z"}, name); d >= 0 {
			return int64(r.Global[d]), nil
		}
		return nil, fmt.Errorf("%q is not a macro of the job, local_x, local_y, local_z, global_x, global_y or global_z",
			name)
	}
}
