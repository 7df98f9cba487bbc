package gocommand

// Letting the rewritten files import kiln, whatever the user's go.mod and go.sum have of it.

import (
	"cmp"
	"errors"
	"fmt"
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

	"github.com/kiln/kiln/internal/directive/program"
)

const (
	kilnModule = "github.com/kiln/kiln"
	getAdvice  = "run: go get -tool " + kilnModule + "/cmd/kiln"
)

// provideImports switches to copies of go.mod and go.sum, if the user's lack what the rewritten files import, and
// completes them. original is the flags that choose the user's own files.
func (b *build) provideImports(original []string) error {
	var readOnly []string
	if b.flags["mod"] == "mod" {
		readOnly = []string{"-mod=readonly"}
	}
	missing := b.list(b.choosing(), readOnly...)
	if missing != nil {
		if err := b.list(original); err != nil { // which is not for kiln to mend
			return err
		}
	}
	switch {
	case missing == nil:
		return nil
	case b.env.GOWORK != "" && b.env.GOWORK != "off":
		return &program.GoError{Output: fmt.Sprintf("%v\nkiln: in a workspace, one of the modules must require kiln: %s", missing, getAdvice)}
	case b.env.GOMOD == "" || b.env.GOMOD == os.DevNull:
		return &program.GoError{Output: "kiln: directives need a module: run go mod init NAME"}
	}
	own, name := cmp.Or(b.absolute(b.flags["modfile"]), b.env.GOMOD), filepath.Join(b.temporary, "go.mod")
	if err := copyModule(own, name); err != nil {
		return err
	}
	b.flags["modfile"], b.flags["mod"] = name, "readonly" // a vendor folder would not match
	if err := b.addSums(); err != nil {
		return err
	}
	return b.list(b.choosing(), "-mod=mod")
}

func sumsOf(modFile string) string { return strings.TrimSuffix(modFile, ".mod") + ".sum" }

func copyModule(from, to string) error {
	text, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	file, err := modfile.Parse(from, text, nil)
	if err != nil {
		return &program.GoError{Output: err.Error()}
	}
	if file.Module.Mod.Path != kilnModule && !slices.ContainsFunc(file.Require, func(r *modfile.Require) bool { return r.Mod.Path == kilnModule }) {
		if err := requireKiln(file); err != nil {
			return err
		}
	}
	sums, err := os.ReadFile(sumsOf(from))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(os.WriteFile(to, modfile.Format(file.Syntax), 0o600), os.WriteFile(sumsOf(to), sums, 0o600))
}

// requireKiln adds the kiln that this command was built from: its folder if it was built in one, or else its version.
func requireKiln(file *modfile.File) error {
	// The go command will raise the go line to kiln's, which must not change what the program does.
	if file.Go == nil || version.Compare("go"+file.Go.Version, "go1.22") < 0 {
		return &program.GoError{Output: "kiln: this module's go line is older than 1.22, when the meaning of loops changed: " + getAdvice}
	}
	if !slices.ContainsFunc(file.Godebug, func(g *modfile.Godebug) bool { return g.Key == "default" }) {
		if err := file.AddGodebug("default", version.Lang("go"+file.Go.Version)); err != nil {
			return err
		}
	}
	_, here, _, _ := runtime.Caller(0)
	root := filepath.Dir(filepath.Dir(filepath.Dir(here)))
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path == kilnModule && info.Main.Sum != "" && module.Check(kilnModule, info.Main.Version) == nil {
		return file.AddRequire(kilnModule, info.Main.Version)
	}
	if _, err := os.Stat(filepath.Join(root, "go.mod")); err != nil || !filepath.IsAbs(root) {
		return &program.GoError{Output: "kiln: this module does not require kiln, and the source of this command is gone: " + getAdvice}
	}
	return errors.Join(file.AddRequire(kilnModule, "v0.0.0"), file.AddReplace(kilnModule, "", root, ""))
}

// addSums takes kiln's own checksums, so that no checksum database need be asked about its dependencies.
func (b *build) addSums() error {
	folder, err := program.Go(b.dir, "list", "-m", "-e", "-mod=mod", "-modfile="+b.flags["modfile"], "-f={{.Dir}}", kilnModule)
	if err != nil {
		return err
	}
	name := sumsOf(b.flags["modfile"])
	own, err := os.ReadFile(name)
	if folder := strings.TrimSpace(string(folder)); folder != "" && err == nil {
		if more, err := os.ReadFile(filepath.Join(folder, "go.sum")); err == nil {
			return os.WriteFile(name, slices.Concat(own, []byte("\n"), more), 0o600)
		}
	}
	return err
}
