package difftest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/compiler/simt"
	"github.com/kiln/kiln/internal/device/cpu"
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/device/specialize"
	"github.com/kiln/kiln/internal/sys/alloc"
	"github.com/kiln/kiln/internal/testkit/filetest"
	"github.com/kiln/kiln/internal/testkit/fuzzgen"
)

// The timeouts of launches.
const (
	ordinaryTimeout = 5 * time.Second
	longTimeout     = time.Minute
	endlessTimeout  = 100 * time.Millisecond // for a program that may never end
)

// Options say what a Fuzzer compares with the interpreter.
type Options struct {
	// Peer is part of the name of another OpenCL platform, which is reached through Python, or empty for none.
	Peer, Python string
	// EveryPass switches off each optional pass in turn for every program, not just one chosen by its seed.
	EveryPass bool
	// GPU names a device, such as cuda or opencl, to compare in place of the CPU. The program must import package gpu.
	GPU string
}

// Fuzzer tries programs one at a time.
type Fuzzer struct {
	options    Options
	kiln, peer client
}

// NewFuzzer returns a fuzzer, having made sure that any peer answers. It stops when ctx ends.
func NewFuzzer(ctx context.Context, options Options) (*Fuzzer, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	fz := &Fuzzer{options: options}
	fz.kiln.ctx, fz.peer.ctx = ctx, ctx
	// An emulated program cannot start another unless the system knows to emulate that too.
	fz.kiln.argv = append(strings.Fields(os.Getenv("KILN_EMULATOR")), self)
	fz.peer.argv = []string{options.Python, "-c", peerScript, options.Peer}
	if options.GPU != "" {
		if _, err := registry.OpenGPU(options.GPU, pass.Options{}); err != nil {
			return nil, err
		}
	}
	if options.Peer != "" {
		got, err := fz.peer.askOne(&fuzzgen.Case{Source: "kernel void test(void) {}"}, Config{Device: peer}, ordinaryTimeout)
		if err == nil && got.Crash+got.Refusal != "" {
			err = errors.New(got.Crash + got.Refusal)
		}
		if err != nil {
			fz.Close()
			return nil, fmt.Errorf("cannot use the peer: %w", err)
		}
	}
	return fz, nil
}

// Close ends the workers.
func (fz *Fuzzer) Close() {
	fz.kiln.stop()
	fz.peer.stop()
}

// Result is what came of trying a program.
type Result struct {
	Failure *Failure // nil if nothing was wrong
	// Compared is how many outcomes were compared with the interpreter's. Those of a program that is racy or does
	// not finish are only checked for safety.
	Compared int
	Findings int // that the interpreter reported
}

// Failure is a program with something that went wrong.
type Failure struct {
	Mode   fuzzgen.Mode
	Seed   uint64
	Config Config
	difference
	program *fuzzgen.Program
}

// Kind is the same for failures that look alike.
func (f *Failure) Kind() string { return f.kind }

func (f *Failure) isSlowness() bool {
	return f.kind == unfinished || f.kind == late || strings.HasPrefix(f.detail, workerHung)
}

func (f *Failure) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s seed %d on %v: %s\n%.900s", f.Mode, f.Seed, f.Config, f.kind, f.detail))
}

// Try runs the program for a seed in the configurations for that seed.
func (fz *Fuzzer) Try(mode fuzzgen.Mode, seed uint64) (Result, error) {
	program := fuzzgen.New(mode, seed)
	c := program.Case()
	result, err := fz.check(c, mode, fz.configs(c, mode, seed), ordinaryTimeout)
	if f := result.Failure; err == nil && f != nil && f.isSlowness() { // which may be the machine's, so try with more time
		result, err = fz.check(c, mode, fz.configs(c, mode, seed), longTimeout)
	}
	if f := result.Failure; f != nil {
		f.Mode, f.Seed, f.program = mode, seed, program
	}
	return result, err
}

func (fz *Fuzzer) configs(c *fuzzgen.Case, mode fuzzgen.Mode, seed uint64) []Config {
	random := rand.New(rand.NewPCG(seed, 0))
	levels := []check.Level{check.Safe}
	if mode == fuzzgen.WellDefined {
		levels = append(levels, check.Off)
	}
	if fz.options.GPU != "" {
		return fz.gpuConfigs(levels, random)
	}
	var list []Config
	add := func(isa string, level check.Level, disabled ...string) {
		list = append(list, Config{
			Device: isa, Checks: level, Disabled: disabled, Verify: random.IntN(4) == 0, AsIfLarge: random.IntN(3) == 0,
			Threads:   1 + 2*random.IntN(2),
			Placement: filetest.Placement{Slack: alloc.Slack * random.IntN(2), AtStart: random.IntN(3) == 0},
		})
	}
	withAll := random.IntN(7) == 0 // which is slow
	if withAll {
		add(interpreter, check.All)
	}
	for _, isa := range cpu.ISAs() {
		for _, level := range levels {
			add(isa, level)
		}
		if mode == fuzzgen.WellDefined && runtime.GOOS == "linux" && random.IntN(5) == 0 { // where untouched memory is free
			add(isa, levels[random.IntN(len(levels))])
			list[len(list)-1].Huge = true
		}
		if withAll {
			add(isa, check.All)
		}
		add(isa, levels[random.IntN(len(levels))])
		if last := &list[len(list)-1]; random.IntN(4) == 0 {
			last.Trial = true
		} else if random.IntN(4) == 0 {
			last.Strategy = &abi.Strategy{Scalars: 2 << random.IntN(2)}
		} else if random.IntN(4) == 0 {
			last.Strategy = &abi.Strategy{Parts: 1, Half: true}
		} else {
			last.Strategy = &abi.Strategy{
				Parts: 1 << random.IntN(5) / 2, Dimension: random.IntN(2), Refills: random.IntN(2) == 0,
			}
		}
		passes := cpu.Passes()
		random.Shuffle(len(passes), func(i, j int) { passes[i], passes[j] = passes[j], passes[i] })
		for i, pass := range passes {
			if fz.options.EveryPass || i == 0 {
				add(isa, levels[random.IntN(len(levels))], pass)
			}
		}
		if random.IntN(3) == 0 {
			add(isa, levels[random.IntN(len(levels))], passes[:random.IntN(len(passes))+1]...)
		}
	}
	if fz.options.Peer != "" && c.Portable {
		list = append(list, Config{Device: peer})
	}
	return list
}

