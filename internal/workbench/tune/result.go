package tune

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench"
)

// leastGain is the smallest share of the time that is worth changing a job for.
const leastGain = 0.02

const outputDiffers = "its output differs: "

func (v *Variant) local(separator string) string {
	if v.Local[0] == 0 {
		return ""
	}
	return words.Join(v.Local[:v.dims], separator)
}

// String gives the flags that choose the variant.
func (v *Variant) String() string {
	var flags []string
	if v.Local[0] != 0 {
		flags = append(flags, "--local", v.local(","))
	}
	for _, define := range v.Defines {
		flags = append(flags, "-D", words.ShellWord(define))
	}
	if flags == nil {
		return "the source's own group size"
	}
	return strings.Join(flags, " ")
}

// Winner returns the fastest variant if it beats the reference by more than the noise, and otherwise nil.
func (r *Result) Winner() *Variant {
	if len(r.Timed) == 0 {
		return nil
	}
	best := r.Timed[0]
	if gain := 1 - float64(best.Median)/float64(r.Reference.Median); gain <= max(leastGain, best.Noise+r.Reference.Noise) {
		return nil
	}
	return best
}

// Verdict is the result in a sentence.
func (r *Result) Verdict() string {
	if best := r.Winner(); best != nil {
		return fmt.Sprintf("best: %v, %.2f times as fast as the job", best, float64(r.Reference.Median)/float64(best.Median))
	} else if len(r.Timed) == 0 {
		return "every variant that was tried was thrown out"
	}
	return "no variant beats the job by more than the noise"
}

// Tally says what became of the variants.
func (r *Result) Tally() string {
	text := fmt.Sprintf("%d timed, %d thrown out", len(r.Timed), len(r.Refused))
	if r.Untried > 0 {
		text += fmt.Sprintf(", %d not tried within the budget", r.Untried)
	}
	return text
}

// Table lists at most so many of the fastest variants, and of those that were thrown out.
func (r *Result) Table(most int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s\n", r.Device, r.Tally())
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(v *Variant, name string) {
		fmt.Fprintf(table, "  %s\t±%.1f%%\t%s\n", workbench.SpellTime(v.Median), 100*v.Noise, name)
	}
	fmt.Fprintln(table, "  median\tnoise\tvariant")
	row(r.Reference, "the job as it is")
	for _, v := range r.Timed[:min(most, len(r.Timed))] {
		row(v, v.String())
	}
	_ = table.Flush() // A strings.Builder cannot fail.
	for _, v := range r.Refused[:min(most, len(r.Refused))] {
		fmt.Fprintf(&text, "thrown out: %v: %s\n", v, v.Refusal)
	}
	differs := func(v *Variant) bool { return strings.HasPrefix(v.Refusal, outputDiffers) }
	if len(r.Timed) <= 1 && slices.ContainsFunc(r.Refused, differs) {
		fmt.Fprintln(&text, "outputs must be equal; where they may round differently, "+
			"give them a tolerance under [expect] in the job")
	}
	return text.String() + r.Verdict() + "\n"
}
