package workbench

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/frontend/spirv"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// isSPIRV goes by the contents too, since DPC++'s tools number the modules that they extract.
func isSPIRV(file string, text []byte) bool {
	return strings.EqualFold(filepath.Ext(file), ".spv") || spirv.Is(text)
}

func (job *Job) compileSPIRV(data []byte, options opencl.Options) (*ir.Module, source.Diagnostics, error) {
	unit, err := spirv.Read(job.File, data)
	if err != nil {
		return nil, nil, Usagef("%s: %v", job.File, err)
	}
	for _, macro := range options.Defines {
		if !strings.HasPrefix(macro, spirv.SpecPrefix) {
			fmt.Fprintf(job.Messages, "kiln: warning: -D %s does nothing to SPIR-V: %sN sets specialisation constant N\n",
				macro, spirv.SpecPrefix)
		}
	}
	constants, err := unit.Specialize(options.Defines)
	if err != nil {
		return nil, nil, usage(err)
	}
	module, diagnostics := spirv.Link(spirv.Part{Unit: unit, Options: spirv.Options{
		SpecConstants: constants, SubGroupSize: options.SubGroupSize, UniformGroups: options.UniformGroups,
		Marks: options.Marks, ReadFile: options.ReadFile,
	}})
	return module, diagnostics, nil
}
