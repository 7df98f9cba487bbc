package profile

import (
	"fmt"
	"io"
	"math"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/workbench"
)

// Figure is one of a profile's headline numbers.
type Figure struct{ Name, Value, Detail string }

// Figures gives the time, and the rates against the device's limits.
func (p *Profile) Figures() []Figure {
	figures := []Figure{{"time", workbench.SpellTime(p.Median),
		fmt.Sprintf("±%.1f%%, the median of %d runs", 100*p.Noise, p.Runs)}}
	if p.Groups == 0 {
		return figures
	}
	against := func(rate, limit float64, unit string) string {
		return fmt.Sprintf("%s%% of the %s %s", Round(math.Round(1000*rate/limit)/10), Round(limit), unit)
	}
	amount, limit, unit := p.Arithmetic()
	return append(figures,
		Figure{"memory", Round(p.Rate(p.Traffic)) + " GB/s",
			fmt.Sprintf("%s that copying %s MB reaches", against(p.Rate(p.Traffic), p.Limits.Bytes, "GB/s"),
				Round(float64(p.Limits.Moved)/1e6))},
		Figure{"arithmetic", Round(p.Rate(amount)) + " " + unit,
			against(p.Rate(amount), limit, strings.TrimPrefix(unit, "integer ")) + " that the device reaches"},
		Figure{"lanes", fmt.Sprintf("%.0f%% full", 100*p.Total.Fullness()),
			fmt.Sprintf("in vectors of %d adjacent work-items", p.Lanes)})
}

// Round gives three digits, or all of a whole part that has more.
func Round(x float64) string {
	if x >= 100 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.3g", x)
}

// Method says which figures were measured, counted and sampled.
func (p *Profile) Method() string {
	const measured = "The time and the device's limits are measured. "
	if p.Groups == 0 {
		return measured + "Nothing is counted, since one group takes the interpreter too long: try a smaller --local."
	}
	sample := "in every group, with no sampling"
	if p.Groups < p.Range.NumGroups() {
		sample = fmt.Sprintf("in a sample of %d of the %d groups, and scaled up", p.Groups, p.Range.NumGroups())
	}
	return measured + "Operations, bytes, lanes and costs are counted on the interpreter, " + sample +
		". They are of the code as written; the optimiser removes some, so a rate can pass its limit."
}

// Heading names the launch.
func (p *Profile) Heading() string {
	return fmt.Sprintf("%s over %s in groups of %s, on %s", p.Kernel, p.Range.Spell(p.Range.Global),
		p.Range.Spell(p.Range.Local), p.Device)
}

// String gives the figures, the cost of each line and the remarks.
func (p *Profile) String() string {
	var text strings.Builder
	fmt.Fprintln(&text, p.Heading())
	for _, f := range p.Figures() {
		fmt.Fprintf(&text, "  %-11s %-20s %s\n", f.Name, f.Value, f.Detail)
	}
	var name string
	lines := map[*source.File][]string{}
	for _, line := range p.Lines {
		file := line.Pos.File
		if lines[file] == nil {
			lines[file] = strings.Split(file.Text, "\n")
		}
		if file.Name != name {
			name = file.Name
			fmt.Fprintf(&text, "\n   cost  lanes  %s\n", name)
		}
		quoted := lines[file][min(max(int(line.Pos.Line-file.LineOffset)-1, 0), len(lines[file])-1)]
		fmt.Fprintf(&text, " %5.1f%%  %4.0f%%  %4d | %.120s\n", 100*line.Cost/p.Total.Cost, 100*line.Fullness(),
			line.Pos.Line, quoted)
	}
	if len(p.Remarks) > 0 {
		fmt.Fprintln(&text)
	}
	for _, r := range p.Remarks {
		fmt.Fprintf(&text, "%s: line %d %s\n", r.Pos.File.Name, r.Pos.Line, r.Text)
	}
	return text.String() + "\n" + strings.ReplaceAll(p.Method(), ". ", ".\n") + "\n"
}

// WritePprof writes the counts for each line in the format of "go tool pprof".
func (p *Profile) WritePprof(w io.Writer) error {
	out := &pprof.Profile{
		SampleType: []*pprof.ValueType{
			{Type: "cost", Unit: "count"}, {Type: "flops", Unit: "count"}, {Type: "integer_operations", Unit: "count"},
			{Type: "memory", Unit: "bytes"},
		},
		DefaultSampleType: "cost", DurationNanos: p.Median.Nanoseconds(), Comments: []string{p.Heading(), p.Method()},
	}
	for i, line := range p.Lines {
		if name := line.Pos.File.Name; i == 0 || name != p.Lines[i-1].Pos.File.Name {
			out.Function = append(out.Function,
				&pprof.Function{ID: uint64(len(out.Function) + 1), Name: p.Kernel, Filename: name, StartLine: int64(line.Pos.Line)})
		}
		place := &pprof.Location{ID: uint64(i + 1),
			Line: []pprof.Line{{Function: out.Function[len(out.Function)-1], Line: int64(line.Pos.Line)}}}
		sample := &pprof.Sample{Location: []*pprof.Location{place}}
		for _, x := range [...]float64{line.Cost, line.Flops, line.Integers, line.Bytes} {
			sample.Value = append(sample.Value, int64(math.Round(x)))
		}
		out.Location, out.Sample = append(out.Location, place), append(out.Sample, sample)
	}
	return out.Write(w)
}
