// Package gpusim stands in for GPUs, so that all but their drivers is tested on any machine. Each device fails a launch
// that would kill a GPU's context. Their limits are small, so that ordinary launches pass them.
package gpusim

import (
	"context"
	"encoding/binary"
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/compiler/simt"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/cpu"
	"github.com/kiln/kiln/internal/device/discrete"
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
)

// Threads runs the IR of a language's threads on the interpreter, whose work-items are as independent as a GPU's.
func Threads(language discrete.Language) registry.Found {
	language.AddsStarts = true // so that an access's offset shows its alignment
	return found(language, loadThreads)
}

// Text compiles the OpenCL C that a vendor's driver would be given, and runs it on kiln's own CPU device.
func Text() (registry.Found, error) {
	host, err := cpu.New(cpu.Options{})
	return found(discrete.OpenCLC, func(_ *simt.Program, text string) (device.Executable, error) {
		module, log := opencl.Compile(source.NewFile("generated.cl", []byte(text)), opencl.Options{})
		if module == nil {
			return nil, fmt.Errorf("the back end's text does not compile:\n%s", log)
		}
		return host.Load(module.Kernels[0], check.Safe)
	}), err
}

// Open returns the device for what Threads or Text has found.
func Open(f registry.Found) device.Discrete {
	return discrete.New(f.Driver, f.Hardware, pass.Options{})
}

func found(language discrete.Language, load driver) registry.Found {
	return registry.Found{Driver: load, Hardware: discrete.Hardware{
		Info: device.Info{
			Name: "simulated", Threads: 1, MaxGroupSize: 1024, MaxLocalBytes: launch.MaxLocalBytes, MaxBufferBytes: 1 << 30,
			MemoryBytes: 64 << 20,
		},
		Language: language, MaxBlock: [3]int{1024, 1024, 2}, MaxGrid: [3]uint64{7, 2, 2}, PrintBytes: 1 << 12,
		MaxPrivateBytes: launch.MaxPrivateBytes, MaxBlockPrivateBytes: 64 << 20, SpareLocalBytes: 64 << 10,
	}}
}

// driver makes a kernel whose parameters are a program's buffers and then its inputs, of 64 bits each.
type driver func(p *simt.Program, text string) (device.Executable, error)

func (driver) Allocate(size int64) (launch.Storage, error) { return &storage{make([]byte, size)}, nil }

func (driver) NewStream() (discrete.Stream, error) { return stream{new([2]atomic.Uint32)}, nil }

func (load driver) Build(p *simt.Program, text string) (discrete.Code, error) {
	executable, err := load(p, text)
	return code{executable, p.Threads}, err
}

type code struct {
	device.Executable
	threads [3]int
}

func (c code) Free() { c.Release() }

type storage struct{ bytes []byte }

func (s *storage) Upload(offset int64, from []byte) error {
	copy(s.bytes[offset:][:len(from)], from)
	return nil
}

func (s *storage) Download(to []byte, offset int64) error {
	copy(to, s.bytes[offset:][:len(to)])
	return nil
}

func (s *storage) CopyFrom(offset int64, from launch.Storage, fromOffset, size int64) error {
	return from.Download(s.bytes[offset:][:size], fromOffset)
}

func (s *storage) Clear(size int64) error {
	clear(s.bytes[:size])
	return nil
}

func (s *storage) Free() {}

type stream struct{ words *[2]atomic.Uint32 }

func (s stream) Signal() discrete.Signal {
	memory := &storage{unsafe.Slice((*byte)(unsafe.Pointer(s.words)), 8)}
	return discrete.Signal{Storage: memory, Words: s.words, Live: true}
}

func (s stream) Free() {}

func (s stream) Run(
	program discrete.Code, blocks [3]uint64, buffers []discrete.Place, inputs []uint64, meanwhile func(),
) error {
	meanwhile()
	c, l := program.(code), &launch.Launch{Range: launch.Range{Dims: 3}}
	for d, threads := range c.threads {
		l.Global[d], l.Local[d] = blocks[d]*uint64(threads), uint64(threads)
	}
	for _, place := range buffers {
		var arg launch.Arg
		if memory, ok := place.Storage.(*storage); ok {
			arg.Bytes = memory.bytes
		}
		l.Args = append(l.Args, arg)
	}
	for _, input := range inputs {
		l.Args = append(l.Args, launch.Arg{Bytes: binary.LittleEndian.AppendUint64(nil, input)})
	}
	findings, err := c.Run(context.Background(), l)
	if len(findings) > 0 {
		return fmt.Errorf("the GPU would have failed: %v", findings[0])
	}
	return err
}
