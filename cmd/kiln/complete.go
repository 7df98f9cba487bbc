package main

// This file tells shells what may come next on a command line.

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/workbench"
)

// addCompletion adds the command that prints a shell's script, and completes the flags that have fixed choices.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	choices := map[string]cobra.CompletionFunc{
		"checks": cobra.FixedCompletions([]string{"off", "safe", "all"}, cobra.ShellCompDirectiveNoFileComp),
		"emit":   cobra.FixedCompletions([]string{"ir", "core", "asm", "ptx", "opencl"}, cobra.ShellCompDirectiveNoFileComp),
		"device": completeDevice,
	}
	for _, command := range root.Commands() {
		if command.Name() == "completion" {
			command.Example = "  source <(kiln completion bash)\n  kiln completion fish | source"
		}
		for flag, complete := range choices {
			if command.Flags().Lookup(flag) != nil {
				_ = command.RegisterFlagCompletionFunc(flag, complete) // It fails only if the flag has its own.
			}
		}
	}
}

func completeDevice(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	entries, _ := registry.List()
	for _, entry := range entries {
		names = append(names, entry.Name+"\t"+entry.Description)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeJob offers a file, and then the names of its kernels and of the parameters that have no argument yet.
func completeJob(command *cobra.Command, job *workbench.Job) {
	kernels := func(args []string) []*ir.Kernel {
		if command.Args(command, args) != nil {
			return nil
		}
		job.Messages = io.Discard
		module, err := job.Module()
		if err != nil {
			return nil
		}
		return module.Kernels
	}
	command.ValidArgsFunction = func(_ *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
		if extensions, isSpecial := map[string][]string{"new": {"cl"}, "import": {"xml"}}[command.Name()]; len(args) == 0 && isSpecial {
			return extensions, cobra.ShellCompDirectiveFilterFileExt
		} else if len(args) == 0 {
			return []string{"cl", "toml", "sim"}, cobra.ShellCompDirectiveFilterFileExt
		}
		if at := strings.Index(typed, "=@"); at > 0 {
			return completePath(typed[:at+2], typed[at+2:]), cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
		}
		for _, kernel := range kernels(args) {
			for _, param := range kernel.Params {
				isListed := slices.ContainsFunc(slices.Concat(args, names), func(arg string) bool { return strings.HasPrefix(arg, param.Name+"=") })
				if !isListed && (job.Kernel == "" || job.Kernel == kernel.Name) && strings.HasPrefix(param.Name, typed) {
					names = append(names, param.Name+"=\t"+param.TypeName)
				}
			}
		}
		return names, cobra.ShellCompDirectiveNoSpace
	}
	_ = command.RegisterFlagCompletionFunc("kernel", func(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		for _, kernel := range kernels(args) {
			names = append(names, kernel.Name)
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	})
}

// completePath lists files itself, since shells take what follows an @ for a host's name.
func completePath(prefix, typed string) (words []string) {
	folder, start := filepath.Split(typed)
	entries, _ := os.ReadDir(cmp.Or(folder, "."))
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, start) && entry.IsDir() {
			words = append(words, prefix+folder+name+"/")
		} else if strings.HasPrefix(name, start) {
			words = append(words, prefix+folder+name)
		}
	}
	return words
}
