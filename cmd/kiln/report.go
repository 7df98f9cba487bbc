package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/report"
	"github.com/kiln/kiln/internal/workbench/tune"
)

func newReportCommand() *cobra.Command {
	var job workbench.Job
	var options tune.Options
	command := &cobra.Command{
		Use:   "report FILE [flags] [NAME=VALUE ...]",
		Short: "Write one HTML page with a launch's findings, profile, tuning, pictures and code",
		Long: "Write one HTML page, which works offline, with a launch's findings, profile, tuning, pictures and code.\n" +
			"It takes the file, flags and arguments of \"kiln tune\". With --budget 0 it does not tune.",
		Example: "  kiln report blur.toml -o blur.html",
		RunE: interruptible(func(ctx context.Context) error {
			job.Printed = io.Discard
			write, err := job.ResultWriter()
			if err != nil {
				return err
			}
			r, err := report.Gather(ctx, &job)
			if err == nil && r.Findings == nil && options.Budget != 0 {
				r.Tuning, err = search(ctx, &job, options)
			}
			if err == nil {
				err = write(r.Write)
			}
			if err != nil {
				return err
			}
			defer fmt.Fprintln(job.Messages, "wrote", job.Result)
			return printFindings(job.Messages, r.Findings)
		}),
	}
	describeTool(command, &job)
	runPlainly := command.PreRunE
	command.PreRunE = func(command *cobra.Command, args []string) error {
		job.Result = cmp.Or(job.Result, withExtension(job.File, ".html"))
		return runPlainly(command, args)
	}
	describeSearch(command, &options, 5*time.Second)
	command.Flags().StringVarP(&job.Result, "output", "o", "", "the page's `FILE`; by default the job's name with .html")
	return command
}
