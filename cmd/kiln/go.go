package main

import (
	"cmp"
	"errors"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	_ "github.com/kiln/kiln/acc/outlined" // so that a module with this tool vendors what its loops call
	"github.com/kiln/kiln/internal/directive/gocmd"
	"github.com/kiln/kiln/internal/workbench"
)

func newGoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "go " + strings.Join(gocmd.Verbs, "|") + " [ARGUMENT ...]",
		Short: "Run the go command with //acc: directives in force",
		Long: "Run the go command, with its own arguments, so that loops marked //acc:parallel loop run on kiln.\n" +
			"Your files are not changed. vet also reports mistakes in directives and in Go kernels.",
		Example:            "  kiln go run ./examples/lbp\n  KILN_CHECKS=all kiln go test ./...\n  kiln go vet ./...",
		ValidArgs:          gocmd.Verbs,
		DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 && slices.Contains([]string{"-h", "--help", "help"}, args[0]) {
				return command.Help()
			} else if len(args) == 0 || !slices.Contains(gocmd.Verbs, args[0]) {
				return workbench.Usagef("go needs one of %s, as in: kiln go run .", strings.Join(gocmd.Verbs, ", "))
			}
			status, err := gocmd.Run(args[0], args[1:], command.ErrOrStderr())
			if errors.Is(err, exec.ErrNotFound) {
				return workbench.Usagef("the go command is not on the PATH: install Go")
			}
			return cmp.Or(err, error(exitStatus(status)))
		},
	}
}
