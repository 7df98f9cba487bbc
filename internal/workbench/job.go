// Package workbench does what the kiln command is asked: it compiles a file, makes a kernel's arguments from text
// and files, launches it, and saves and reports the results.
package workbench

import (
	"context"
	"io"
	"time"
)

// Job is a kernel and its launch, as a user spells them. docs/command.md gives the forms.
type Job struct {
	File        string
	Defines     []string // NAME or NAME=VALUE
	IncludeDirs []string
	Options     string // OpenCL build options
	Kernel      string // may be empty if the file has only one

	Device, Checks string // empty for the environment's or the default
	Strict         bool   // also report the races that are usually harmless

	Global, Local, Offset string
	Arguments             []string // NAME=VALUE
	Outputs               []string // NAME=FILE
	SARIF                 string   // the file to write the findings to, if any

	Repeat    int           // at least 1
	Timeout   time.Duration // of each launch; 0 for none
	KeepGoing bool          // repeat and write outputs even after a finding

	Printed  io.Writer // takes what the kernel prints
	Messages io.Writer // takes warnings

	simulation *simulation // if File was an Oclgrind launch file
}

// Run compiles and launches the job, and writes its outputs. The report holds all that happened before any error.
func (job *Job) Run(ctx context.Context) (*Report, error) {
	report := &Report{}
	err := job.withSARIF(report, func() error { return job.run(ctx, report) })
	if err == nil {
		err = ctx.Err()
	}
	return report, err
}

func (job *Job) run(ctx context.Context, report *Report) error {
	if job.Repeat < 1 {
		return Usagef("--repeat %d: launch at least once", job.Repeat)
	}
	if job.Timeout < 0 {
		return Usagef("--timeout %v: a time limit cannot be negative", job.Timeout)
	}
	program, err := job.compile()
	if err != nil {
		return err
	}
	report.Device, report.Build = program.device.Info().Description, program.elapsed
	kernel, err := program.kernel(job.Kernel)
	if err != nil {
		return err
	}
	start := time.Now()
	executable, err := program.load(kernel)
	if err != nil {
		return err
	}
	defer executable.Release()
	report.Build += time.Since(start)

	binding := bind(job, kernel)
	defer binding.free()
	outputs := binding.planOutputs(job.Outputs)
	if err := binding.mistakes.err(); err != nil {
		return err
	}
	if err := job.launchAll(ctx, executable, binding, report); err != nil {
		return program.blame(binding, err)
	}
	if err := binding.printDumps(job.Printed); err != nil {
		return err
	}
	if len(report.Findings) > 0 && !job.KeepGoing {
		return nil
	}
	report.Written, err = writeOutputs(ctx, outputs)
	return err
}
