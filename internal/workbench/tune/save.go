package tune

import (
	"context"
	"io"
	"strings"

	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/jobfile"
)

// Save puts a variant into the job's file, and leaves the rest of it as it was.
func (r *Result) Save(ctx context.Context, v *Variant, file *jobfile.File, write workbench.Writer) error {
	var defines []jobfile.Setting
	for _, define := range v.Defines {
		name, value, _ := strings.Cut(define, "=")
		defines = append(defines, jobfile.Setting{Name: name, Value: value})
	}
	text, err := file.Retuned(r.job.Launch-1, v.local(","), defines)
	if err != nil {
		return workbench.Usagef("%v", err)
	}
	if err := r.tryWithoutFlags(ctx, *v, file.Text.Name); err != nil {
		return err
	}
	now, err := (&workbench.Job{File: file.Text.Name}).Saved()
	if err != nil || now.Text.Text != file.Text.Text {
		return workbench.Usagef("%s was changed during the search, so nothing was saved", file.Text.Name)
	}
	return write.Bytes(text)
}

// tryWithoutFlags keeps a variant that suits only another range, other macros or other arguments from breaking a
// job that works by itself.
func (r *Result) tryWithoutFlags(ctx context.Context, v Variant, path string) error {
	s, err := newSearch(workbench.Job{File: path, Launch: r.job.Launch, Device: r.job.Device, Checks: "safe",
		Timeout: r.job.Timeout, Messages: io.Discard})
	if err != nil {
		return ctx.Err()
	}
	defer s.close()
	if s.runReference(ctx) != nil || s.Findings != nil {
		return ctx.Err()
	}
	t, err := s.prepare(ctx, &v)
	if t != nil {
		t.close()
	} else if err == nil {
		err = workbench.Usagef("nothing was saved, since the job without this command's flags and arguments "+
			"cannot take the variant: %s", v.Refusal)
	}
	return err
}
