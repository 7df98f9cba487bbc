package workbench

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/args"
	"github.com/kiln/kiln/internal/workbench/jobfile"
)

// expectation is what a saved job says that a buffer must hold at the end.
type expectation struct {
	*args.Data
	want      *args.Data
	isShared  bool // want is another variable
	tolerance args.Tolerance
	pos       source.Pos
}

func (b *binding) planExpectations() []*expectation {
	if b.job.saved == nil {
		return nil
	}
	var all []*expectation
	for _, given := range b.job.saved.Expect {
		if e, err := b.planExpectation(given); err == nil {
			all = append(all, e)
		} else if !errors.Is(err, errReported) {
			b.mistakes.addf("%sexpected %s: %v", b.job.saved.At(given.Line), given.Name, err)
		}
	}
	return all
}

func (b *binding) planExpectation(given jobfile.Expectation) (*expectation, error) {
	got, err := b.dataNamed(given.Name)
	if err != nil {
		return nil, err
	}
	e := &expectation{
		Data: got, isShared: isName(given.Value),
		tolerance: args.Tolerance{Absolute: given.Absolute, Relative: given.Relative},
		pos:       source.Pos{File: b.job.saved.Text, Line: int32(given.Line), Column: 1},
	}
	switch e.want, err = b.expectedData(got, b.job.resolved(given.Setting).Value); {
	case err != nil:
		return nil, err
	case e.want == nil:
		return nil, errors.New("null has no contents")
	case e.want == got:
		return nil, errors.New("it would be compared with itself")
	case !e.want.IsLike(got):
		defer e.free()
		return nil, fmt.Errorf("it is %s, but %s is %s", e.want.Describe(), given.Name, e.Describe())
	}
	return e, nil
}

func (b *binding) expectedData(got *args.Data, text string) (*args.Data, error) {
	_, notNumber := strconv.ParseFloat(text, 64)
	switch name, isLike := strings.CutPrefix(text, "like:"); {
	case isName(text):
		return b.dataNamed(text)
	case isLike:
		return nil, fmt.Errorf("%s means zeros: write 0 for those, or %q for its contents", text, name)
	case notNumber == nil:
		return b.scope().FilledLike(got, text)
	case got.Param.Kind == ir.ParamImage && strings.HasPrefix(text, "@"):
		return b.scope().Load(got.Param, text[1:], got)
	}
	return b.parseData(got.Param, got.Name, text)
}

func (e *expectation) free() {
	if !e.isShared {
		e.want.Free()
	}
}

// Expected returns what the job says that a buffer must hold at the end. It is nil if the job does not say.
func (s *Session) Expected(b Buffer) ([]byte, args.Tolerance) {
	for _, e := range s.expectations {
		if e.Array == b.Array {
			return e.want.Bytes, e.tolerance
		}
	}
	return nil, args.Tolerance{}
}

// Verify gives a finding for each buffer that does not hold what the job expects.
func (s *Session) Verify() []check.Finding {
	var findings []check.Finding
	for _, e := range s.expectations {
		if d := e.Compare(e.want.Bytes, e.tolerance); d.Count > 0 {
			findings = append(findings, check.Finding{
				Kind: check.WrongOutput, Pos: e.pos, Count: uint64(d.Count), Notes: d.Examples,
				Message: fmt.Sprintf("%q differs in %s of %s, %s", e.Name, words.Grouped(d.Count),
					words.Counted(d.Total, "element"), d.Span),
			})
		}
	}
	return findings
}
