// Package workbench does what the kiln command is asked: it compiles a file, makes a kernel's arguments from text
// and files, launches it, and saves and reports the results.
package workbench

import (
	"context"
	"io"
	"time"

	"github.com/kiln/kiln/internal/workbench/jobfile"
)

// Job is a kernel and its launch, as a user spells them. docs/reference/command.md gives the forms.
type Job struct {
	File         string
	Defines      []string // NAME or NAME=VALUE
	IncludeDirs  []string
	Options      string // OpenCL build options
	SubGroupSize string // of the kernels that require none; empty for the default
	Marks        bool   // compile for the debugger
	Kernel       string // may be empty if the file has only one
	Launch       int    // which of a saved job's launches the range is for, from 1; 0 to go by Kernel

	Device, Checks string // empty for the environment's or the default
	Strict         bool   // also report what is suspect but often harmless

	Global, Local, Offset string
	ChoosesLocal          bool     // an empty Local overrides a saved job's too
	Arguments             []string // NAME=VALUE
	Outputs               []string // NAME=FILE
	SARIF                 string   // the file to write the findings to, if any
	Result                string   // the file that a tool writes, if any: a page, a profile or a job
	Sources               []string // further files that the job is made from; compiling adds its headers

	Repeat    int           // at least 1
	Timeout   time.Duration // of each launch; 0 for none
	KeepGoing bool          // repeat and write outputs even after a finding

	Printed  io.Writer // takes what the kernel prints
	Messages io.Writer // takes warnings

	saved      *jobfile.File // if File was a saved job
	simulation *simulation   // if File was an Oclgrind launch file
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
	s := &Session{Job: job, isWriting: true}
	defer s.Close()
	err := s.open()
	if s.Device != nil {
		report.Device, report.Build = s.Device.Info().Description, s.Build
	}
	if err == nil {
		err = s.launchAll(ctx, report)
	}
	if err == nil {
		err = s.Step().binding.printDumps(job.Printed)
	}
	if err != nil {
		return err
	}
	if len(report.Findings) == 0 || job.KeepGoing {
		report.Findings, report.Verified = append(report.Findings, s.Verify()...), len(s.expectations)
	}
	if len(report.Findings) > 0 && !job.KeepGoing {
		report.Withheld = len(s.outputs) > 0
		return nil
	}
	report.Written, err = writeOutputs(ctx, s.outputs...)
	return err
}
