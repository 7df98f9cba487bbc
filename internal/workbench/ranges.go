package workbench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/args"
	"github.com/kiln/kiln/internal/workbench/jobfile"
)

// parseRange reads the job's sizes. After a mistake in them it returns the zero Range.
func (b *binding) parseRange(job *Job) launch.Range {
	global, local := cmp.Or(job.Global, b.saved.Global.Value), cmp.Or(job.Local, b.saved.Local.Value)
	isWrong := global == ""
	if all := b.models(); isWrong && job.saved != nil {
		b.mistakes.addf("%smissing range: under [[launch]], add %s", job.saved.At(max(b.saved.Line, 1)),
			jobfile.Setting{Name: "global", Value: b.suggestedRange()})
	} else if isWrong && len(all) > 0 {
		b.mistakes.addf("missing range: add --global like:%s, or its sizes as --global X[,Y[,Z]]", all[0].Name)
	} else if isWrong {
		b.mistakes.addf("missing range: add --global 1024, or other sizes as --global X[,Y[,Z]]")
	}
	globalName := "--global"
	if job.Global == "" {
		globalName = "the job's global"
	}
	r := launch.Range{Global: [3]uint64{1, 1, 1}}
	if local != "" {
		r.Local = r.Global
	}
	for _, part := range [...]struct {
		flag, text string
		saved      jobfile.Setting
		sizes      *[3]uint64
	}{
		{"--global", job.Global, b.saved.Global, &r.Global}, {"--local", job.Local, b.saved.Local, &r.Local},
		{"--offset", job.Offset, b.saved.Offset, &r.Offset},
	} {
		if part.text == "" {
			part.flag, part.text = job.saved.At(part.saved.Line)+part.saved.Name, part.saved.Value
		}
		if part.text == "" {
			continue
		}
		sizes, err := b.parseSizes(part.text)
		if err == nil && part.sizes == &r.Global {
			r.Dims = len(sizes)
		} else if err == nil && r.Dims != 0 && len(sizes) != r.Dims {
			err = fmt.Errorf("it has %s, but %s has %d: give one for each dimension", words.Counted(len(sizes), "size"),
				globalName, r.Dims)
		}
		if err == nil && part.sizes == &r.Local && slices.Contains(sizes, 0) {
			err = errors.New("a group cannot be empty: leave its size out to have kiln choose")
		}
		copy(part.sizes[:], sizes)
		isWrong = isWrong || err != nil
		if err != nil && !errors.Is(err, errReported) {
			b.mistakes.addf("%s %s: %v", part.flag, part.text, err)
		}
	}
	if isWrong {
		return launch.Range{}
	}
	withoutParams := *b.kernel // so that the range is judged even while arguments are wrong
	withoutParams.Params = nil
	if err := (&launch.Launch{Range: r}).Validate(&withoutParams); err != nil {
		line := cmp.Or(b.saved.Local.Line, b.saved.Global.Line)
		if job.Local != "" || job.Global != "" && b.saved.Local.Value == "" {
			line = 0 // The fault is in a flag.
		}
		b.mistakes.add(fmt.Errorf("%s%w", job.saved.At(line), err))
		return launch.Range{}
	}
	return r
}

func (b *binding) parseSizes(text string) ([]uint64, error) {
	var sizes []uint64
	if form, name, _ := strings.Cut(text, ":"); strings.EqualFold(form, "like") {
		d, err := b.dataNamed(name)
		if err != nil {
			return nil, err
		}
		sizes = lists.Map(d.Extent, func(length int64) uint64 { return uint64(length) })
	} else {
		for _, item := range args.SplitSizes(text) {
			size, err := b.scope().Count(item)
			if err != nil {
				return nil, fmt.Errorf("%w: write whole numbers with commas between them, as in 640,480", err)
			}
			sizes = append(sizes, size)
		}
	}
	if len(sizes) > 3 {
		return nil, fmt.Errorf("a range has 1, 2 or 3 dimensions, not %d", len(sizes))
	}
	return sizes, nil
}
