//go:build linux && cgo && (amd64 || arm64)

package main

// This file has the calls for programs of SPIR-V.

import "C"

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
	"github.com/kiln/kiln/cmd/libkiln/internal/compiled"
	"github.com/kiln/kiln/internal/frontend/spirv"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/runtime/queue"
)

//export kilnCreateProgramWithIL
func kilnCreateProgramWithIL(in handle, data address, length uint64, statusOut address) handle {
	return create("clCreateProgramWithIL", statusOut, func(c *call) handle {
		x := find[*context](c, "context", in)
		need("il", data)
		il, err := compiled.ReadIL(bytes.Clone(hostBytes(cl.INVALID_VALUE, "il", data, length)))
		if err != nil {
			refuse(cl.INVALID_VALUE, "il cannot be used: %v", err)
		}
		return (&program{origin: fromIL, il: il, specialized: map[uint32]string{}}).publishIn(x)
	})
}

//export kilnSetProgramSpecializationConstant
func kilnSetProgramSpecializationConstant(h handle, id uint32, size uint64, value address) int32 {
	return answer("clSetProgramSpecializationConstant", func(c *call) {
		p := find[*program](c, "program", h)
		if p.origin != fromIL {
			refuse(cl.INVALID_PROGRAM, "program was not made from SPIR-V")
		}
		if wanted, exists := p.il.SpecConstantSize(id); !exists {
			refuse(cl.INVALID_SPEC_ID, "spec_id is %d, but the program has no such constant", id)
		} else if size != uint64(wanted) {
			refuse(cl.INVALID_VALUE, "spec_size is %d, but constant %d takes %d bytes", size, id, wanted)
		}
		need("spec_value", value)
		macro := spirv.SpecMacro(id, hostBytes(cl.INVALID_VALUE, "spec_value", value, size))
		p.mu.Lock()
		defer p.mu.Unlock()
		p.specialized[id] = macro
	})
}

// withConstants adds the specialisation constants that have been set to a program's options.
func (p *program) withConstants(options string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(p.specialized)) {
		options += " -D" + p.specialized[id]
	}
	return options
}

func (p *program) ilBytes() []byte {
	if p.il == nil {
		return nil
	}
	return p.il.Bytes
}

// variableRun returns a part of the program's global variable that the host knows by the name at symbol.
func (c *call) variableRun(h handle, symbol address, offset, size uint64) queue.View {
	p := findIn[*program](c, "program", h)
	need("name", symbol)
	name, variables := text(symbol), p.lastBuild().module().Variables
	variable := lists.Find(variables, func(v *ir.Object) bool { return cmp.Or(v.Symbol, v.Name) == name })
	if variable == nil {
		refuse(cl.INVALID_ARG_VALUE, "name is %q, but the program has no such variable", name)
	}
	rect := c.run(offset, size)
	if rect.End() > uint64(variable.Size) {
		refuse(cl.INVALID_VALUE, "%d bytes from offset %d go past the end of variable %q, which has %d", size, offset,
			variable.Name, variable.Size)
	}
	return queue.View{Memory: p.memoryOf(variable), Rect: rect}
}

//export kilnEnqueueReadGlobalVariableINTEL
func kilnEnqueueReadGlobalVariableINTEL(h, program handle, symbol address, blocking uint32, size, offset uint64,
	host address, count uint32, list, out address) int32 {
	return onQueue("clEnqueueReadGlobalVariableINTEL", h, func(c *call, q *commandQueue) {
		from := c.variableRun(program, symbol, offset, size)
		to := extentAt(cl.INVALID_VALUE, "ptr", host, size)
		command := q.context.using(queue.Copy(to.View, from), to)
		q.submit(c, cl.COMMAND_READ_GLOBAL_VARIABLE_INTEL, command, blocking, events{count, list, out})
	})
}

//export kilnEnqueueWriteGlobalVariableINTEL
func kilnEnqueueWriteGlobalVariableINTEL(h, program handle, symbol address, blocking uint32, size, offset uint64,
	host address, count uint32, list, out address) int32 {
	return onQueue("clEnqueueWriteGlobalVariableINTEL", h, func(c *call, q *commandQueue) {
		to := c.variableRun(program, symbol, offset, size)
		from := extentAt(cl.INVALID_VALUE, "ptr", host, size)
		command := q.context.using(queue.Copy(to, from.View), from)
		q.submit(c, cl.COMMAND_WRITE_GLOBAL_VARIABLE_INTEL, command, blocking, events{count, list, out})
	})
}
