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

// jobCompleter completes the command line of a command that takes a job.
type jobCompleter struct{ job *workbench.Job }

type directive = cobra.ShellCompDirective

func completeJob(command *cobra.Command, job *workbench.Job) {
	command.ValidArgsFunction = jobCompleter{job}.argument
	_ = command.RegisterFlagCompletionFunc("kernel", jobCompleter{job}.kernel)
}

func (c jobCompleter) kernels(command *cobra.Command, args []string) []*ir.Kernel {
	if command.Args(command, args) != nil {
		return nil
	}
	c.job.Messages = io.Discard
	module, err := c.job.Module()
	if err != nil {
		return nil
	}
	return module.Kernels
}

func (c jobCompleter) kernel(command *cobra.Command, args []string, _ string) ([]string, directive) {
	return workbench.KernelNames(c.kernels(command, args)), cobra.ShellCompDirectiveNoFileComp
}

// argument offers a file, and then the names of the parameters that have no argument yet.
func (c jobCompleter) argument(command *cobra.Command, args []string, typed string) (names []string, _ directive) {
	if len(args) == 0 {
		extensions := cmp.Or(map[string]string{"new": "cl spv ptx", "import": "xml"}[command.Name()],
			"cl spv ptx toml sim")
		return strings.Fields(extensions), cobra.ShellCompDirectiveFilterFileExt
	}
	if name, path, isFile := strings.Cut(typed, "=@"); isFile {
		return completePath(name+"=@", path), cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
	}
	for _, kernel := range c.kernels(command, args) {
		for _, param := range kernel.Params {
			givesIt := func(arg string) bool { return strings.HasPrefix(arg, param.Name+"=") }
			isWanted := slices.Contains([]string{"", kernel.Name, kernel.Label()}, c.job.Kernel) &&
				strings.HasPrefix(param.Name, typed)
			if isWanted && !slices.ContainsFunc(slices.Concat(args, names), givesIt) {
				names = append(names, param.Name+"=\t"+param.TypeName)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoSpace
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
