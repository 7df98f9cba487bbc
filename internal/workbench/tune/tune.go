// Package tune searches a kernel's local sizes and macros for the fastest that gives the same output.
//
// The job as it stands is the reference. Variants are tried in a fixed random order, so that a search that runs out of
// time has still sampled all of the space. The few fastest then run again in turns with the reference, since the
// least of many noisy times is too low.
package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/args"
)

const (
	finalists = 3
	finalRuns = 5
	// A variant is stopped once it has taken so many times as long as the reference, and at least leastPatience.
	patience      = 20
	leastPatience = 2 * time.Second
)

// Options say what to search.
type Options struct {
	Try         []string // NAME=VALUE,VALUE,... for a macro or "local"
	Constraints []string
	Budget      time.Duration
	Progress    func(done, total int) // may be nil
}

// Variant is one combination of a local size and macros.
type Variant struct {
	Local            [3]uint64 // zero if the device or the source chooses
	Defines          []string
	workbench.Timing                  // in the final, if it was in that
	First            workbench.Timing // before the final, and so comparable with every other
	Refusal          string           // why it was thrown out

	dims int
}

// Result is what a search found.
type Result struct {
	Device    string
	Reference *Variant
	Timed     []*Variant // the finalists by their times in the final, then the others by theirs
	Refused   []*Variant
	Untried   int
	Warnings  []string
	Findings  []check.Finding // of the reference; there is no search if it has any

	job *workbench.Job // with its launch chosen
}

type search struct {
	Options
	*Result
	reference *trial
	outputs   *workbench.Snapshot // after the reference ran
	limit     time.Duration
}

// trial is a job that is ready to repeat its chosen launch.
type trial struct {
	*workbench.Session
	before *workbench.Snapshot
}

func (t *trial) close() {
	t.before.Free()
	t.Close()
}

// Search tunes the job's chosen launch.
func Search(ctx context.Context, job *workbench.Job, options Options) (*Result, error) {
	if options.Budget <= 0 {
		return nil, workbench.Usagef("--budget %v: give the search some time, such as 10s", options.Budget)
	}
	start, own := time.Now(), *job
	saved, err := own.Saved()
	if err != nil {
		return nil, err
	}
	space, err := newSpace(saved, options)
	if err != nil {
		return nil, err
	}
	s, err := newSearch(own)
	if first := space.startingValues(&own); first != nil && errors.As(err, new(*workbench.CompileError)) {
		own.Defines = slices.Concat(own.Defines, first)
		fmt.Fprintln(own.Messages, "kiln: the source needs its macros, so the reference takes their first values:",
			&Variant{Defines: first})
		s, err = newSearch(own)
	}
	if err != nil {
		return nil, err
	}
	defer s.close()
	step := s.reference.Step()
	variants, err := space.variants(own.Macros(), step.Kernel, step.Launch.Range)
	if err != nil {
		return nil, err
	}
	s.Options = options
	if err := s.runReference(ctx); err != nil || s.Findings != nil {
		return s.Result, err
	}
	s.warnOfWeakChecks()
	for _, name := range space.idleMacros(own) {
		s.Warnings = append(s.Warnings,
			fmt.Sprintf("the values of %s alone make no difference to the code: is it misspelt?", name))
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(variants),
		func(i, j int) { variants[i], variants[j] = variants[j], variants[i] })
	if err := s.tryAll(ctx, variants, start.Add(options.Budget*4/5)); err != nil {
		return nil, err
	}
	return s.Result, s.final(ctx)
}

// newSearch opens the reference.
func newSearch(job workbench.Job) (*search, error) {
	job.Printed = io.Discard
	session, err := job.Open()
	if err != nil {
		return nil, err
	}
	job.Launch = session.Chosen + 1
	r := session.Step().Launch.Range
	return &search{reference: &trial{Session: session}, Result: &Result{
		Device: session.Device.Info().Description, Reference: &Variant{Local: r.Local, dims: r.Dims}, job: &job,
	}}, nil
}

// runReference keeps the reference's outputs, unless it has findings.
func (s *search) runReference(ctx context.Context) (err error) {
	start := time.Now()
	if s.reference.before, s.Findings, err = s.reference.RunThrough(ctx); err != nil || s.Findings != nil {
		return err
	}
	s.limit = max(leastPatience, patience*time.Since(start))
	s.outputs, err = s.reference.Snapshot()
	return err
}

func (s *search) close() {
	s.outputs.Free()
	s.reference.close()
}

func (s *search) warnOfWeakChecks() {
	if !slices.ContainsFunc(s.reference.Buffers(), func(b workbench.Buffer) bool {
		return !b.IsInput && (!b.IsConstant() || b.Len() == 1 && slices.Max(b.Bytes) > 0)
	}) {
		s.Warnings = append(s.Warnings,
			"the output is constant, so that variants agree with it proves nothing: use varied inputs, such as random:N")
	}
}

