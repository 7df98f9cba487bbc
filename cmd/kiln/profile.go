package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/profile"
)

func newProfileCommand() *cobra.Command {
	var job workbench.Job
	command := &cobra.Command{
		Use:   "profile FILE [flags] [NAME=VALUE ...]",
		Short: "Show a launch's speed against the device's limits, and the cost of each line",
		Long: "Show a launch's speed against the device's limits, the cost of each line, and why a line is slow.\n" +
			"It takes the file, flags and arguments of \"kiln run\".",
		Example: "  kiln profile blur.toml\n  kiln profile blur.toml --pprof blur.pprof",
		RunE:    interruptible(func(ctx context.Context) error { return takeProfile(ctx, &job) }),
	}
	describeTool(command, &job)
	command.Flags().StringVar(&job.Result, "pprof", "", "also write the counts to `FILE`, for \"go tool pprof\"")
	return command
}

func takeProfile(ctx context.Context, job *workbench.Job) (err error) {
	write := workbench.Writer(func(func(io.Writer) error) error { return nil })
	if job.Result != "" {
		if write, err = job.ResultWriter(); err != nil {
			return err
		}
	}
	out := job.Printed
	job.Printed = io.Discard
	s, err := job.Open()
	if err != nil {
		return err
	}
	defer s.Close()
	from, findings, err := s.RunThrough(ctx)
	defer from.Free()
	if err != nil {
		return err
	} else if findings != nil {
		return printFindings(job.Messages, findings)
	}
	p, err := profile.Take(ctx, s, from)
	if err != nil {
		return err
	}
	fmt.Fprint(out, p)
	return write(p.WritePprof)
}
