package gocmd

// Letting the rewritten files import kiln, whatever the user's go.mod and go.sum have of it.

import (
	"cmp"
	"errors"
	"go/version"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/kiln/kiln/internal/directive/load"
)

const (
	kilnModule = "github.com/kiln/kiln"
	// kilnGoVersion is the go line of kiln's go.mod.
	kilnGoVersion = "1.26.0"
)

// needsTool says that the user's module must require kiln itself, and why.
func needsTool(cause string) error {
	return &load.GoError{Output: "kiln: " + cause + ": run: go get -tool " + kilnModule + "/cmd/kiln"}
}

// provideImports switches to copies of go.mod and go.sum, if the user's lack what the rewritten files import, and
// completes them. original is the flags that choose the user's own files. copies has folders to replace modules with.
func (b *build) provideImports(original []string, copies map[string]string) error {
	if b.hasWorkspace() && !b.isVendored() {
		return b.useOwnWorkspace(copies)
	}
	var readOnly []string
	if b.flags["mod"] == "mod" {
		readOnly = []string{"-mod=readonly"}
	}
	if len(copies) == 0 && b.list(b.choosing(), readOnly...) == nil {
		return nil
	}
	switch err := b.list(original); {
	case err != nil: // which is not for kiln to mend
		return err
	case b.isVendored():
		return needsTool("the vendor folder lacks the packages that loops need, and must be made again after this")
	case b.env.GOMOD == "" || b.env.GOMOD == os.DevNull:
		return &load.GoError{Output: "kiln: directives need a module: run go mod init NAME"}
	}
	own, name := cmp.Or(b.absolute(b.flags["modfile"]), b.env.GOMOD), filepath.Join(b.temporary, "go.mod")
	if err := copyModule(own, name, copies); err != nil {
		return err
	}
	b.flags["modfile"] = name
	if err := b.addSums(sumsOf(name), "-mod=mod", "-modfile="+name); err != nil {
		return err
	}
	return b.list(b.choosing(), "-mod=mod")
}

func (b *build) isVendored() bool {
	home := b.env.GOMOD
	if b.hasWorkspace() {
		home = b.env.GOWORK
	}
	_, err := os.Stat(filepath.Join(filepath.Dir(home), "vendor", "modules.txt"))
	return b.flags["mod"] == "vendor" || b.flags["mod"] == "" && err == nil
}

func sumsOf(modFile string) string { return strings.TrimSuffix(modFile, ".mod") + ".sum" }

func copyModule(from, to string, copies map[string]string) error {
	text, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	file, err := modfile.Parse(from, text, nil)
	if err != nil {
		return &load.GoError{Output: err.Error()}
	}
	isKiln := func(r *modfile.Require) bool { return r.Mod.Path == kilnModule }
	if file.Module.Mod.Path != kilnModule && !slices.ContainsFunc(file.Require, isKiln) {
		// The go command will raise the go line to kiln's, which must not change what the program does.
		if file.Go == nil || version.Compare("go"+file.Go.Version, "go1.22") < 0 {
			return needsTool("this module's go line is older than 1.22, when the meaning of loops changed")
		}
		err = errors.Join(keepDefaults(file.Go, file.Godebug, file.AddGodebug), requireKiln(file))
	}
	for path, folder := range copies {
		err = errors.Join(err, file.AddReplace(path, "", folder, ""))
	}
	file.Cleanup()
	return errors.Join(err, os.WriteFile(to, modfile.Format(file.Syntax), 0o600), appendFile(sumsOf(to), sumsOf(from)))
}

// keepDefaults pins the GODEBUG settings that a go line implies.
func keepDefaults(line *modfile.Go, settings []*modfile.Godebug, add func(key, value string) error) error {
	if slices.ContainsFunc(settings, func(g *modfile.Godebug) bool { return g.Key == "default" }) {
		return nil
	}
	return add("default", version.Lang("go"+line.Version))
}

// requireKiln adds the kiln that this command was built from: its folder if it was built in one, or else its version.
func requireKiln(file *modfile.File) error {
	info, ok := debug.ReadBuildInfo()
	if ok && info.Main.Path == kilnModule && info.Main.Sum != "" && module.Check(kilnModule, info.Main.Version) == nil {
		return file.AddRequire(kilnModule, info.Main.Version)
	}
	_, here, _, _ := runtime.Caller(0)
	root := filepath.Join(here, "..", "..", "..", "..")
	if _, err := os.Stat(filepath.Join(root, "go.mod")); err != nil || !filepath.IsAbs(root) {
		return needsTool("this module does not require kiln, and the source of this command is gone")
	}
	return errors.Join(file.AddRequire(kilnModule, "v0.0.0"), file.AddReplace(kilnModule, "", root, ""))
}

// addSums appends kiln's own checksums to a file, so that no checksum database need be asked about its dependencies.
func (b *build) addSums(name string, flags ...string) error {
	output, err := b.tool.Run(slices.Concat([]string{"list", "-m", "-e", "-f={{.Dir}}"}, flags, []string{kilnModule})...)
	if folder := strings.TrimSpace(string(output)); err == nil && folder != "" {
		return appendFile(name, filepath.Join(folder, "go.sum"))
	}
	return err
}

// appendFile adds the lines of one file to another. Either may be absent.
func appendFile(to, from string) error {
	text, err := os.ReadFile(from)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append(text, '\n'))
	return errors.Join(err, file.Close())
}
