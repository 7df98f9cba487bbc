package workbench

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/discrete"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/args"
)

// Build compiles the job without running it. It returns the kernels' declarations if emit is empty, and otherwise
// their "ir" from the front end, their "core" IR with its checks, their "asm", or a GPU's "ptx" or "opencl".
func (job *Job) Build(emit string) (string, error) {
	if !slices.Contains([]string{"", "ir", "core", "asm", "ptx", "opencl"}, emit) {
		return "", Usagef("--emit %s: choose ir, core, asm, ptx or opencl", emit)
	}
	if saved, err := job.Saved(); err != nil {
		return "", err
	} else if saved != nil {
		return job.buildSaved(emit)
	}
	program, err := job.compile()
	if err != nil {
		return "", err
	}
	kernels := program.module.Kernels
	if job.Kernel != "" || len(job.Arguments) > 0 {
		kernel, err := program.kernel(job.Kernel)
		if err != nil {
			return "", err
		}
		kernels = []*ir.Kernel{kernel}
	}
	if len(kernels) == 0 {
		fmt.Fprintf(job.Messages, "kiln: warning: %s has no kernel\n", job.File)
	}
	var parts []string
	for _, kernel := range kernels {
		part, err := job.buildKernel(program, kernel, emit)
		if err != nil {
			return "", err
		}
		parts = append(parts, part)
	}
	if emit == "ir" {
		for _, f := range program.module.Funcs {
			if !slices.ContainsFunc(program.module.Kernels, func(k *ir.Kernel) bool { return k.Entry == f }) {
				parts = append(parts, f.String())
			}
		}
	}
	return strings.Join(parts, "\n"), nil
}

func (job *Job) buildKernel(program *program, kernel *ir.Kernel, emit string) (string, error) {
	executable, err := program.load(kernel)
	if err != nil {
		return "", err
	}
	defer executable.Release()
	b := job.completed(kernel)
	defer b.free()
	var core *ir.Func
	// A kernel for which no launch can be made up can still be listed.
	if err = b.mistakes.err(); err == nil {
		core, err = program.lowered(b)
	} else if (emit == "" || emit == "ir") && len(job.Arguments) == 0 {
		err = nil
	}
	if err != nil {
		return "", err
	}
	text, err := show(program, &Step{kernel, &b.launch, executable, b}, core, emit)
	if comment := map[string]string{"asm": "#", "ptx": "//", "opencl": "//"}[emit]; comment != "" {
		launch := b.job.Global
		for _, a := range b.arguments {
			launch += " " + a.param.Name + "=" + strings.Join(a.texts, ",")
		}
		// Neither a line break nor a backslash may carry the comment on.
		launch = strings.Join(strings.Fields(strings.ReplaceAll(launch, `\`, "/")), " ")
		text = fmt.Sprintf("%s %s, for --global %s\n%s", comment, kernel.Label(), launch, text)
	}
	return text, err
}

func (job *Job) buildSaved(emit string) (string, error) {
	s, err := job.Open()
	if err != nil {
		return "", err
	}
	defer s.Close()
	core, err := s.Lowered()
	if err != nil {
		return "", err
	}
	return show(s.program, s.Step(), core, emit)
}

func show(program *program, step *Step, core *ir.Func, emit string) (string, error) {
	switch emit {
	case "":
		kernels := program.module.Kernels
		name := KernelNames(kernels)[slices.Index(kernels, step.Kernel)]
		return declaration(name, step.Kernel, step.Executable.Usage()), nil
	case "ir":
		return step.Kernel.Entry.String(), nil
	case "core":
		return core.String(), nil
	case "ptx", "opencl":
		language := map[string]discrete.Language{"ptx": discrete.PTX, "opencl": discrete.OpenCLC}[emit]
		text, err := discrete.Text(language, step.Kernel, program.checks, step.Launch)
		return text, blame(step.Kernel, err)
	}
	lister, canList := step.Executable.(device.Lister)
	if !canList {
		return "", Usagef("--emit asm: the device (%s) makes no machine code", program.device.Info().Description)
	}
	text, err := lister.Assembly(step.Launch)
	return text, blame(step.Kernel, err)
}

func declaration(name string, kernel *ir.Kernel, usage launch.Usage) string {
	var text strings.Builder
	fmt.Fprintf(&text, "kernel %s\n", name)
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, param := range kernel.Declared() {
		fmt.Fprintf(table, "  %s\t%s\n", param.Name, args.DeclaredType(&param))
	}
	_ = table.Flush() // A strings.Builder cannot fail.
	if name != kernel.Name {
		fmt.Fprintf(&text, "  is in full %s\n", kernel.Name)
	}
	if kernel.GroupSize != [3]uint64{} {
		fmt.Fprintf(&text, "  requires groups of %s\n", words.Join(kernel.GroupSize[:], " x "))
	}
	if usage.Local > 0 {
		fmt.Fprintf(&text, "  declares %d bytes of local memory\n", usage.Local)
	}
	return text.String()
}
