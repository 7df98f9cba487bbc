package filetest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/check"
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
	var all []string
	for _, d := range directives {
		all = append(all, d.verb+" "+d.text)
	}
	return all
}

func different(stale []*directive, after int, fresh []string) mismatch {
	list := func(lines []string) string { return "\n    " + cmp.Or(strings.Join(lines, "\n    "), "nothing") }
	return mismatch{"got" + list(fresh) + "\n  but want" + list(texts(stale)), stale, after, fresh}
}

func (f *testFile) compareErrors(diagnostics source.Diagnostics) []mismatch {
	var got []string
	for _, d := range diagnostics {
		if d.Severity == source.Error {
			got = append(got, fmt.Sprintf("error %d: %s", d.Pos.Line, d.Message))
		}
	}
	if slices.EqualFunc(got, texts(f.errors), strings.HasPrefix) {
		return nil
	}
	m := different(f.errors, len(f.lines)-1, got)
	m.message = f.path + ": " + m.message + "\n" + diagnostics.String()
	if len(f.runs) > 0 {
		m.fresh = texts(m.stale) // a test that should run is not turned into one that should not compile
	}
	return []mismatch{m}
}

func (r *testRun) compare(p *plan, got *outcome) ([]mismatch, error) {
	var mismatches []mismatch
	end := r.last
	if len(r.body) > 0 {
		end = r.body[len(r.body)-1].last
	}
	var failure, printed []string
	if got.err != nil {
		failure = []string{"fails " + strings.ReplaceAll(got.err.Error(), "\n", "; ")}
	}
	for line := range strings.Lines(got.printed) {
		printed = append(printed, "prints "+strings.TrimSuffix(line, "\n"))
	}
	want := r.all("prints")
	if !slices.Equal(slices.Sorted(slices.Values(printed)), slices.Sorted(slices.Values(texts(want)))) {
		mismatches = append(mismatches, different(want, end, printed))
	}
	if want := r.all("finding", "note"); !findingsMatch(got.findings, want) {
		mismatches = append(mismatches, different(want, end, spellFindings(got.findings)))
	}
	if want := r.all("fails"); !slices.EqualFunc(failure, texts(want), strings.HasPrefix) {
		mismatches = append(mismatches, different(want, end, failure))
	}
	for _, want := range r.all("want") {
		m, err := p.compareContents(want, got)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", want.first+1, err)
		}
		mismatches = append(mismatches, m...)
	}
	return mismatches, nil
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

func findingsMatch(got []check.Finding, want []*directive) bool {
	var notes []string
	for _, d := range want {
		if d.verb == "note" {
			if !slices.ContainsFunc(notes, func(note string) bool { return strings.HasPrefix(note, d.text) }) {
				return false
			}
			continue
		}
		if len(got) == 0 || !strings.HasPrefix(headline(got[0]), d.text) {
			return false
		}
		notes, got = got[0].Notes, got[1:]
	}
	return len(got) == 0
}

func (p *plan) compareContents(want *directive, got *outcome) ([]mismatch, error) {
	head, values := splitData(want.text)
	s, err := parseSettings(head, "as", "count", "within")
	if err != nil {
		return nil, err
	}
	i, err := p.paramNamed(s.name)
	if err != nil {
		return nil, err
	}
	form := p.scalars[i]
	if s.has("as") {
		if form, err = scalarNamed(s.values["as"]); err != nil {
			return nil, err
		}
	}
	contents := form.decode(got.contents[i])
	difference, err := form.firstDifference(contents, values, s)
	if err != nil || difference == "" {
		return nil, err
	}
	words := form.spellAll(contents)
	message := fmt.Sprintf("%s%s; it holds %s", s.name, difference, strings.Join(words[:min(len(words), 80)], " "))
	return []mismatch{{message: message, stale: []*directive{want}, fresh: wrap("want "+head+" =", words)}}, nil
}

func (s scalar) firstDifference(contents []uint64, values string, options settings) (string, error) {
	count, err := strconv.Atoi(cmp.Or(options.values["count"], "0"))
	if err != nil {
		return "", err
	}
	within, err := strconv.ParseFloat(cmp.Or(options.values["within"], "0"), 64)
	if err != nil {
		return "", err
	}
	words, err := expand(values, count)
	if err != nil || len(words) != len(contents) {
		return fmt.Sprintf(" has %d values, want %d", len(contents), len(words)), err
	}
	for i, word := range words {
		if word == anyValue {
			continue
		}
		if want, err := s.parse(word); err != nil || !s.matches(contents[i], want, within) {
			return fmt.Sprintf("[%d] is %s, want %s", i, s.spell(contents[i]), word), err
		}
	}
	return "", nil
}
