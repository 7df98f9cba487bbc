package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/tune"
)

func describeSearch(command *cobra.Command, options *tune.Options, budget time.Duration) {
	flags := command.Flags()
	flags.StringArrayVar(&options.Try, "try", nil, "the values of a macro or of local, as `NAME=A,B,...` (TILE=8,16 or local=8x8,32x1)")
	flags.StringArrayVar(&options.Constraints, "where", nil, "try only the variants that meet a `condition` on the macros, local_x, global_x, ...")
	flags.DurationVar(&options.Budget, "budget", budget, "about how long to search")
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// search tunes with a progress bar, if a person is watching.
func search(ctx context.Context, job *workbench.Job, options tune.Options) (*tune.Result, error) {
	if isTerminal(job.Messages) {
		bar := progressbar.NewOptions(1, progressbar.OptionSetWriter(job.Messages), progressbar.OptionSetDescription("tuning"),
			progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(), progressbar.OptionSetPredictTime(false))
		defer func() { _ = bar.Clear() }()
		options.Progress = func(done, total int) {
			bar.ChangeMax(total)
			_ = bar.Set(done)
		}
	}
	return tune.Search(ctx, job, options)
}

// printFindings returns the status that findings call for, or nil if there are none.
func printFindings(w io.Writer, findings []check.Finding) error {
	for _, finding := range findings {
		fmt.Fprintln(w, finding)
	}
	if len(findings) > 0 {
		return statusFindings
	}
	return nil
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
		Example: "  kiln tune blur.toml --save\n  kiln tune sgemm.toml --try TILE=8,16,32 --where 'local_x == TILE && local_y == TILE'",
		RunE: func(command *cobra.Command, _ []string) error {
			ctx, stop := interruptible(command)
			defer stop()
			saved, err := job.Saved()
			if err != nil {
				return err
			} else if save && saved == nil {
				return workbench.Usagef("--save needs a job to save into: make one with \"kiln new %s\"", job.File)
			}
			result, err := search(ctx, &job, options)
			if err != nil {
				return err
			} else if result.Findings != nil {
				fmt.Fprintln(job.Messages, "kiln: the job must run cleanly as it is, since variants are compared with it:")
				return printFindings(job.Messages, result.Findings)
			}
			fmt.Fprint(command.OutOrStdout(), result.Table(int(top)))
			for _, warning := range result.Warnings {
				fmt.Fprintln(job.Messages, "kiln: warning:", warning)
			}
			if best := result.Winner(); save && best != nil {
				if err = result.Save(best, saved); err == nil {
					fmt.Fprintln(job.Messages, "saved it in", saved.Text.Name)
				}
			} else if save {
				fmt.Fprintln(job.Messages, saved.Text.Name, "is left as it was")
			}
			return err
		},
	}
	describeJob(command, &job)
	describeSearch(command, &options, 20*time.Second)
	command.Flags().BoolVar(&save, "save", false, "put the best variant into the job, if it beats the job by more than the noise")
	command.Flags().Uint16Var(&top, "top", 8, "list `N` variants")
	return command
}