func (s *search) tryAll(ctx context.Context, variants []*Variant, deadline time.Time) error {
	for i, v := range variants {
		if i > 0 && time.Now().After(deadline) {
			s.Untried = len(variants) - i
			break
		}
		t, err := s.prepare(ctx, v)
		if t != nil {
			v.Timing, err = t.Measure(ctx, t.before, 3, min(s.Budget/time.Duration(2*len(variants)), 20*time.Millisecond))
			v.First = v.Timing
			t.close()
		}
		if err != nil {
			return err
		} else if t != nil {
			s.Timed = append(s.Timed, v)
		} else {
			s.Refused = append(s.Refused, v)
		}
		if s.Progress != nil {
			s.Progress(i+1, len(variants))
		}
	}
	slices.SortStableFunc(s.Timed, byTime)
	return nil
}

func byTime(a, b *Variant) int { return cmp.Compare(a.Median, b.Median) }

// prepare builds a variant, runs it once and checks it. It returns nil if it is thrown out. Only an interruption is
// an error.
func (s *search) prepare(ctx context.Context, v *Variant) (*trial, error) {
	job := *s.job
	job.Messages, job.Timeout = io.Discard, cmp.Or(job.Timeout, s.limit)
	job.Local, job.ChoosesLocal, job.Defines = v.local(","), true, slices.Concat(job.Defines, v.Defines)
	if s.reference.Checks == check.Off { // Many variants are wrong, and one of them would end the process.
		checked := job
		checked.Checks = "safe"
		t := s.try(ctx, &checked, v)
		if t == nil {
			return nil, ctx.Err()
		}
		t.close()
	}
	if t := s.try(ctx, &job, v); t != nil {
		return t, nil
	}
	return nil, ctx.Err()
}

// try returns nil, and gives the variant the reason, unless the job runs cleanly and agrees with the reference.
func (s *search) try(ctx context.Context, job *workbench.Job, v *Variant) *trial {
	session, err := job.Open()
	if err != nil {
		v.Refusal = firstCause(err)
		return nil
	}
	before, findings, err := session.RunThrough(ctx)
	t := &trial{session, before}
	switch {
	case err != nil:
		v.Refusal = firstCause(err)
	case findings != nil:
		v.Refusal = fmt.Sprintf("%s: %s: %s", findings[0].Pos, findings[0].Kind, findings[0].Message)
	default:
		if v.Refusal = s.difference(t); v.Refusal == "" {
			return t
		}
	}
	t.close()
	return nil
}

// firstCause gives an error in one line.
func firstCause(err error) string {
	text := err.Error()
	if usage, ok := errors.AsType[*workbench.UsageError](err); ok {
		text = usage.Mistakes[0]
	} else if compile, ok := errors.AsType[*workbench.CompileError](err); ok {
		text = compile.Diagnostics.Errors().String()
	}
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// difference compares exactly each buffer for which the job has no expectation, with its tolerance, of its own.
func (s *search) difference(t *trial) string {
	originals, buffers := s.reference.Buffers(), t.Buffers()
	if len(buffers) != len(originals) {
		return "it has other parameters"
	}
	for i, b := range buffers {
		if expected, _ := t.Expected(b); expected != nil || b.IsInput {
			continue
		}
		want := s.outputs.Contents(originals[i])
		if len(want) != len(b.Bytes) {
			return fmt.Sprintf("%q has another size", b.Name)
		}
		if d := b.Compare(want, args.Tolerance{}); d.Count > 0 {
			return outputDiffers + d.Examples[0]
		}
	}
	return ""
}

func (s *search) final(ctx context.Context) error {
	variants, trials := []*Variant{s.Reference}, []*trial{s.reference}
	for len(variants) <= min(finalists, len(s.Timed)) {
		v := s.Timed[len(variants)-1]
		t, err := s.prepare(ctx, v)
		if err != nil {
			return err
		} else if t == nil { // Its output is not the same each time.
			s.Timed, s.Refused = slices.Delete(s.Timed, len(variants)-1, len(variants)), append(s.Refused, v)
			continue
		}
		defer t.close()
		variants, trials = append(variants, v), append(trials, t)
	}
	times := make([][]time.Duration, len(trials))
	span := min(s.Budget/5/time.Duration(finalRuns*len(trials)), 20*time.Millisecond)
	for range finalRuns {
		for i, t := range trials {
			timing, err := t.Measure(ctx, t.before, 1, span)
			if err != nil {
				return err
			}
			times[i] = append(times[i], timing.Median)
		}
	}
	for i, v := range variants {
		v.Timing = workbench.TimingOf(times[i])
	}
	slices.SortStableFunc(s.Timed[:len(variants)-1], byTime)
	return nil
}