// gpuConfigs are few, since a vendor's compiler is slow.
func (fz *Fuzzer) gpuConfigs(levels []check.Level, random *rand.Rand) []Config {
	list := []Config{{Device: fz.options.GPU, IsGPU: true, Checks: check.Safe}}
	if random.IntN(2) == 0 {
		passes := slices.Concat(opt.Pipeline.Optional(), simt.Pipeline.Optional(), []string{specialize.Pass})
		passes = slices.DeleteFunc(passes, func(string) bool { return random.IntN(3) > 0 })
		list = append(list, Config{
			Device: fz.options.GPU, IsGPU: true, Checks: levels[len(levels)-1], Disabled: passes, Verify: true,
		})
	}
	if random.IntN(7) == 0 { // which is slow
		list = append(list, Config{Device: fz.options.GPU, IsGPU: true, Checks: check.All, Verify: true})
	}
	return list
}

// trial is one program's runs.
type trial struct {
	*Fuzzer
	request
	mode       fuzzgen.Mode
	references map[check.Level]outcome
	Result
}

// check runs c on the interpreter and in each of configs, up to the first thing that is wrong. timeout is for
// the launches that the interpreter finished.
func (fz *Fuzzer) check(c *fuzzgen.Case, mode fuzzgen.Mode, configs []Config, timeout time.Duration) (Result, error) {
	t := &trial{
		Fuzzer: fz, request: request{Case: c, Timeout: ordinaryTimeout}, mode: mode, references: map[check.Level]outcome{},
	}
	if c.Endless {
		t.Timeout = endlessTimeout
	}
	first := []Config{{Device: interpreter}}
	if slices.ContainsFunc(configs, func(c Config) bool { return c.Checks == check.All }) {
		first = append(first, Config{Device: interpreter, Checks: check.All})
	}
	err := t.run(&fz.kiln, first)
	if t.references[check.Safe].finished() && (len(first) == 1 || t.references[check.All].finished()) {
		t.Timeout = timeout
	} else {
		t.Timeout, t.references = endlessTimeout/4, nil
	}
	if err == nil {
		err = t.run(&fz.kiln, slices.DeleteFunc(slices.Clone(configs), func(c Config) bool {
			return c.Device == interpreter || c.Device == peer
		}))
	}
	if err == nil && t.references != nil && slices.ContainsFunc(configs, func(c Config) bool { return c.Device == peer }) {
		err = t.run(&fz.peer, []Config{{Device: peer}})
	}
	return t.Result, err
}

func (t *trial) run(worker *client, configs []Config) error {
	if t.Failure != nil || len(configs) == 0 {
		return nil
	}
	t.Configs = configs
	return worker.ask(t.request, func(config Config, got outcome) bool {
		if d := t.judge(config, got); d != nil {
			t.Failure = &Failure{Config: config, difference: *d}
		}
		return t.Failure == nil
	})
}

func (t *trial) judge(config Config, got outcome) *difference {
	if slices.ContainsFunc(got.Runs, func(r run) bool { return r.PastLimit }) {
		return nil
	}
	if config.Device == peer && got.Crash != "" { // It says nothing of kiln. PoCL's compiler dies of some barriers.
		return nil
	}
	if config.IsGPU {
		for i := range got.Runs {
			got.Runs[i].Took = 0 // which is mostly the vendor's compiler; a launch that hangs still ends its worker
		}
	}
	if d := checkSafety(got, t.mode, t.Timeout); d != nil {
		return d
	}
	level := config.Checks
	if config.Device == interpreter {
		t.references[level] = got
		for _, r := range got.Runs {
			t.Findings += len(r.Findings)
		}
		if level == check.Safe || t.mode == fuzzgen.Faulty || !got.finished() {
			return nil
		}
	}
	if t.mode == fuzzgen.WellDefined { // every level must give the same
		level = check.Safe
	}
	want, ok := t.references[level]
	if !ok || t.Case.Racy || !want.finished() {
		return nil
	}
	t.Compared++
	return compare(t.Case, want, got)
}

// Devices names what is compared with the interpreter on this machine.
func (o Options) Devices() []string {
	if o.GPU != "" {
		return []string{o.GPU}
	}
	if o.Peer != "" {
		return append(cpu.ISAs(), o.Peer)
	}
	return cpu.ISAs()
}
