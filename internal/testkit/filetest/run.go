package filetest

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/compiler/sanitize"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/sys/alloc"
	_ "github.com/kiln/kiln/internal/testkit/nocache"
)

// outcome is what a launch did.
type outcome struct {
	contents   [][]byte // of each argument
	printed    string
	findings   []check.Finding
	err        error
	hasStrayed bool // it wrote outside its buffers
}

// ErrNothingToRun is the result of a file that compiles, but has no launch that the device can make.
var ErrNothingToRun = errors.New("the file has no launch for this device")

// Check runs the test at path on a device, and returns what was not as expected.
func Check(path string, d device.Device) error { return checkFile(path, d, false) }

func checkFile(path string, d device.Device, isBrief bool) error {
	return open(path, func(f *testFile) error {
		f.isBrief = isBrief
		mismatches, err := f.examine(d)
		for _, m := range mismatches {
			err = errors.Join(err, errors.New(m.message))
		}
		return err
	})
}

// Test is Check for a Go test, which it skips if there is nothing to run.
func Test(t *testing.T, path string, d device.Device) {
	t.Helper()
	conclude(t, Check(path, d))
}

// TestBriefly is Test for a device whose compiler is slow. It uses every check only in the runs that need them all.
func TestBriefly(t *testing.T, path string, d device.Device) {
	t.Helper()
	conclude(t, checkFile(path, d, true))
}

func conclude(t *testing.T, err error) {
	t.Helper()
	if errors.Is(err, ErrNothingToRun) {
		t.Skip(err)
	} else if err != nil {
		t.Error(err)
	}
}

// EachFile makes a subtest, named FOLDER/FILE, for each test file under a folder.
func EachFile(t *testing.T, folder string, test func(t *testing.T, path string)) {
	paths, err := filepath.Glob(folder + "/*/*.cl")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no test files: %v", err)
	}
	for _, path := range paths {
		name := filepath.Base(filepath.Dir(path)) + "/" + strings.TrimSuffix(filepath.Base(path), ".cl")
		t.Run(name, func(t *testing.T) { test(t, filepath.ToSlash(path)) })
	}
}

// EachLaunch visits the launches of the test at path, but for those that are to fail or need every check.
// They must not be run.
func EachLaunch(path string, visit func(*ir.Kernel, *launch.Launch) error) error {
	return eachLaunch(path, false, visit)
}

// EachLaunchWithEveryCheck visits those that need every check.
func EachLaunchWithEveryCheck(path string, visit func(*ir.Kernel, *launch.Launch) error) error {
	return eachLaunch(path, true, visit)
}

func eachLaunch(path string, needsAll bool, visit func(*ir.Kernel, *launch.Launch) error) error {
	return open(path, func(f *testFile) error {
		for i := 0; f.module != nil && i < len(f.runs); i++ {
			if p := f.plan(f.runs[i]); p.all("fails") == nil && slices.Equal(p.levels, []check.Level{check.All}) == needsAll {
				must(p, visit(p.kernel, &p.launch))
			}
		}
		return nil
	})
}

// examine returns the mismatches of each run, from the first way of launching it that has any.
func (f *testFile) examine(d device.Device) (mismatches []mismatch, unlaunched error) {
	if f.module == nil || len(f.errors) > 0 {
		return f.compareErrors(), nil
	}
	unlaunched = ErrNothingToRun
	for _, run := range f.runs {
		p := f.plan(run)
		if _, p.onGPU = d.(device.Discrete); p.onGPU && p.launch.GroupSize() > uint64(d.Info().MaxGroupSize) &&
			p.all("fails") == nil {
			continue
		}
		for _, level := range p.levels {
			if f.isBrief && level == check.All && len(p.levels) > 1 {
				continue
			}
			found := p.examineAt(d, level)
			mismatches, unlaunched = append(mismatches, found...), nil
			if found != nil {
				break
			}
		}
	}
	return mismatches, unlaunched
}

func (p *plan) examineAt(d device.Device, level check.Level) (mismatches []mismatch) {
	p.verify(level)
	executable := must(d.Load(p.kernel, level))
	defer executable.Release()
	for _, slack := range []int{alloc.Slack, 0} {
		got := p.execute(executable, slack, p.timeout)
		if p.timeout < patience && slices.ContainsFunc(got.findings, isEarlyTimeout) {
			got = p.execute(executable, slack, 10*p.timeout)
		}
		if got.hasStrayed {
			failf("checks %s, slack %d: the launch wrote outside its buffers", level, slack)
		}
		for _, m := range p.compare(got) {
			m.message = fmt.Sprintf("%s:%d: checks %s, slack %d: %s", p.path, p.first+1, level, slack, m.message)
			mismatches = append(mismatches, m)
		}
		p.current = p.first
		if mismatches != nil || p.onGPU { // which works on a copy
			break
		}
	}
	return mismatches
}

// isEarlyTimeout reports whether time ran out before any loop was reached, as it may on a busy machine.
func isEarlyTimeout(f check.Finding) bool { return f.Kind == check.Timeout && !f.Pos.IsKnown() }

// verify checks the IR after each pass of lowering. A kernel that is refused is left for the device to refuse.
func (p *plan) verify(level check.Level) {
	l, err := p.launch.Prepared(p.kernel)
	if err != nil {
		return
	}
	if level == check.All && p.onGPU {
		_, err = sanitize.KernelForGPU(pass.Options{Verify: true}, p.kernel, l)
	} else if level == check.All {
		_, err = sanitize.Kernel(pass.Options{Verify: true}, p.kernel, l)
	} else {
		_, err = lower.KernelWith(pass.Options{Verify: true}, p.kernel, l, level)
	}
	if _, refused := errors.AsType[launch.Refusal](err); err != nil && !refused {
		failf("checks %s: %w", level, err)
	}
}

// execute launches the kernel on fresh copies of its buffers, each of which ends slack bytes before a guard page.
func (p *plan) execute(executable device.Executable, slack int, timeout time.Duration) (got outcome) {
	var printed strings.Builder
	l := p.launch
	l.Args, l.Output, l.Timeout = slices.Clone(l.Args), &printed, timeout
	buffers := make([]Guarded, len(l.Args))
	for i := range l.Args {
		arg, kind := &l.Args[i], p.kernel.Params[i].Kind
		if same, ok := p.sameAs[i]; ok {
			arg.Bytes, arg.Slack, arg.Unset = l.Args[same].Bytes, slack, l.Args[same].Unset
		} else if arg.Bytes != nil && (kind == ir.ParamBuffer || kind == ir.ParamImage) {
			defer buffers[i].Free()
			arg.Bytes = must(buffers[i].Place(arg.Bytes, Placement{Slack: slack}))
			arg.Slack, arg.Unset = slack, slices.Clone(arg.Unset)
		}
	}
	got.findings, got.err = executable.Run(context.Background(), &l)
	got.printed, got.hasStrayed = printed.String(), !lists.All(buffers, Guarded.IsIntact)
	got.contents = lists.Map(l.Args, func(arg launch.Arg) []byte { return slices.Clone(arg.Bytes) })
	return got
}
