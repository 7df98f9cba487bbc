// Command hunt is the long run of kiln's random tests. docs/testing.md describes it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kiln/kiln/internal/random"
	"github.com/kiln/kiln/internal/random/generate"
)

type hunt struct {
	random.Options
	modes          []generate.Mode
	seed, count    uint64
	jobs, maxFails int
	limit, shrink  time.Duration
	folder         string

	start time.Time
	next  atomic.Uint64
	stop  atomic.Bool

	mu       sync.Mutex
	tallies  map[generate.Mode]*tally
	failures map[string]int // by kind
	failed   int
}

type tally struct{ programs, compared, safetyOnly, findings, failed int }

func main() {
	random.ServeIfWorker()
	h := &hunt{start: time.Now(), tallies: map[generate.Mode]*tally{generate.Sound: {}, generate.Wrong: {}}, failures: map[string]int{}}
	mode := flag.String("mode", "both", "the programs to make: sound, wrong or both")
	show := flag.Bool("show", false, "print the source for the first seed, and run nothing")
	flag.Uint64Var(&h.seed, "seed", rand.Uint64N(1e12), "the first seed (default: a fresh one)")
	flag.Uint64Var(&h.count, "count", 20000, "programs of each mode")
	flag.IntVar(&h.jobs, "jobs", runtime.GOMAXPROCS(0), "programs to run at once")
	flag.IntVar(&h.maxFails, "failures", 10, "stop after this many failures")
	flag.DurationVar(&h.limit, "time", 0, "start no more programs after this long")
	flag.DurationVar(&h.shrink, "shrink", time.Minute, "the most time to spend shrinking one failure")
	flag.StringVar(&h.folder, "out", "failures", "the folder for failures, as test files")
	flag.BoolVar(&h.EveryPass, "every-pass", false, "switch off each optional pass in turn, not just one for each program")
	flag.StringVar(&h.Peer, "peer", "", "also compare with the OpenCL platform that has this in its name, such as pocl or intel")
	flag.StringVar(&h.Python, "python", "python3", "a Python that has PyOpenCL, for -peer")
	flag.Parse()
	h.modes = map[string][]generate.Mode{"sound": {generate.Sound}, "wrong": {generate.Wrong}, "both": {generate.Sound, generate.Wrong}}[*mode]
	if h.modes == nil || flag.NArg() > 0 || h.jobs < 1 {
		flag.Usage()
		os.Exit(2)
	}
	if *show {
		fmt.Print(generate.New(h.modes[0], h.seed).Case().Source)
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
	errs := make([]error, h.jobs)
	var jobs sync.WaitGroup
	for i := range h.jobs {
		jobs.Go(func() {
			if errs[i] = h.work(); errs[i] != nil {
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

func (h *hunt) work() error {
	hunter, err := random.NewHunter(h.Options)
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
		if err != nil {
			return err
		}
		if isWorthShrinking := h.record(mode, result); result.Failure != nil {
			if err := h.report(hunter, result.Failure, isWorthShrinking); err != nil {
				return err
			}
		}
	}
	return nil
}

// record counts a result, and reports whether it is one of the first failures of its kind.
func (h *hunt) record(mode generate.Mode, result random.Result) bool {
	const shrunkOfAKind = 4
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.tallies[mode]
	t.programs++
	t.compared += result.Compared
	t.findings += result.Findings
	if t.programs%2000 == 0 {
		fmt.Printf("%s: %d programs so far\n", mode, t.programs)
	}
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

func (h *hunt) report(hunter *random.Hunter, f *random.Failure, shrink bool) error {
	if shrink && h.shrink > 0 {
		if err := hunter.Shrink(f, h.shrink); err != nil {
			return err
		}
	}
	text, err := hunter.TestFile(f)
	if err != nil {
		return err
	}
	path := filepath.Join(h.folder, fmt.Sprintf("%s-%d.cl", f.Mode, f.Seed))
	fmt.Printf("%s: %.700s\n", path, f)
	return errors.Join(os.MkdirAll(h.folder, 0o755), os.WriteFile(path, []byte(text), 0o644))
}
