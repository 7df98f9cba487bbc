package filetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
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
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/sys/alloc"
)

// filler surrounds each buffer, so that stray reads give wrong values and stray writes can be seen.
const filler = 0xa5

// outcome is what a launch did.
type outcome struct {
	contents [][]byte // of each argument
	printed  string
	findings []check.Finding
	err      error
}

// ErrNothingToRun is the result of a file that compiles, but has no launch that the device can make.
var ErrNothingToRun = errors.New("the file has no launch for this device")

// Check runs the test at path on a device, and returns what was not as expected.
func Check(path string, d device.Device) error {
	mismatches, _, err := examine(path, d)
	for _, m := range mismatches {
		err = errors.Join(err, errors.New(m.message))
	}
	return err
}

// Test is Check for a Go test, which it skips if there is nothing to run.
func Test(t *testing.T, path string, d device.Device) {
	t.Helper()
	if err := Check(path, d); errors.Is(err, ErrNothingToRun) {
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
	f, module, _, err := load(path)
	if module == nil {
		return err
	}
	for _, run := range f.runs {
		p, err := run.plan(module)
		if err == nil && len(run.all("fails")) == 0 && !slices.Equal(p.levels, []check.Level{check.All}) {
			err = visit(p.kernel, &p.launch)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, run.first+1, err)
		}
	}
	return nil
}

func load(path string) (f *testFile, module *ir.Module, diagnostics source.Diagnostics, err error) {
	text, err := os.ReadFile(path)
	if err == nil {
		f, err = parse(path, string(text))
	}
	if err != nil {
		return nil, nil, nil, err
	}
	options, err := opencl.ParseOptions(f.options)
	if err == nil {
		module, diagnostics = opencl.Compile(source.NewFile(path, text), options)
	}
	return f, module, diagnostics, err
}

// examine returns the mismatches of each run, from the first way of launching it that has any.
func examine(path string, d device.Device) ([]mismatch, *testFile, error) {
	f, module, diagnostics, err := load(path)
	if err != nil {
		return nil, nil, err
	}
	if module == nil || len(f.errors) > 0 {
		return f.compareErrors(diagnostics), f, nil
	}
	var mismatches []mismatch
	unlaunched := ErrNothingToRun
	for _, run := range f.runs {
		found, err := run.examine(path, module, d)
		if errors.Is(err, ErrNothingToRun) {
			continue
		} else if err != nil {
			return nil, nil, fmt.Errorf("%s:%d: %w", path, run.first+1, err)
		}
		mismatches, unlaunched = append(mismatches, found...), nil
	}
	return mismatches, f, unlaunched
}

func (r *testRun) examine(path string, module *ir.Module, d device.Device) ([]mismatch, error) {
	p, err := r.plan(module)
	if err != nil {
		return nil, err
	}
	_, isDiscrete := d.(device.Discrete) // such a device refuses check.All
	levels := slices.DeleteFunc(p.levels, func(level check.Level) bool { return isDiscrete && level == check.All })
	if len(levels) == 0 {
		return nil, ErrNothingToRun
	}
	for _, level := range levels {
		if err := p.verify(level); err != nil {
			return nil, err
		}
		if mismatches, err := r.examineAt(path, p, d, level); err != nil || mismatches != nil {
			return mismatches, err
		}
	}
	return nil, nil
}

func (r *testRun) examineAt(path string, p *plan, d device.Device, level check.Level) ([]mismatch, error) {
	executable, err := d.Load(p.kernel, level)
	if err != nil {
		return nil, err
	}
	defer executable.Release()
	for _, slack := range []int{alloc.Slack, 0} {
		got, err := p.execute(executable, slack, p.timeout)
		if err == nil && p.timeout < patience && slices.ContainsFunc(got.findings, isEarlyTimeout) {
			got, err = p.execute(executable, slack, 10*p.timeout)
		}
		if err != nil {
			return nil, fmt.Errorf("checks %s, slack %d: %w", level, slack, err)
		}
		mismatches, err := r.compare(p, got)
		for i := range mismatches {
			mismatches[i].message = fmt.Sprintf("%s:%d: checks %s, slack %d: %s", path, r.first+1, level, slack,
				mismatches[i].message)
		}
		if err != nil || mismatches != nil {
			return mismatches, err
		}
	}
	return nil, nil
}

// isEarlyTimeout reports whether time ran out before any loop was reached, as it may on a busy machine.
func isEarlyTimeout(f check.Finding) bool { return f.Kind == check.Timeout && !f.Pos.IsKnown() }

// verify checks the IR after each pass of lowering. A kernel that is refused is left for the device to refuse.
func (p *plan) verify(level check.Level) error {
	l, err := p.launch.Prepared(p.kernel)
	if err != nil {
		return nil
	}
	if level == check.All {
		_, err = sanitize.Kernel(pass.Options{Verify: true}, p.kernel, l)
	} else {
		_, err = lower.KernelWith(pass.Options{Verify: true}, p.kernel, l, level)
	}
	if _, refused := errors.AsType[launch.Refusal](err); err == nil || refused {
		return nil
	}
	return fmt.Errorf("checks %s: %w", level, err)
}

// execute launches the kernel on fresh copies of its buffers, each of which ends slack bytes before a guard page.
func (p *plan) execute(executable device.Executable, slack int, timeout time.Duration) (got *outcome, err error) {
	var printed strings.Builder
	l := p.launch
	l.Args, l.Output = slices.Clone(l.Args), &printed
	var surroundings [][]byte
	for i := range l.Args {
		arg, kind := &l.Args[i], p.kernel.Params[i].Kind
		if same, ok := p.sameAs[i]; ok {
			arg.Bytes, arg.Slack, arg.Unset = l.Args[same].Bytes, slack, l.Args[same].Unset
		} else if arg.Bytes != nil && (kind == ir.ParamBuffer || kind == ir.ParamImage) {
			all, free, failure := AllocateGuarded(len(arg.Bytes) + 2*slack)
			if failure != nil {
				return nil, failure
			}
			defer func() { err = errors.Join(err, free()) }()
			start, end := len(all)-slack-len(arg.Bytes), len(all)-slack
			copy(all, bytes.Repeat([]byte{filler}, len(all)))
			copy(all[start:], arg.Bytes)
			arg.Bytes, arg.Slack, arg.Unset = all[start:end:end], slack, slices.Clone(arg.Unset)
			surroundings = append(surroundings, all[:start], all[end:])
		}
	}
	got, l.Timeout = &outcome{}, timeout
	got.findings, got.err = executable.Run(context.Background(), &l)
	got.printed = printed.String()
	for _, arg := range l.Args {
		got.contents = append(got.contents, slices.Clone(arg.Bytes))
	}
	for _, around := range surroundings {
		if bytes.Count(around, []byte{filler}) != len(around) {
			return nil, errors.New("the launch wrote outside its buffers")
		}
	}
	return got, nil
}
