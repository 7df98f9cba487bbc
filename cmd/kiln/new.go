package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/codebuilder"
)

// jobDestination is where a command saves the job that it makes.
type jobDestination struct {
	path  string
	force bool
}

func (to *jobDestination) addFlags(command *cobra.Command) {
	command.Flags().StringVarP(&to.path, "output", "o", "", "the job's `FILE`; by default the source's name with .toml")
	command.Flags().BoolVar(&to.force, "force", false, "replace the file if it exists")
}

// withExtension replaces the extension of a file's name.
func withExtension(path, extension string) string {
	return strings.TrimSuffix(path, filepath.Ext(path)) + extension
}

func newNewCommand() *cobra.Command {
	var job workbench.Job
	var to jobDestination
	command := &cobra.Command{
		Use:     "new FILE.cl [flags] [NAME=VALUE ...]",
		Short:   "Write a job for a kernel, to edit and commit",
		Long:    "Write a job for a kernel. It takes the range and arguments of \"kiln run\", and guesses those that are left out.",
		Example: "  kiln new blur.cl\n  kiln new blur.cl src=@photo.png --out dst=blurred.png -o photo.toml",
		RunE: func(command *cobra.Command, _ []string) error {
			to.path = cmp.Or(to.path, withExtension(job.File, ".toml"))
			kernel, err := job.FindKernel()
			if err != nil {
				return err
			}
			f, err := job.Draft(kernel, filepath.Dir(to.path))
			if err != nil {
				return err
			}
			for i := range f.Variables {
				f.Variables[i].Suggestion = false
			}
			f.Launches[0].Global.Suggestion = false
			if err = workbench.WriteFile(to.path, to.force, f.Format()); err == nil {
				fmt.Fprintf(command.ErrOrStderr(), "wrote %s: check its values, then: kiln run %s\n", to.path, to.path)
			}
			return err
		},
	}
	describeJob(command, &job)
	command.Flags().StringArrayVar(&job.Outputs, "out", nil, "have the job write an argument, as `NAME=FILE`")
	to.addFlags(command)
	return command
}

func newImportCommand() *cobra.Command {
	var job workbench.Job
	var to jobDestination
	var sourcePath string
	command := &cobra.Command{
		Use:   "import VARIABLES.xml --source FILE.cl [flags] [NAME=VALUE ...]",
		Short: "Make a job from the variables file of Intel's Code Builder",
		Long: "Make a job from the variables file of Intel's Code Builder. Its buffers go to the parameters of the same names.\n" +
			"Whatever is left unbound is listed with the line to add, or may be given here as for \"kiln run\".",
		Example: "  kiln import variables.xml --source conv11.cl -o conv11.toml",
		PreRunE: func(*cobra.Command, []string) error {
			if sourcePath == "" {
				return workbench.Usagef("a variables file does not name its kernel's source: add --source FILE.cl")
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error {
			variablesPath := job.File
			job.File, to.path = sourcePath, cmp.Or(to.path, withExtension(sourcePath, ".toml"))
			return importVariables(command, variablesPath, &job, to)
		},
	}
	command.Flags().StringVar(&sourcePath, "source", "", "the `FILE` of OpenCL C")
	describeJob(command, &job)
	takeJobArguments := command.Args
	command.Args = func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("name the variables file, as in: kiln import variables.xml --source kernel.cl")
		}
		return takeJobArguments(command, args)
	}
	to.addFlags(command)
	return command
}

func importVariables(command *cobra.Command, variablesPath string, job *workbench.Job, to jobDestination) error {
	f, notes, err := codebuilder.Import(variablesPath, job, filepath.Dir(to.path))
	if err == nil {
		err = workbench.WriteFile(to.path, to.force, f.Format())
	}
	if err != nil {
		return err
	}
	var missing []string
	for _, v := range f.Variables {
		if v.Suggestion {
			v.Suggestion = false
			missing = append(missing, "  under [variables]:  "+v.String())
		}
	}
	if global := f.Launches[0].Global; global.Suggestion {
		global.Suggestion = false
		missing = append(missing, "  under [[launch]]:   "+global.String())
	}
	if notes = append(notes, "wrote "+to.path); missing != nil {
		notes = append(notes, "These lines are still to be added. They are in the job as comments, and their values are guesses:")
	}
	fmt.Fprintln(command.ErrOrStderr(), strings.Join(append(notes, missing...), "\n"))
	return nil
}
