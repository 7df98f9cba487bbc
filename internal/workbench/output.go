package workbench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/workbench/array"
)

// output is a file to write after the launch.
type output struct {
	path  string // as the user gave it
	to    destination
	write func(io.Writer) error
}

// planOutputs reads NAME=FILE pairs. It finds out now what could not be written, so that no launch is wasted.
func (b *binding) planOutputs() []output {
	var outputs []output
	plan := func(origin, text string) {
		o, err := b.planOutput(text)
		if err == nil && o.to.isFile && slices.ContainsFunc(outputs, func(other output) bool { return other.to.path == o.to.path }) {
			err = errors.New("another --out writes the same file")
		}
		if err == nil {
			outputs = append(outputs, o)
		} else if !errors.Is(err, errReported) {
			b.mistakes.addf("%s %s: %v", origin, text, err)
		}
	}
	if saved := b.job.saved; saved != nil {
		for _, s := range saved.Outputs {
			if !hasName(b.job.Outputs, s.Name) {
				plan(b.job.at(s.Line)+"output", s.Name+"="+b.job.beside(strings.TrimPrefix(s.Value, "@")))
			}
		}
	}
	for _, text := range b.job.Outputs {
		plan("--out", text)
	}
	return outputs
}

func (b *binding) planOutput(text string) (o output, err error) {
	name, path, _ := strings.Cut(text, "=")
	if o.path = strings.TrimPrefix(path, "@"); o.path == "" {
		return o, errors.New("an output needs a file, as in dst=dst.npy")
	}
	format, err := array.FormatOf(o.path)
	if err != nil {
		return o, err
	}
	if o.to, err = findResultDestination(o.path); err != nil {
		return o, fmt.Errorf("cannot write %s: %w", o.path, array.Cause(err))
	}
	d, err := b.dataNamed(name)
	if err != nil {
		return o, err
	}
	o.write, err = d.Writer(format)
	return o, err
}

// writeOutputs replaces no file until all have been written in full. It returns the paths of those that it wrote.
func writeOutputs(ctx context.Context, outputs []output) (written []string, err error) {
	files := make([]pending, len(outputs))
	for i, o := range outputs {
		files[i], err = o.to.prepare(o.write)
		defer files[i].discard()
		if err != nil {
			return nil, fmt.Errorf("cannot write %s: %w", o.path, array.Cause(err))
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	for i, o := range outputs {
		if err := files[i].commit(); err != nil {
			return written, fmt.Errorf("cannot write %s: %w", o.path, err)
		}
		written = append(written, o.path)
	}
	return written, nil
}
