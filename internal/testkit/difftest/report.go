package difftest

import (
	"fmt"
	"strings"
	"time"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/testkit/filetest"
	"github.com/kiln/kiln/internal/testkit/fuzzgen"
)

// Shrink spends up to limit on making the failure's program smaller.
func (fz *Fuzzer) Shrink(f *Failure, limit time.Duration) error {
	var err error
	deadline := time.Now().Add(limit)
	f.program.Shrink(func(c *fuzzgen.Case) (fails, stop bool) {
		var result Result
		if result, err = fz.check(c, f.Mode, []Config{f.Config}, ordinaryTimeout); result.Failure != nil {
			fails = result.Failure.kind == f.kind && result.Failure.Config.Device == f.Config.Device
		}
		if fails {
			f.detail = result.Failure.detail
		}
		return fails, err != nil || time.Now().After(deadline)
	})
	return err
}

// TestFile gives the failure's program in the form that tests/README.md describes, expecting what the interpreter
// gives.
func (fz *Fuzzer) TestFile(f *Failure) (string, error) {
	c, level := f.program.Case(), check.Safe
	if f.Mode == fuzzgen.Faulty {
		level = f.Config.Checks
	}
	reference, err := fz.kiln.askOne(c, Config{Device: interpreter, Checks: level}, ordinaryTimeout/10)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	text.WriteString(c.Source + "\n// Shrunk from " + strings.ReplaceAll(f.String(), "\n", "\n// ") + "\n")
	text.WriteString("\n//! options -cl-std=CL3.0\n")
	for i, l := range c.Launches {
		var want run
		if i < len(reference.Runs) {
			want = reference.Runs[i]
		}
		text.WriteString("\n//! run" + rangeSettings(l))
		if f.Mode == fuzzgen.Faulty {
			text.WriteString(" checks=" + level.String())
		}
		if want.timedOut() {
			text.WriteString(" timeout=20ms")
		}
		text.WriteString("\n" + argumentLines(l.Args) + expectationLines(l.Args, want, c.Racy))
	}
	return text.String(), nil
}

func rangeSettings(l fuzzgen.Launch) string {
	setting := func(name string, sizes [3]uint64) string {
		if sizes == [3]uint64{} {
			return ""
		}
		return " " + name + "=" + words.Join(sizes[:l.Dims], ",")
	}
	return setting("global", l.Global) + setting("local", l.Local) + setting("offset", l.Offset)
}

func argumentLines(args []fuzzgen.Arg) string {
	var text strings.Builder
	for i, arg := range args {
		switch head := "arg " + arg.Name + imageSetting(arg.Image); arg.Kind {
		case fuzzgen.Null:
			fmt.Fprintf(&text, "//! %s = null\n", head)
		case fuzzgen.Alias:
			fmt.Fprintf(&text, "//! %s = same:%s\n", head, args[i-1].Name)
		case fuzzgen.Shared: // which a test file cannot have
			for _, row := range arg.Rows {
				fmt.Fprintf(&text, "// %s has a row of %d bytes from %d; freed: %v\n", arg.Name, len(row.Data), row.Start,
					row.IsFreed)
			}
			fmt.Fprintf(&text, "// and the links %v\n", arg.Links[:2*len(arg.Rows)])
		case fuzzgen.Local:
			fmt.Fprintf(&text, "//! %s = local:%d\n", head, len(arg.Data))
		default:
			text.WriteString(filetest.Directive(head, arg.Scalar, arg.Data))
		}
	}
	return text.String()
}

func imageSetting(m launch.Image) string {
	if m.Width == 0 {
		return ""
	}
	sides := strings.ReplaceAll(strings.Trim(fmt.Sprint(m.Extent()), "[]"), " ", "x")
	return fmt.Sprintf(" image=%s,%s,%s", launch.OrderName(m.Order), launch.TypeName(m.Type), sides)
}

func expectationLines(args []fuzzgen.Arg, want run, racy bool) string {
	var text strings.Builder
	for i, data := range want.Buffers {
		if len(data) > 0 && !racy && !want.timedOut() {
			text.WriteString(filetest.Directive("want "+args[i].Name, args[i].Scalar, data))
		}
	}
	for _, line := range want.Printed {
		text.WriteString("//! prints " + line)
	}
	for _, f := range want.Findings {
		fmt.Fprintf(&text, "//! finding %d: %s: %s\n", f.Line, f.Kind, f.Message)
	}
	return text.String()
}
