package outlined

// A fault has the same form whichever way a loop has run. When the serial loop panics in place of a launch, the kernel
// runs with its stores left out, and so finds the fault again.

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/internal/check"
)

// explain must be called while the panic's frames are on the stack.
func explain(cause any, dryRun Outcome) error {
	own := &kiln.Finding{Kind: check.Panic, Count: 1, Message: fmt.Sprint(cause), Value: cause}
	own.File, own.Line = placeOfPanic(dryRun.files)
	var numbers []string
	if _, isFault := cause.(runtime.Error); isFault {
		own.Message = strings.TrimPrefix(own.Message, "runtime error: ")
		own.Kind, numbers = check.KindOfError(own.Message), numbersIn(own.Message)
	}
	// The iterations that have run may have changed what the dry run reads, and so have led it astray.
	for i, found := range findingsIn(dryRun.findings) {
		isMissing := func(number string) bool { return !slices.Contains(numbersIn(found.Message), number) }
		switch {
		case found.File != own.File || found.Line != own.Line || slices.ContainsFunc(numbers, isMissing):
		case i == 0:
			return dryRun.findings
		default:
			return found
		}
	}
	return fmt.Errorf("%s:%d: %w", own.File, own.Line, own)
}

func numbersIn(text string) []string { return regexp.MustCompile(`-?\d+`).FindAllString(text, -1) }

// placeOfPanic finds the innermost frame whose line is in one of a kernel's files.
func placeOfPanic(files map[string]string) (file string, line int) {
	callers := make([]uintptr, 256)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for isWithin := false; ; {
		frame, more := frames.Next()
		for name, text := range files {
			lines := strings.Split(text, "\n")
			if isWithin && path.Base(name) == path.Base(frame.File) && 0 < frame.Line && frame.Line <= len(lines) &&
				lines[frame.Line-1] != "" && (file == "" || strings.HasSuffix(frame.File, name) && len(name) > len(file)) {
				file, line = name, frame.Line
			}
		}
		if isWithin = isWithin || frame.Function == "runtime.gopanic"; file != "" || !more {
			return file, line
		}
	}
}

func findingsIn(err error) (all []*kiln.Finding) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, inner := range joined.Unwrap() {
			all = append(all, findingsIn(inner)...)
		}
	} else if found, ok := errors.AsType[*kiln.Finding](err); ok {
		all = append(all, found)
	}
	return all
}
