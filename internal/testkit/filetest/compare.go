package filetest

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source"
)

// mismatch is an expectation that was not met, and the directives that would be.
type mismatch struct {
	message string
	stale   []*directive
	after   int // the line that fresh follows, if nothing is stale
	fresh   []string
}

func texts(directives []*directive) []string {
	return lists.Map(directives, func(d *directive) string { return d.verb + " " + d.text })
}

func different(stale []*directive, after int, fresh []string) mismatch {
	list := func(lines []string) string { return "\n    " + cmp.Or(strings.Join(lines, "\n    "), "nothing") }
	return mismatch{"got" + list(fresh) + "\n  but want" + list(texts(stale)), stale, after, fresh}
}

func (f *testFile) compareErrors() []mismatch {
	got := lists.Map(f.diagnostics.Errors(), func(d source.Diagnostic) string {
		return fmt.Sprintf("error %d: %s", d.Pos.Line, d.Message)
	})
	if slices.EqualFunc(got, texts(f.errors), strings.HasPrefix) {
		return nil
	}
	m := different(f.errors, len(f.lines)-1, got)
	m.message = f.path + ": " + m.message + "\n" + f.diagnostics.String()
	if len(f.runs) > 0 {
		m.fresh = texts(m.stale) // a test that should run is not turned into one that should not compile
	}
	return []mismatch{m}
}

func (p *plan) compare(got outcome) (mismatches []mismatch) {
	end := p.last
	if len(p.body) > 0 {
		end = p.body[len(p.body)-1].last
	}
	var failure, printed []string
	if got.err != nil {
		failure = []string{"fails " + strings.ReplaceAll(got.err.Error(), "\n", "; ")}
	}
	for line := range strings.Lines(got.printed) {
		printed = append(printed, "prints "+strings.TrimSuffix(line, "\n"))
	}
	want := p.all("prints")
	if !slices.Equal(slices.Sorted(slices.Values(printed)), slices.Sorted(slices.Values(texts(want)))) {
		mismatches = append(mismatches, different(want, end, printed))
	}
	if want := p.all("finding", "note"); !p.findingsMatch(got.findings, want) {
		mismatches = append(mismatches, different(want, end, spellFindings(got.findings)))
	}
	if want := p.all("fails"); !slices.EqualFunc(failure, texts(want), strings.HasPrefix) {
		mismatches = append(mismatches, different(want, end, failure))
	}
	for _, want := range p.all("want") {
		mismatches = append(mismatches, p.compareContents(want, got)...)
	}
	return mismatches
}

func headline(f check.Finding) string {
	return fmt.Sprintf("%d: %s: %s", f.Pos.Line, f.Kind, f.Message)
}

func spellFindings(findings []check.Finding) []string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, "finding "+headline(f))
		for _, note := range f.Notes {
			first, _, _ := strings.Cut(note, "\n")
			lines = append(lines, "note "+first)
		}
	}
	return lines
}

// timing is what a race's finding says of the place and the work-items at which it happened to be seen.
var timing = regexp.MustCompile(` at (index \d+|\([\d, ]+\))|work-item [\d(].*|(in|by) another \S+$`)

func isRace(d *directive) bool {
	return d.verb == "finding" && strings.Contains(d.text, ": "+check.DataRace)
}

// onlyRaces leaves out the other findings, which may depend on who wins.
func onlyRaces(got []check.Finding, want []*directive) ([]check.Finding, []*directive) {
	keeps := false
	return lists.Filter(got, func(f check.Finding) bool { return f.Kind == check.DataRace }),
		lists.Filter(want, func(d *directive) bool {
			keeps = isRace(d) || keeps && d.verb == "note"
			return keeps
		})
}

func (p *plan) findingsMatch(got []check.Finding, want []*directive) bool {
	isTimed := p.onGPU && slices.ContainsFunc(want, isRace)
	if isTimed {
		got, want = onlyRaces(got, want)
	}
	folder := strings.TrimSuffix(p.path, path.Base(path.Dir(p.path))+"/"+path.Base(p.path)) // which notes leave out
	begins := func(text string, d *directive) bool {
		text, prefix := strings.ReplaceAll(text, " at "+folder, " at "), d.text
		if isTimed {
			text, prefix = timing.ReplaceAllString(text, ""), timing.ReplaceAllString(prefix, "")
			prefix = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(prefix, " index"), " at"), "work-item")
		}
		return strings.HasPrefix(text, prefix)
	}
	var notes []string
	for _, d := range want {
		if d.verb == "note" {
			if !slices.ContainsFunc(notes, func(note string) bool { return begins(note, d) }) {
				return false
			}
			continue
		}
		if len(got) == 0 || !begins(headline(got[0]), d) {
			return false
		}
		notes, got = got[0].Notes, got[1:]
	}
	return len(got) == 0
}

func (p *plan) compareContents(want *directive, got outcome) []mismatch {
	p.current = want.first
	s, head, values := parseData(want, "as", "count", "within")
	i := p.paramNamed(s.name)
	form, within := p.scalars[i], must(strconv.ParseFloat(cmp.Or(s.values["within"], "0"), 64))
	if s.has("as") {
		form = scalarNamed(s.values["as"])
	}
	difference := form.firstDifference(form.elements(got.contents[i]), expand(values, s.number("count")), within)
	if difference == "" {
		return nil
	}
	words := form.spellAll(got.contents[i])
	message := fmt.Sprintf("%s%s; it holds %s", s.name, difference, strings.Join(words[:min(len(words), 80)], " "))
	return []mismatch{{message: message, stale: []*directive{want}, fresh: wrap("want "+head+" =", words)}}
}

func (s scalar) firstDifference(got [][]byte, want []string, within float64) string {
	if len(want) != len(got) {
		return fmt.Sprintf(" has %d values, want %d", len(got), len(want))
	}
	for i, word := range want {
		if word != anyValue && !s.matches(got[i], s.encode(word), within) {
			return fmt.Sprintf("[%d] is %s, want %s", i, s.spell(got[i]), word)
		}
	}
	return ""
}
