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
	"github.com/kiln/kiln/internal/workbench/array"
	"github.com/kiln/kiln/internal/workbench/jobfile"
)

// expectation is what a saved job says that a buffer must hold at the end.
type expectation struct {
	Buffer
	want      *data
	isShared  bool // want is another variable
	tolerance Tolerance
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
			b.mistakes.addf("%sexpected %s: %v", b.job.at(given.Line), given.Name, err)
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
		Buffer: Buffer{Name: given.Name, data: got}, isShared: isName(given.Value), tolerance: Tolerance{given.Absolute, given.Relative},
		pos: source.Pos{File: b.job.saved.Text, Line: int32(given.Line), Column: 1},
	}
	switch e.want, err = b.expectedData(got, b.job.resolved(given.Setting).Value); {
	case err != nil:
		return nil, err
	case e.want == nil:
		return nil, errors.New("null has no contents")
	case e.want == got:
		return nil, errors.New("it would be compared with itself")
	case len(e.want.Bytes) != len(got.Bytes) || e.want.layout != got.layout:
		defer e.free()
		return nil, fmt.Errorf("it is %s, but %s is %s", Buffer{data: e.want}.Describe(), given.Name, e.Describe())
	}
	return e, nil
}

func (b *binding) expectedData(got *data, text string) (*data, error) {
	_, notNumber := strconv.ParseFloat(text, 64)
	switch name, isLike := strings.CutPrefix(text, "like:"); {
	case isName(text):
		return b.dataNamed(text)
	case isLike:
		return nil, fmt.Errorf("%s means zeros: write 0 for those, or %q for its contents", text, name)
	case notNumber == nil:
		return b.filledLike(got, text)
	case got.param.Kind == ir.ParamImage && strings.HasPrefix(text, "@"):
		return b.loadData(got.param, text[1:], got)
	}
	return b.parseData(got.param, got.name, text)
}

func (e *expectation) free() {
	if !e.isShared {
		e.want.free()
	}
}

// filledLike makes data like the model, in which every number is the same.
func (b *binding) filledLike(model *data, number string) (*data, error) {
	bits := map[array.Type]uint64{}
	for _, s := range model.slots() {
		var err error
		if bits[s.Type], err = b.parseScalar(s.Type, s.String(), number); err != nil {
			return nil, err
		}
	}
	d := &data{param: model.param, layout: model.layout, extent: model.extent}
	if err := d.allocate(); err != nil {
		return nil, err
	}
	d.fill(func(t array.Type) uint64 { return bits[t] })
	return d, nil
}

// Expected returns what the job says that a buffer must hold at the end. It is nil if the job does not say.
func (s *Session) Expected(b Buffer) ([]byte, Tolerance) {
	for _, e := range s.expectations {
		if e.data.Array == b.data.Array {
			return e.want.Bytes, e.tolerance
		}
	}
	return nil, Tolerance{}
}

// Verify gives a finding for each buffer that does not hold what the job expects.
func (s *Session) Verify() []check.Finding {
	var findings []check.Finding
	for _, e := range s.expectations {
		if d := e.Compare(e.want.Bytes, e.tolerance); d.Count > 0 {
			findings = append(findings, check.Finding{
				Kind: check.WrongOutput, Pos: e.pos, Count: uint64(d.Count), Notes: d.Examples,
				Message: fmt.Sprintf("%q differs in %s of %s, %s", e.Name, words.Grouped(d.Count), words.Counted(d.Total, "element"), d.Span),
			})
		}
	}
	return findings
}
