package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/workbench"
)

func newDevicesCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "devices",
		Short:   "List what can run kernels here, and why the rest cannot",
		Example: "  kiln devices",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			entries, err := registry.List()
			if err != nil {
				return workbench.Usagef("%v", err)
			}
			for _, entry := range entries {
				fmt.Fprintf(command.OutOrStdout(), "%-10s%s\n", entry.Name, entry.Description)
			}
			return nil
		},
	}
}
