// Package spirv translates SPIR-V modules for OpenCL to IR at ir.StageFront. docs/internals/spirv.md gives the design.
//
// Read only frames and indexes the instructions. Link then translates what the kernels reach, and checks each
// instruction as it uses it. So a module may break any rule of the specification that makes no difference here, as
// those of real compilers do.
package spirv

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// Options are a build's settings. The zero value is the default.
type Options struct {
	SpecConstants map[uint32][]byte // by SpecId, little-endian
	SubGroupSize  int               // of the kernels that require none; 0 for the default
	UniformGroups bool              // a launch's group size must divide its range
	Marks         bool              // add an ir.Mark at each line, for a debugger
	// ReadFile gives the text of a source that the debug information names. If it is nil, the disk is read.
	ReadFile func(path string) ([]byte, error)
}

// Part is one module of a program.
type Part struct {
	Unit    *Unit
	Options Options
}

// Is reports whether data starts as a SPIR-V module does.
func Is(data []byte) bool { return byteOrder(data) != nil }

func byteOrder(data []byte) binary.ByteOrder {
	const magic = 0x07230203
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if len(data) >= 4 && order.Uint32(data) == magic {
			return order
		}
	}
	return nil
}

// Read checks that data is a whole module for OpenCL. Messages call it by this name.
func Read(name string, data []byte) (*Unit, error) {
	u := newUnit(name)
	if err := attempt(func() { u.read(data) }); err != nil {
		return nil, err
	}
	return u, nil
}

// Link joins modules into a program. The result is nil if there are errors.
func Link(parts ...Part) (*ir.Module, source.Diagnostics) {
	var log source.Diagnostics
	k := newLinker(parts, &diag.Reporter{Log: &log})
	k.Guard(func() source.Pos { return k.at }, func() {
		if err := attempt(k.link); err != nil {
			log.Errorf(k.at, "%v", err)
		}
	})
	if log.HasErrors() {
		return nil, log
	}
	return k.module, log
}

// Compile reads and links a program of one module.
func Compile(name string, data []byte, options Options) (*ir.Module, source.Diagnostics) {
	u, err := Read(name, data)
	if err != nil {
		return nil, source.Diagnostics{{Message: name + ": " + err.Error()}}
	}
	return Link(Part{u, options})
}

// failure is the panic that ends reading or linking. It spares each use of an operand from testing for an error.
type failure string

func failf(format string, args ...any) { panic(failure(fmt.Sprintf(format, args...))) }

func damaged(format string, args ...any) { failf("the SPIR-V module is damaged: "+format, args...) }

func unsupported(format string, args ...any) {
	failf("the SPIR-V module uses "+format+", which kiln does not support", args...)
}

func attempt(work func()) (err error) {
	defer func() {
		cause := recover()
		if message, isFailure := cause.(failure); isFailure {
			err = errors.New(string(message))
		} else if cause != nil {
			panic(cause)
		}
	}()
	work()
	return nil
}
