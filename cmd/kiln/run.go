package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/workbench"
)

const runHelp = `Compile a kernel and launch it. FILE is OpenCL C, SPIR-V, PTX, Go, a job (.toml) or Oclgrind's .sim.
Arguments are bound by the kernel's parameter names:

  n=42  scale=0.5  tint=1,0,0,1          a scalar or vector
  w=src.width                            another argument's width, height, depth or count
  src=@in.npy  src=@photo.png            a buffer or image from a .npy, PNG, JPEG, CSV, JSON, text or raw file
  dst=zeros:N  random:N  iota:N          N elements; WxH for a picture; WxH:FORMAT (rgba8, r32f, ...) for an image
  dst=like:src  extra=null               zeros in another's shape; a null pointer
  dst=unset:N                            never written, so that --checks all reports its use
  part=local:BYTES                       local memory
  s=sampler:nearest,clamp                a sampler
  opts={gain=2,taps=5}                   a struct

Exit status: 0 when clean, 1 with findings or a wrong output, 2 for a usage or compile error,
3 for any other error, 130 after Ctrl-C.`

func newRunCommand() *cobra.Command {
	var job workbench.Job
	var wantsJSON bool
	command := &cobra.Command{
		Use:     "run FILE [flags] [NAME=VALUE ...]",
		Short:   "Compile a kernel and launch it",
		Long:    runHelp,
		Example: "  kiln run blur.cl --global like:src src=@photo.png dst=like:src width=src.width --out dst=blurred.png",
		RunE:    interruptible(func(ctx context.Context) error { return run(ctx, &job, wantsJSON) }),
	}
	describeRun(command, &job, &wantsJSON)
	return command
}

func describeRun(command *cobra.Command, job *workbench.Job, wantsJSON *bool) {
	describeJob(command, job)
	flags := command.Flags()
	flags.StringArrayVar(&job.Outputs, "out", nil,
		"write an argument after the launch, as `NAME=FILE` (.npy, .png, .csv, .txt, .json or raw)")
	flags.IntVar(&job.Repeat, "repeat", 1, "launch `N` times, each from the initial contents")
	flags.DurationVar(&job.Timeout, "timeout", 0, "end a launch that takes longer, such as 5s")
	flags.BoolVar(&job.KeepGoing, "keep-going", false, "go on, and write outputs, after a finding")
	flags.StringVar(&job.SARIF, "sarif", "", "write the findings to `FILE`, for code-scanning services")
	flags.BoolVar(wantsJSON, "json", false, "print one JSON object; the kernel's printf goes to standard error")
}

// describeTool gives a tool all the flags of "kiln run". Those that ask for a run's results get them from a run of
// their own, before the tool starts.
func describeTool(command *cobra.Command, job *workbench.Job) {
	var wantsJSON bool
	describeRun(command, job, &wantsJSON)
	command.Flags().Lookup("json").Usage = "print the JSON object of a plain run; all else goes to standard error"
	command.Flags().Lookup("repeat").Usage = "time each launch at least `N` times"
	command.PreRunE = interruptible(func(ctx context.Context) error {
		if !wantsJSON && job.SARIF == "" && job.Outputs == nil {
			return nil
		}
		plain := *job
		plain.Printed, plain.Messages = io.Discard, io.Discard
		report, err := plain.Run(ctx)
		if wantsJSON {
			err, job.Printed = cmp.Or(report.WriteJSON(job.Printed, err), err), job.Messages
		}
		if report.Withheld {
			fmt.Fprintln(job.Messages, withheld)
		} else if report.Written != nil {
			fmt.Fprintln(job.Messages, "wrote", strings.Join(report.Written, ", "))
		}
		if errors.Is(err, check.ErrTooManyFaults) {
			return nil // The tool shows the findings.
		}
		return err
	})
}

const withheld = "kiln: nothing was written; add --keep-going to write the outputs all the same"

func run(ctx context.Context, job *workbench.Job, wantsJSON bool) error {
	out := job.Printed
	if wantsJSON {
		job.Printed = job.Messages
	}
	report, err := job.Run(ctx)
	status := printFindings(job.Messages, report.Findings)
	if wantsJSON {
		err = cmp.Or(report.WriteJSON(out, err), err)
	}
	switch {
	case err != nil:
		return err
	case report.Withheld:
		fmt.Fprintln(job.Messages, withheld)
	case status == nil && !wantsJSON:
		fmt.Fprintln(job.Messages, report.Summary())
	}
	return status
}
