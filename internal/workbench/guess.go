package workbench

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/args"
)

// This file guesses the range and the arguments that a job leaves out.

// completed binds the job, with guesses for all that it lacks. The caller frees the binding.
func (job *Job) completed(kernel *ir.Kernel) *binding {
	own := *job
	own.Messages = io.Discard
	b := newBinding(&own, kernel)
	b.takeSimulation(job.simulation)
	known := len(b.mistakes)
	retry := func() { // makes what failed for want of a guess
		for i := range b.arguments {
			if a := &b.arguments[i]; errors.Is(a.err, errReported) && job.simulation == nil {
				a.progress = unmade
			}
		}
		b.mistakes = b.mistakes[:known]
		b.makeAll()
	}
	retry()
	// Memory comes first, since the range and the numbers that go with it are taken from its sizes.
	for _, wanted := range [...]bool{true, false} {
		for i := range b.arguments {
			if a := &b.arguments[i]; isMemory(a.param) == wanted && a.texts == nil {
				a.texts = []string{strings.Replace(b.suggestion(a.param), "random:", "zeros:", 1)} // Zeros cost nothing.
				a.progress = unmade
				retry()
			}
		}
		if own.Global == "" {
			own.Global = b.suggestedRange()
			retry()
		}
	}
	b.validate()
	return b
}

// refineGuesses changes the texts of guessed memory to suit what the kernel does with it: random contents if it is
// read, and a format that its image functions take.
func (b *binding) refineGuesses(given []string) {
	program, err := lower.Kernel(b.kernel, &b.launch, check.Safe)
	if err != nil {
		return // A run will say why.
	}
	isRead, formats := map[int]bool{}, map[int]string{}
	for v := range ir.Values(program.Func.Blocks) {
		if site, ok := v.Aux.(*ir.Site); ok && site.Kind == check.ImageType {
			_, suffix, _ := strings.Cut(site.Note, "_image")
			formats[site.Object.Param] = "rgba32" + suffix
		} else if v.Op == ir.OpLoad && v.Access().Object.IsParam {
			isRead[v.Access().Object.Param] = true
		}
	}
	for i, a := range b.arguments {
		if a.data == nil || a.param.Variable != nil || hasName(given, a.param.Name) {
			continue
		}
		if isRead[i] || args.IsInput(a.param) {
			a.texts[0] = "random:" + words.Join(a.data.Extent, "x")
		}
		if a.param.Kind == ir.ParamImage {
			a.texts[0] = strings.TrimSuffix(a.texts[0], ":rgba8") + ":" + cmp.Or(formats[i], "rgba8")
		}
	}
}

func (b *binding) declaresLocalMemory() bool {
	program, err := lower.Kernel(b.kernel, &b.launch, check.Off)
	return err == nil && slices.ContainsFunc(program.Objects,
		func(o *ir.Object) bool { return o.Space == ir.Local && !o.IsParam })
}

// suggestion gives the likeliest value for a parameter.
func (b *binding) suggestion(param *ir.Param) string {
	sizes, all := b.suggestedExtent(), b.models()
	switch axis := slices.Index([]string{"width", "height", "depth"}, sizeNamed(param)); {
	case param.Variable != nil:
		return initial
	case param.Kind == ir.ParamBuffer && !args.IsInput(param) && len(all) > 0:
		return "like:" + all[0].Name
	case param.Kind == ir.ParamBuffer && args.IsInput(param):
		return "random:" + words.Join(sizes, "x")
	case param.Kind == ir.ParamImage && len(all) > 0 && len(all[0].Extent) == param.Image.Coordinates():
		return "zeros:" + words.Join(all[0].Extent, "x") + ":rgba8"
	case param.Kind == ir.ParamBuffer:
		return "zeros:" + words.Join(sizes, "x")
	case axis >= 0 && axis < len(sizes) && (len(all) == 0 || len(all[0].Extent) != len(sizes)):
		return fmt.Sprint(sizes[axis])
	}
	return b.validValue(param)
}

func (b *binding) suggestedRange() string {
	sizes := b.suggestedExtent()
	if all := b.models(); len(all) > 0 && slices.Equal(all[0].Extent, sizes) {
		return "like:" + all[0].Name
	}
	return words.Join(sizes, ",")
}

// suggestedExtent is the range if that is known. Otherwise it has as many dimensions as the kernel uses, and covers
// the first buffer, as a square or cube if need be.
func (b *binding) suggestedExtent() []int64 {
	if b.launch.Dims > 0 {
		return b.exampleExtent(b.launch.Dims)
	}
	dims, all := dimensionsUsed(b.kernel.Entry, map[*ir.Func]bool{}), b.models()
	for d, size := range b.kernel.GroupSize {
		if size > 1 {
			dims = max(dims, d+1)
		}
	}
	for _, text := range [...]string{b.job.Local, b.job.Offset} {
		if text != "" {
			dims = min(len(args.SplitSizes(text)), 3)
		}
	}
	if len(all) == 0 {
		return b.exampleExtent(dims)
	} else if len(all[0].Extent) == dims {
		return b.inWholeGroups(all[0].Extent)
	}
	side := max(1, int64(math.Pow(float64(all[0].Len()), 1/float64(dims))+1e-6))
	return b.inWholeGroups(slices.Repeat([]int64{side}, dims))
}

func dimensionsUsed(f *ir.Func, seen map[*ir.Func]bool) int {
	dims := 1
	for v := range ir.Values(f.Blocks) {
		if v.Op == ir.OpGlobalID || v.Op == ir.OpLocalID || v.Op == ir.OpGroupID {
			dims = max(dims, int(v.Imm)+1)
		} else if callee, ok := v.Aux.(*ir.Func); ok && !callee.Library && !seen[callee] {
			seen[callee] = true
			dims = max(dims, dimensionsUsed(callee, seen))
		}
	}
	return dims
}
