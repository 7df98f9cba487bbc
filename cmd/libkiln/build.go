//go:build linux && cgo && (amd64 || arm64)

package main

import "C"

import (
	"errors"
	"strings"

	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
	"github.com/kiln/kiln/cmd/libkiln/internal/compiled"
)

// request is the arguments that building, compiling and linking share, and the codes with which they fail.
type request struct {
	deviceCount            uint32
	devices, options       address
	notify, userData       address
	badOptions, badProgram cl.Status
}

func (r request) check(c *call) {
	checkDevices(c, "device_list", counted("device_list", r.devices, r.deviceCount, cl.INVALID_VALUE))
	checkCallback(r.notify, r.userData)
}

// begin marks the program as being built, if it may be, and returns its last build.
func (p *program) begin() build {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.status == cl.BUILD_IN_PROGRESS {
		refuse(cl.INVALID_OPERATION, "program is being built by another thread")
	}
	if p.kernels > 0 {
		refuse(cl.INVALID_OPERATION, "program has kernel objects: release them before building it again")
	}
	last := p.build
	p.status = cl.BUILD_IN_PROGRESS
	p.unload()
	return last
}

// rebuild gives the program what step makes of its last result, and then calls the callback.
func (p *program) rebuild(r request,
	step func(last *compiled.Program, options string) (*compiled.Program, string, error)) {
	next := build{status: cl.BUILD_ERROR, options: text(r.options)}
	last := p.begin().result
	if p.origin == fromBinary {
		next.result = last
	}
	defer func() {
		p.mu.Lock()
		p.build = next
		p.mu.Unlock()
		if r.notify != 0 {
			callBack(r.notify, address(p.handle), r.userData)
		}
	}()
	result, log, err := step(last, next.options)
	next.log = log
	switch {
	case errors.Is(err, compiled.ErrOptions):
		refuse(r.badOptions, "options is wrong: %s", strings.TrimSpace(log))
	case err != nil:
		refuse(r.badProgram, "the program has errors:\n%s", strings.TrimRight(log, "\n"))
	}
	next.status, next.result = cl.BUILD_SUCCESS, result
}

//export kilnBuildProgram
func kilnBuildProgram(h handle, count uint32, devices, options, notify, userData address) int32 {
	return answer("clBuildProgram", func(c *call) {
		p := find[*program](c, "program", h)
		r := request{count, devices, options, notify, userData, cl.INVALID_BUILD_OPTIONS, cl.BUILD_PROGRAM_FAILURE}
		r.check(c)
		if p.origin == fromLinking {
			refuse(cl.INVALID_OPERATION, "program was made by clLinkProgram, not from source or a binary")
		}
		p.rebuild(r, func(last *compiled.Program, options string) (*compiled.Program, string, error) {
			switch p.origin {
			case fromBinary:
				return last.Rebuild(options)
			case fromIL:
				return p.il.Build(p.withConstants(withSubGroupSize(options)))
			}
			return compiled.Build(p.source, withSubGroupSize(options))
		})
	})
}

//export kilnCompileProgram
func kilnCompileProgram(h handle, count uint32, devices, options address, headerCount uint32, headers, names, notify,
	userData address) int32 {
	return answer("clCompileProgram", func(c *call) {
		p := find[*program](c, "program", h)
		r := request{count, devices, options, notify, userData, cl.INVALID_COMPILER_OPTIONS, cl.COMPILE_PROGRAM_FAILURE}
		r.check(c)
		var files []compiled.File
		headerNames := counted("header_include_names", names, headerCount, cl.INVALID_VALUE)
		for i, header := range counted("input_headers", headers, headerCount, cl.INVALID_VALUE) {
			need("an entry of header_include_names", address(headerNames[i]))
			source := find[*program](c, "an entry of input_headers", header).source
			files = append(files, compiled.File{Name: text(address(headerNames[i])), Text: source})
		}
		if p.origin != fromSource && p.origin != fromIL {
			refuse(cl.INVALID_OPERATION, "program has no source")
		}
		p.rebuild(r, func(_ *compiled.Program, options string) (*compiled.Program, string, error) {
			if p.origin == fromIL {
				return p.il.Compile(p.withConstants(withSubGroupSize(options)))
			}
			return compiled.Compile(p.source, withSubGroupSize(options), files)
		})
	})
}

// kilnLinkProgram returns a program even when linking fails, since that is where the log is.
//
//export kilnLinkProgram
func kilnLinkProgram(in handle, count uint32, devices, options address, inputCount uint32, inputs, notify, userData,
	statusOut address) handle {
	var linked handle
	create("clLinkProgram", statusOut, func(c *call) handle {
		x := find[*context](c, "context", in)
		r := request{count, devices, options, notify, userData, cl.INVALID_LINKER_OPTIONS, cl.LINK_PROGRAM_FAILURE}
		r.check(c)
		var parts []*compiled.Program
		for i, input := range required("input_programs", inputs, inputCount) {
			b := find[*program](c, "an entry of input_programs", input).lastBuild()
			if b.status == cl.BUILD_IN_PROGRESS || b.result == nil || b.result.Kind == compiled.Executable {
				refuse(cl.INVALID_OPERATION, "input_programs[%d] is neither a compiled object nor a library", i)
			}
			parts = append(parts, b.result)
		}
		target, err := compiled.ParseLinkOptions(text(options))
		if err != nil {
			refuse(r.badOptions, "options is wrong: %v", err)
		}
		p := &program{origin: fromLinking}
		linked = p.publishIn(x)
		p.rebuild(r, func(*compiled.Program, string) (*compiled.Program, string, error) {
			return compiled.Link(target, parts...)
		})
		return linked
	})
	return linked
}
