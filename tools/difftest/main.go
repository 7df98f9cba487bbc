// Command difftest is the long run of kiln's differential fuzzer. docs/internals/testing.md describes it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/kiln/kiln/internal/testkit/difftest"
	"github.com/kiln/kiln/internal/testkit/fuzzgen"
)

type campaign struct {
	difftest.Options
	modes          []fuzzgen.Mode
	seed, count    uint64
	jobs, maxFails int
	limit, shrink  time.Duration
	folder         string

	start time.Time
	next  atomic.Uint64
	stop  atomic.Bool

	mu       sync.Mutex
	counts   map[fuzzgen.Mode]*counts
	failures map[string]int // by kind
	failed   int
}

type counts struct{ programs, compared, safetyOnly, findings, failed int }

func main() {
	difftest.ServeIfWorker()
	c := &campaign{start: time.Now(), failures: map[string]int{}}
	c.counts = map[fuzzgen.Mode]*counts{fuzzgen.WellDefined: {}, fuzzgen.Faulty: {}}
	mode := flag.String("mode", "both", "the programs to make: well-defined, faulty or both")
	show := flag.Bool("show", false, "print the source for the first seed, and run nothing")
	flag.Uint64Var(&c.seed, "seed", rand.Uint64N(1e12), "the first seed (default: a fresh one)")
	flag.Uint64Var(&c.count, "count", 20000, "programs of each mode")
	flag.IntVar(&c.jobs, "jobs", runtime.GOMAXPROCS(0), "programs to run at once")
	flag.IntVar(&c.maxFails, "failures", 10, "stop after this many failures")
	flag.DurationVar(&c.limit, "time", 0, "start no more programs after this long, and end at most -shrink and 5 s later")
	flag.DurationVar(&c.shrink, "shrink", time.Minute, "the most time to spend shrinking one failure")
	flag.StringVar(&c.folder, "out", "failures", "the folder for failures, as test files")
	flag.BoolVar(&c.EveryPass, "every-pass", false, "switch off each optional pass in turn, not just one for each program")
	flag.StringVar(&c.GPU, "gpu", "", "compare this device, such as cuda or opencl, in place of the CPU")
	flag.StringVar(&c.Peer, "peer", "",
		"also compare with the OpenCL platform that has this in its name, such as pocl or intel")
	flag.StringVar(&c.Python, "python", "python3", "a Python that has PyOpenCL, for -peer")
	flag.Parse()
	c.modes = slices.DeleteFunc([]fuzzgen.Mode{fuzzgen.WellDefined, fuzzgen.Faulty}, func(m fuzzgen.Mode) bool {
		return *mode != "both" && *mode != string(m)
	})
	if len(c.modes) == 0 || flag.NArg() > 0 || c.jobs < 1 {
		flag.Usage()
		os.Exit(2)
	}
	if *show {
		fmt.Print(fuzzgen.New(c.modes[0], c.seed).Case().Source)
		return
	}
	if err := c.run(); err != nil {
		fmt.Fprintln(os.Stderr, "difftest:", err)
		os.Exit(2)
	}
	if c.failed > 0 {
		os.Exit(1)
	}
}

func (c *campaign) run() error {
	fmt.Printf("from seed %d, comparing the interpreter with %v\n", c.seed, c.Devices())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if c.limit > 0 {
		defer time.AfterFunc(c.limit+c.shrink+5*time.Second, stop).Stop()
	}
	go c.showProgress(ctx)
	errs := make([]error, c.jobs)
	var jobs sync.WaitGroup
	for i := range c.jobs {
		jobs.Go(func() {
			if errs[i] = c.work(ctx); errs[i] != nil {
				c.stop.Store(true)
			}
		})
	}
	jobs.Wait()
	for _, mode := range c.modes {
		t := c.counts[mode]
		fmt.Printf("%s: %d programs (%d checked only for safety), %d comparisons, %d findings, %d failures, in %v\n",
			mode, t.programs, t.safetyOnly, t.compared, t.findings, t.failed, time.Since(c.start).Round(time.Second))
	}
	return errors.Join(errs...)
}

func (c *campaign) showProgress(ctx context.Context) {
	for ticks := time.Tick(20 * time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			c.mu.Lock()
			fmt.Printf("%v: %d well-defined, %d faulty, %d failures\n", time.Since(c.start).Round(time.Second),
				c.counts[fuzzgen.WellDefined].programs, c.counts[fuzzgen.Faulty].programs, c.failed)
			c.mu.Unlock()
		}
	}
}

func (c *campaign) work(ctx context.Context) error {
	fuzzer, err := difftest.NewFuzzer(ctx, c.Options)
	if err != nil {
		return err
	}
	defer fuzzer.Close()
	for !c.stop.Load() && (c.limit == 0 || time.Since(c.start) < c.limit) {
		n := c.next.Add(1) - 1
		index, mode := n/uint64(len(c.modes)), c.modes[n%uint64(len(c.modes))]
		if index >= c.count {
			break
		}
		result, err := fuzzer.Try(mode, c.seed+index)
		if err == nil {
			if isWorthShrinking := c.record(mode, result); result.Failure != nil {
				err = c.report(fuzzer, result.Failure, isWorthShrinking)
			}
		}
		if err != nil {
			return fmt.Errorf("%s seed %d: %w", mode, c.seed+index, err)
		}
	}
	return nil
}

// record counts a result, and reports whether it is one of the first failures of its kind.
func (c *campaign) record(mode fuzzgen.Mode, result difftest.Result) bool {
	const shrunkOfAKind = 4
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.counts[mode]
	t.programs++
	t.compared += result.Compared
	t.findings += result.Findings
	if result.Failure == nil {
		if result.Compared == 0 {
			t.safetyOnly++
		}
		return false
	}
	t.failed++
	if c.failed++; c.failed >= c.maxFails {
		c.stop.Store(true)
	}
	c.failures[result.Failure.Kind()]++
	return c.failures[result.Failure.Kind()] <= shrunkOfAKind
}

// report saves a failure at once, in case the run is stopped, and again when it is shrunk.
func (c *campaign) report(fuzzer *difftest.Fuzzer, f *difftest.Failure, shrink bool) error {
	path := filepath.Join(c.folder, fmt.Sprintf("%s-%d.cl", f.Mode, f.Seed))
	fmt.Printf("%s: %.400s\n", path, f)
	save := func() error {
		text, err := fuzzer.TestFile(f)
		if err != nil {
			return err
		}
		return errors.Join(os.MkdirAll(c.folder, 0o755), os.WriteFile(path, []byte(text), 0o644))
	}
	if err := save(); err != nil || !shrink || c.shrink == 0 {
		return err
	}
	if err := fuzzer.Shrink(f, c.shrink); err != nil {
		return err
	}
	return save()
}
