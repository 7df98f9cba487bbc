package difftest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/cpu"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/runtime/svm"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/testkit/filetest"
	"github.com/kiln/kiln/internal/testkit/fuzzgen"
)

// workerVariable is set in a worker's environment.
const workerVariable = "KILN_DIFFTEST_WORKER"

// ServeIfWorker must be called first by any program that uses a Fuzzer, since workers are further runs of that program.
// In a worker it does not return.
func ServeIfWorker() {
	if os.Getenv(workerVariable) == "" {
		return
	}
	runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), 3)) // there is a worker for each core
	debug.SetGCPercent(800)
	debug.SetMemoryLimit(512 << 20)
	if err := serve(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

type worker struct {
	devices map[string]device.Device
	buffers map[bufferKey]*filetest.Guarded
	heaps   map[svm.Options]*svm.Heap
}

type bufferKey struct {
	arg  int
	huge bool
}

func serve(in io.Reader, out io.Writer) error {
	w := &worker{devices: map[string]device.Device{}, buffers: map[bufferKey]*filetest.Guarded{},
		heaps: map[svm.Options]*svm.Heap{}}
	for requests, outcomes := json.NewDecoder(in), json.NewEncoder(out); ; {
		var r request
		if err := requests.Decode(&r); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		kernel, refusal := compile(r.Case.Source)
		for _, config := range r.Configs {
			result, err := outcome{Refusal: refusal}, error(nil)
			if kernel != nil {
				result, err = w.runCase(kernel, &r, config)
			}
			if err = errors.Join(err, outcomes.Encode(result)); err != nil {
				return err
			}
		}
	}
}

func compile(text string) (kernel *ir.Kernel, refusal string) {
	module, log := opencl.Compile(source.NewFile("random.cl", []byte(text)), opencl.Options{Version: 300})
	if module == nil {
		return nil, log.String()
	}
	for _, f := range module.Funcs {
		if err := ir.Verify(f); err != nil {
			return nil, err.Error()
		}
	}
	return module.Kernels[0], ""
}

func (w *worker) runCase(kernel *ir.Kernel, r *request, config Config) (outcome, error) {
	key := fmt.Sprint(config.Device, config.Threads, config.Disabled, config.Verify, config.Strategy, config.Trial,
		config.AsIfLarge)
	if w.devices[key] == nil {
		d, err := openDevice(config)
		if err != nil {
			return outcome{}, err
		}
		w.devices[key] = d
	}
	loaded := kernel
	if usesHeap(r.Case) {
		loaded = lower.WithHeap(kernel)
	}
	executable, err := w.devices[key].Load(loaded, config.Checks)
	if err != nil {
		return outcome{Refusal: err.Error()}, nil
	}
	defer executable.Release()
	shared := &sharing{Executable: executable, kernel: loaded, rows: map[int][]byte{}}
	if usesHeap(r.Case) {
		if shared.heap, err = w.heapFor(config); errors.Is(err, errors.ErrUnsupported) {
			return outcome{Runs: []run{{PastLimit: true}}}, nil
		} else if err != nil {
			return outcome{}, err
		}
		executable = shared
	}
	var result outcome
	for _, l := range r.Case.Launches {
		args, err := w.place(l.Args, config)
		if err != nil {
			return outcome{}, err
		}
		args, shared.args = append(args, filetest.FreshVariables(kernel)...), l.Args
		done := runLaunch(executable, &launch.Launch{Range: l.Range, Args: args}, r.Timeout)
		if r.Case.Strays {
			done.Findings = slices.DeleteFunc(done.Findings, func(f finding) bool { return f.Kind == check.Uninitialized })
		}
		w.collect(&done, l.Args, config)
		for i, rows := range shared.rows {
			done.Buffers[i] = rows
		}
		result.Runs = append(result.Runs, done)
		if done.timedOut() && r.Timeout >= time.Second {
			break // the rest would be as slow
		}
	}
	return result, nil
}

func openDevice(config Config) (device.Device, error) {
	if config.Device == interpreter {
		return interp.New(), nil
	}
	passes := pass.Options{Disabled: config.Disabled, Verify: config.Verify, AsIfLarge: config.AsIfLarge}
	if config.IsGPU {
		return registry.OpenGPU(config.Device, passes)
	}
	return cpu.New(cpu.Options{ISA: config.Device, Threads: config.Threads, Passes: passes,
		Strategy: config.Strategy, EagerTrials: config.Trial})
}

func runLaunch(executable device.Executable, l *launch.Launch, timeout time.Duration) run {
	var printed strings.Builder
	l.Output, l.Timeout = &printed, timeout
	start := time.Now()
	findings, err := executable.Run(context.Background(), l)
	done := run{Took: time.Since(start), Printed: slices.Sorted(strings.Lines(printed.String()))}
	if err != nil {
		done.Error, done.PastLimit = err.Error(), errors.As(err, new(device.Unsupported))
	}
	for _, f := range findings {
		done.Findings = append(done.Findings, finding{f.Kind, f.Pos.Line, f.Pos.Column, f.WorkItem, f.Count, f.Message})
	}
	return done
}

func (w *worker) buffer(arg int, config Config) *filetest.Guarded {
	key := bufferKey{arg, config.Huge}
	if w.buffers[key] == nil {
		w.buffers[key] = &filetest.Guarded{}
	}
	return w.buffers[key]
}

// place copies each buffer into guarded memory of its own.
func (w *worker) place(args []fuzzgen.Arg, config Config) ([]launch.Arg, error) {
	placed := make([]launch.Arg, len(args))
	for i, arg := range args {
		switch arg.Kind {
		case fuzzgen.Value:
			placed[i].Bytes = arg.Data
		case fuzzgen.Local:
			placed[i].LocalBytes = int64(len(arg.Data))
		case fuzzgen.Alias:
			placed[i] = placed[i-1]
		case fuzzgen.Input, fuzzgen.Output:
			memory, err := w.buffer(i, config).Place(arg.Data, config.Placement)
			if err != nil {
				return nil, err
			}
			placed[i] = launch.Arg{Bytes: memory, Slack: config.Slack, Image: arg.Image}
		}
	}
	return placed, nil
}

func (w *worker) collect(done *run, args []fuzzgen.Arg, config Config) {
	done.Buffers = make([][]byte, len(args))
	for i, arg := range args {
		if arg.Kind != fuzzgen.Input && arg.Kind != fuzzgen.Output {
			continue
		}
		r := w.buffer(i, config)
		if !r.IsIntact() {
			done.Corruption = "a byte outside buffer " + arg.Name + " was changed"
		}
		if arg.Kind == fuzzgen.Output || !bytes.Equal(r.Data(), arg.Data) {
			done.Buffers[i] = bytes.Clone(r.Data())
		}
	}
}
