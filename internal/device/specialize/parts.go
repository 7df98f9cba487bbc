package specialize

import (
	"context"
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/launch"
)

// RunParts runs a prepared launch with a non-uniform range, one uniform part after another, until one is stopped.
func RunParts(ctx context.Context, e device.Executable, l *launch.Launch) (findings []check.Finding, err error) {
	isTimeout := func(f check.Finding) bool { return f.Kind == check.Timeout }
	for part := range l.Parts() {
		var more []check.Finding
		more, err = e.Run(ctx, part)
		if findings = check.MergePart(l.Range, findings, more); err != nil || slices.ContainsFunc(more, isTimeout) {
			break
		}
	}
	return findings, err
}
