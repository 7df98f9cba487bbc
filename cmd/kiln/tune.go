package main

import (
	"context"
	"fmt"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/tune"
)

func describeSearch(command *cobra.Command, options *tune.Options, budget time.Duration) {
	flags := command.Flags()
	flags.StringArrayVar(&options.Try, "try", nil,
		"the values of a macro or of local, as `NAME=A,B,...` (TILE=8,16 or local=8x8,32x1)")
	flags.StringArrayVar(&options.Constraints, "where", nil,
		"try only the variants that meet a `condition` on the macros, local_x, global_x, ...")
	flags.DurationVar(&options.Budget, "budget", budget, "about how long to search")
}

// search tunes with a progress bar, if a person is watching.
func search(ctx context.Context, job *workbench.Job, options tune.Options) (*tune.Result, error) {
	if isTerminal(job.Messages) {
		bar := progressbar.NewOptions(1, progressbar.OptionSetWriter(job.Messages),
			progressbar.OptionSetDescription("tuning"), progressbar.OptionShowCount(),
			progressbar.OptionClearOnFinish(), progressbar.OptionSetPredictTime(false))
		defer func() { _ = bar.Clear() }()
		options.Progress = func(done, total int) {
			bar.ChangeMax(total)
			_ = bar.Set(done)
		}
	}
	return tune.Search(ctx, job, options)
}

func newTuneCommand() *cobra.Command {
	var job workbench.Job
	var options tune.Options
	var save bool
	var top uint16
	command := &cobra.Command{
		Use:   "tune FILE [flags] [NAME=VALUE ...]",
		Short: "Search for the fastest local size and macros",
		Long: "Search for the fastest local size and macros. It takes the file, flags and arguments of \"kiln run\".\n" +
			"A variant is thrown out if it has a finding, or if its output differs from that of the job as it is.",
		Example: "  kiln tune blur.toml --save\n" +
			"  kiln tune sgemm.toml --try TILE=8,16,32 --where 'local_x == TILE && local_y == TILE'",
		RunE: interruptible(func(ctx context.Context) error { return tuneJob(ctx, &job, options, save, int(top)) }),
	}
	describeTool(command, &job)
	describeSearch(command, &options, 20*time.Second)
	command.Flags().BoolVar(&save, "save", false,
		"put the best variant into the job, if it beats the job by more than the noise")
	command.Flags().Uint16Var(&top, "top", 8, "list `N` variants")
	return command
}

func tuneJob(ctx context.Context, job *workbench.Job, options tune.Options, save bool, top int) error {
	saved, err := job.Saved()
	var write workbench.Writer
	if err == nil && save && saved == nil {
		err = workbench.Usagef("--save needs a job to save into: make one with \"kiln new %s\"", words.ShellWord(job.File))
	} else if err == nil && save {
		write, err = job.SavedWriter()
	}
	if err != nil {
		return err
	}
	result, err := search(ctx, job, options)
	if err != nil {
		return err
	} else if result.Findings != nil {
		fmt.Fprintln(job.Messages, "kiln: the job must run cleanly as it is, since variants are compared with it:")
		return printFindings(job.Messages, result.Findings)
	}
	fmt.Fprint(job.Printed, result.Table(top))
	for _, warning := range result.Warnings {
		fmt.Fprintln(job.Messages, "kiln: warning:", warning)
	}
	if best := result.Winner(); save && best == nil {
		fmt.Fprintln(job.Messages, saved.Text.Name, "is left as it was")
	} else if save {
		if err = result.Save(ctx, best, saved, write); err == nil {
			fmt.Fprintln(job.Messages, "saved it in", saved.Text.Name)
		}
	}
	return err
}
