// Package hosted runs another program on kiln's OpenCL driver, and collects what the driver finds there.
//
// The driver appends its findings to a file that the environment names, so those of the program's children count too,
// and none is lost if it crashes.
package hosted

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/source/words"
)

const journalVariable = "KILN_EXEC_JOURNAL"

// Finding is the first fault of one kind at one place, or a launch that failed.
type Finding struct {
	Kind, Kernel, Message string
	Place                 string // may be empty
}

// Record is for the driver: it passes a finding to the Run that started this process, if one did. The zero Finding
// says only that the driver is in use.
func Record(f Finding) error {
	path := os.Getenv(journalVariable)
	if path == "" {
		return nil
	}
	journal, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		err = errors.Join(json.NewEncoder(journal).Encode(f), journal.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot pass findings to kiln exec: %w", err)
	}
	return nil
}

// Result is what came of running a program.
type Result struct {
	Status     int // 128 plus the signal's number, if one ended it
	UsedDriver bool
	Findings   []Finding // each once, in the order in which they came
}

func (r *Result) readJournal(path string) error {
	journal, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	r.UsedDriver = len(journal) > 0
	for line := range bytes.Lines(journal) {
		var f Finding
		if err := json.Unmarshal(line, &f); err != nil {
			return fmt.Errorf("cannot read the driver's findings: %w", err)
		}
		if f != (Finding{}) && !slices.Contains(r.Findings, f) {
			r.Findings = append(r.Findings, f)
		}
	}
	return nil
}

// Summary sums up the findings, in lines that end with a newline.
func (r *Result) Summary() string {
	var b strings.Builder
	if !r.UsedDriver {
		return "kiln: the program never opened kiln's device, so nothing was checked\n"
	} else if len(r.Findings) == 0 {
		return "kiln: no findings\n"
	}
	fmt.Fprintf(&b, "kiln: %s\n", words.Counted(len(r.Findings), "finding"))
	for _, f := range r.Findings {
		message, _, _ := strings.Cut(f.Message, "\n")
		if b.WriteString("  " + f.Kind); f.Kernel != "" {
			fmt.Fprintf(&b, " in kernel %q", f.Kernel)
		}
		if f.Place != "" {
			b.WriteString(" at " + f.Place)
		}
		b.WriteString(": " + message + "\n")
	}
	return b.String()
}
