package difftest

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/testkit/filetest"
	"github.com/kiln/kiln/internal/testkit/fuzzgen"
)

// maxDelay is how long past its timeout a launch may run. It is generous, since the machine may be busy.
const maxDelay = 10 * time.Second

// The kinds of difference that come of taking too long.
const (
	late       = "late"
	unfinished = "unfinished"
)

// difference is something wrong with an outcome.
type difference struct {
	kind   string // what shrinking must keep the same
	detail string
}

// summary keeps the part of a message that stays the same while a program shrinks.
func summary(message string) string {
	first, _, _ := strings.Cut(message, "\n")
	first = strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, first)
	return fmt.Sprintf("%.60s", first)
}

// isLimit reports whether a refusal is one that a faulty program may meet.
func isLimit(message string) bool {
	return !strings.Contains(message, "internal") &&
		(strings.Contains(message, "private") || strings.Contains(message, "faults"))
}

// checkSafety finds what is wrong with an outcome whatever the other outcomes are.
func checkSafety(got outcome, mode fuzzgen.Mode, timeout time.Duration) *difference {
	refused := func(message string) bool { return message != "" && (mode == fuzzgen.WellDefined || !isLimit(message)) }
	switch {
	case got.Crash != "":
		return &difference{"crash: " + summary(got.Crash), got.Crash}
	case refused(got.Refusal):
		return &difference{"refusal: " + summary(got.Refusal), got.Refusal}
	}
	for i, r := range got.Runs {
		switch {
		case r.Corruption != "":
			return &difference{"corruption", fmt.Sprintf("launch %d: %s", i, r.Corruption)}
		case refused(r.Error):
			return &difference{"error: " + summary(r.Error), fmt.Sprintf("launch %d: %s", i, r.Error)}
		case r.Took > timeout+maxDelay:
			return &difference{late, fmt.Sprintf("launch %d took %v, with a timeout of %v", i, r.Took, timeout)}
		case mode == fuzzgen.WellDefined && len(r.Findings) > 0 && !r.timedOut():
			return &difference{"finding: " + r.Findings[0].Kind, fmt.Sprintf("launch %d: %v", i, r.Findings[0])}
		}
	}
	return nil
}

func (r run) timedOut() bool {
	return slices.ContainsFunc(r.Findings, func(f finding) bool { return f.Kind == check.Timeout })
}

// finished reports whether every launch ran to its end.
func (o outcome) finished() bool {
	return o.Refusal == "" && !slices.ContainsFunc(o.Runs, func(r run) bool { return r.Error != "" || r.timedOut() })
}

// compare finds how got differs from the interpreter's outcome, which is finished.
func compare(c *fuzzgen.Case, want, got outcome) *difference {
	if got.Refusal != "" {
		return &difference{"refusal: " + summary(got.Refusal), got.Refusal}
	}
	for i, l := range c.Launches {
		if got.Runs[i].timedOut() || got.Runs[i].Error != "" {
			return &difference{unfinished, fmt.Sprintf("launch %d: %v %s", i, got.Runs[i].Findings, got.Runs[i].Error)}
		}
		for k, arg := range l.Args {
			if detail := compareBuffers(arg, want.Runs[i].Buffers[k], got.Runs[i].Buffers[k]); detail != "" {
				return &difference{"values", fmt.Sprintf("launch %d: %s", i, detail)}
			}
		}
		if a, b := want.Runs[i].Printed, got.Runs[i].Printed; !slices.Equal(a, b) {
			return &difference{"printing", fmt.Sprintf("launch %d: got  %q\nwant %q", i, b, a)}
		}
		if a, b := repeatable(want.Runs[i].Findings, l), repeatable(got.Runs[i].Findings, l); !slices.Equal(a, b) {
			return &difference{"findings", fmt.Sprintf("launch %d: got  %v\nwant %v", i, b, a)}
		}
	}
	return nil
}

func compareBuffers(arg fuzzgen.Arg, want, got []byte) string {
	if bytes.Equal(want, got) {
		return ""
	}
	if len(want) != len(got) {
		return fmt.Sprintf("%s is only to be read, but was changed", arg.Name)
	}
	wanted, found := filetest.Spell(arg.Scalar, want), filetest.Spell(arg.Scalar, got)
	for i := range wanted {
		if wanted[i] != found[i] {
			return fmt.Sprintf("%s[%d] is %s, want %s", arg.Name, i, found[i], wanted[i])
		}
	}
	return ""
}

// repeatable leaves out what may differ between devices: which of two accesses meets a race, and all that follows
// from the size of a group where the device chooses it.
func repeatable(findings []finding, l fuzzgen.Launch) []finding {
	findings = slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { return f.Kind == "data-race" })
	if !l.HasLocal() {
		for i := range findings {
			findings[i].WorkItem, findings[i].Message = [3]uint64{}, ""
		}
		slices.SortFunc(findings, func(a, b finding) int {
			return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Kind, b.Kind),
				cmp.Compare(a.Count, b.Count))
		})
	}
	return findings
}
