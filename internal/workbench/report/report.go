// Package report writes one HTML file, which needs nothing else, about a launch: its findings, profile, tuning,
// pictures and code. All text goes through html/template, so names and source stay text.
package report

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/profile"
	"github.com/kiln/kiln/internal/workbench/tune"
)

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	styleText string
	//go:embed page.js
	scriptText string
)

// Report is what a page shows.
type Report struct {
	Kernel, Heading string
	Checks          check.Level
	Findings        []check.Finding
	Profile         *profile.Profile // nil after a fault, since a wrong kernel's speed means little
	Tuning          *tune.Result     // the caller's to fill in
	Figures         []figure
	Sources         []*sourceFile
	Listings        []listing

	lines map[linePlace]*sourceLine // those that code or findings refer to
}

// Gather runs a job and profiles its chosen launch.
func Gather(ctx context.Context, job *workbench.Job) (*Report, error) {
	s, err := job.Open()
	if err != nil {
		return nil, err
	}
	defer s.Close()
	step := s.Step()
	r := &Report{Kernel: step.Kernel.Label(), Checks: s.Checks, lines: map[linePlace]*sourceLine{}}
	r.Heading = fmt.Sprintf("%s over %s, on %s",
		step.Kernel.Pos.File.Name, step.Launch.Spell(step.Launch.Global), s.Device.Info().Description)
	from, findings, err := s.RunThrough(ctx)
	defer from.Free()
	r.Findings = findings
	if err != nil {
		return nil, err
	}
	r.Figures = drawAll(s, from)
	if findings == nil || findings[0].Kind == check.WrongOutput {
		if r.Profile, err = profile.Take(ctx, s, from); err != nil {
			return nil, err
		}
	}
	core, err := s.Lowered()
	if err != nil {
		return nil, err
	}
	r.annotate(step.Kernel, core)
	r.Listings = []listing{r.listIR(core.String())}
	if lister, ok := step.Executable.(device.Lister); ok && s.Device.Info().Lanes > 1 {
		assembly, err := lister.Assembly(step.Launch)
		if err != nil {
			return nil, err
		}
		r.Listings = append([]listing{r.listAssembly(assembly)}, r.Listings...)
	}
	return r, nil
}

// Write writes the page. Its policy lets it load nothing, and run only its own script.
func (r *Report) Write(w io.Writer) error {
	page, err := template.New("").Funcs(template.FuncMap{
		"percent":    func(share float64) float64 { return 100 * share },
		"time":       workbench.SpellTime,
		"paragraphs": paragraphs,
	}).Parse(pageText)
	if err != nil {
		return err
	}
	digest := sha256.Sum256([]byte(scriptText))
	return page.Execute(w, map[string]any{
		"Report": r, "Roofline": newRoofline(r.Profile), "HeatMap": newHeatMap(r.Tuning),
		"Style": template.CSS(styleText), "Script": template.JS(scriptText),
		"Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-" +
			base64.StdEncoding.EncodeToString(digest[:]) + "'",
	})
}
