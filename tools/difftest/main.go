// Command hunt is the long run of kiln's random tests. docs/testing.md describes it.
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
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/kiln/kiln/internal/testkit/difftest"
	"github.com/kiln/kiln/internal/testkit/fuzzgen"
)

type hunt struct {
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
	tallies  map[fuzzgen.Mode]*tally
	failures map[string]int // by kind
	failed   int
}

type tally struct{ programs, compared, safetyOnly, findings, failed int }

func main() {
	difftest.ServeIfWorker()
	h := &hunt{start: time.Now(), tallies: map[fuzzgen.Mode]*tally{fuzzgen.Sound: {}, fuzzgen.Wrong: {}}, failures: map[string]int{}}
	mode := flag.String("mode", "both", "the programs to make: sound, wrong or both")
	show := flag.Bool("show", false, "print the source for the first seed, and run nothing")
	flag.Uint64Var(&h.seed, "seed", rand.Uint64N(1e12), "the first seed (default: a fresh one)")
	flag.Uint64Var(&h.count, "count", 20000, "programs of each mode")
	flag.IntVar(&h.jobs, "jobs", runtime.GOMAXPROCS(0), "programs to run at once")
	flag.IntVar(&h.maxFails, "failures", 10, "stop after this many failures")
	flag.DurationVar(&h.limit, "time", 0, "start no more programs after this long, and end at most -shrink and 5 s later")
	flag.DurationVar(&h.shrink, "shrink", time.Minute, "the most time to spend shrinking one failure")
	flag.StringVar(&h.folder, "out", "failures", "the folder for failures, as test files")
	flag.BoolVar(&h.EveryPass, "every-pass", false, "switch off each optional pass in turn, not just one for each program")
	flag.StringVar(&h.GPU, "gpu", "", "compare this device, such as cuda or opencl, in place of the CPU")
	flag.StringVar(&h.Peer, "peer", "", "also compare with the OpenCL platform that has this in its name, such as pocl or intel")
	flag.StringVar(&h.Python, "python", "python3", "a Python that has PyOpenCL, for -peer")
	flag.Parse()
	h.modes = map[string][]fuzzgen.Mode{"sound": {fuzzgen.Sound}, "wrong": {fuzzgen.Wrong}, "both": {fuzzgen.Sound, fuzzgen.Wrong}}[*mode]
	if h.modes == nil || flag.NArg() > 0 || h.jobs < 1 {
		flag.Usage()
		os.Exit(2)
	}
	if *show {
		fmt.Print(fuzzgen.New(h.modes[0], h.seed).Case().Source)
		return
	}
	if err := h.run(); err != nil {
		fmt.Fprintln(os.Stderr, "hunt:", err)
		os.Exit(2)
	}
	if h.failed > 0 {
		os.Exit(1)
	}
}

func (h *hunt) run() error {
	fmt.Printf("from seed %d, comparing the interpreter with %v\n", h.seed, h.Devices())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if h.limit > 0 {
		defer time.AfterFunc(h.limit+h.shrink+5*time.Second, stop).Stop()
	}
	go h.showProgress(ctx)
	errs := make([]error, h.jobs)
	var jobs sync.WaitGroup
	for i := range h.jobs {
		jobs.Go(func() {
			if errs[i] = h.work(ctx); errs[i] != nil {
				h.stop.Store(true)
			}
		})
	}
	jobs.Wait()
	for _, mode := range h.modes {
		t := h.tallies[mode]
		fmt.Printf("%s: %d programs (%d checked only for safety), %d comparisons, %d findings, %d failures, in %v\n",
			mode, t.programs, t.safetyOnly, t.compared, t.findings, t.failed, time.Since(h.start).Round(time.Second))
	}
	return errors.Join(errs...)
}

func (h *hunt) showProgress(ctx context.Context) {
	for ticks := time.Tick(20 * time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			h.mu.Lock()
			fmt.Printf("%v: %d sound, %d wrong, %d failures\n", time.Since(h.start).Round(time.Second),
				h.tallies[fuzzgen.Sound].programs, h.tallies[fuzzgen.Wrong].programs, h.failed)
			h.mu.Unlock()
		}
	}
}

func (h *hunt) work(ctx context.Context) error {
	hunter, err := difftest.NewHunter(ctx, h.Options)
	if err != nil {
		return err
	}
	defer hunter.Close()
	for !h.stop.Load() && (h.limit == 0 || time.Since(h.start) < h.limit) {
		n := h.next.Add(1) - 1
		index, mode := n/uint64(len(h.modes)), h.modes[n%uint64(len(h.modes))]
		if index >= h.count {
			break
		}
		result, err := hunter.Try(mode, h.seed+index)
		if err == nil {
			if isWorthShrinking := h.record(mode, result); result.Failure != nil {
				err = h.report(hunter, result.Failure, isWorthShrinking)
			}
		}
		if err != nil {
			return fmt.Errorf("%s seed %d: %w", mode, h.seed+index, err)
		}
	}
	return nil
}

// record counts a result, and reports whether it is one of the first failures of its kind.
func (h *hunt) record(mode fuzzgen.Mode, result difftest.Result) bool {
	const shrunkOfAKind = 4
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.tallies[mode]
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
	if h.failed++; h.failed >= h.maxFails {
		h.stop.Store(true)
	}
	h.failures[result.Failure.Kind()]++
	return h.failures[result.Failure.Kind()] <= shrunkOfAKind
}

// report saves a failure at once, in case the run is stopped, and again when it is shrunk.
func (h *hunt) report(hunter *difftest.Hunter, f *difftest.Failure, shrink bool) error {
	path := filepath.Join(h.folder, fmt.Sprintf("%s-%d.cl", f.Mode, f.Seed))
	fmt.Printf("%s: %.400s\n", path, f)
	save := func() error {
		text, err := hunter.TestFile(f)
		if err != nil {
			return err
		}
		return errors.Join(os.MkdirAll(h.folder, 0o755), os.WriteFile(path, []byte(text), 0o644))
	}
	if err := save(); err != nil || !shrink || h.shrink == 0 {
		return err
	}
	if err := hunter.Shrink(f, h.shrink); err != nil {
		return err
	}
	return save()
}
