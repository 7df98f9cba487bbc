package compiled

// This file has what differs for a program whose text is SPIR-V.

import (
	"errors"
	"slices"

	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/frontend/spirv"
)

// IL is a module of SPIR-V that has been read.
type IL struct {
	Bytes []byte
	*spirv.Unit
}

// ReadIL reads a module, and keeps data.
func ReadIL(data []byte) (*IL, error) {
	unit, err := spirv.Read(sourceName, data)
	return &IL{data, unit}, err
}

// Compile makes an object. Macros in options give the specialisation constants, so binaries and captures keep them.
func (il *IL) Compile(options string) (*Program, string, error) {
	u := &unit{text: il.Bytes, options: options, il: il.Unit}
	if _, err := u.part(); err != nil {
		return badOptions(err)
	}
	return &Program{Kind: Object, units: []*unit{u}}, "", nil
}

// Build makes an executable.
func (il *IL) Build(options string) (*Program, string, error) {
	object, log, err := il.Compile(options)
	if err != nil {
		return nil, log, err
	}
	return Link(Executable, object)
}

func (u *unit) isIL() bool { return u.il != nil }

func (u *unit) part() (spirv.Part, error) {
	options, err := opencl.ParseOptions(u.options)
	if err != nil {
		return spirv.Part{}, err
	}
	constants, err := u.il.Specialize(options.Defines)
	return spirv.Part{Unit: u.il, Options: spirv.Options{
		SpecConstants: constants, SubGroupSize: options.SubGroupSize, UniformGroups: options.UniformGroups,
	}}, err
}

func (p *Program) linkIL() (*Program, string, error) {
	if slices.ContainsFunc(p.units, func(u *unit) bool { return !u.isIL() }) {
		return nil, "SPIR-V cannot be linked with OpenCL C: compile the source to SPIR-V too\n", ErrProgram
	}
	parts, errs := make([]spirv.Part, len(p.units)), make([]error, len(p.units))
	for i, u := range p.units {
		parts[i], errs[i] = u.part()
	}
	if err := errors.Join(errs...); err != nil {
		return badOptions(err)
	}
	module, diagnostics := spirv.Link(parts...)
	p.Module = module
	return outcome(p, diagnostics)
}
