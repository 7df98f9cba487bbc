package gocmd

// The copy of go.work that stands for the user's.

import (
	"errors"
	"go/version"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"

	"github.com/kiln/kiln/internal/directive/load"
)

func (b *build) hasWorkspace() bool { return b.env.GOWORK != "" && b.env.GOWORK != "off" }

// useOwnWorkspace is needed even where nothing is missing, since the go command adds to go.work.sum unasked.
func (b *build) useOwnWorkspace(copies map[string]string) error {
	text, err := os.ReadFile(b.env.GOWORK)
	if err != nil {
		return err
	}
	file, err := modfile.ParseWork(b.env.GOWORK, text, nil)
	if err != nil {
		return &load.GoError{Output: err.Error()}
	}
	if err = makeAbsolute(file, filepath.Dir(b.env.GOWORK)); err != nil {
		return err
	}
	for path, folder := range copies {
		err = errors.Join(err, file.AddReplace(path, "", folder, ""))
	}
	if _, unknown := b.tool.Run("list", "-m", kilnModule); unknown != nil {
		err = errors.Join(err, b.addKilnUser(file))
	}
	file.Cleanup()
	name := filepath.Join(b.temporary, "go.work")
	err = errors.Join(err, os.WriteFile(name, modfile.Format(file.Syntax), 0o600),
		appendFile(name+".sum", b.env.GOWORK+".sum"))
	b.tool.Env = append(b.tool.Env, "GOWORK="+name)
	if err != nil {
		return err
	}
	return b.addSums(name + ".sum")
}

func makeAbsolute(file *modfile.WorkFile, home string) (err error) {
	for _, use := range slices.Clone(file.Use) {
		if path := use.Path; !filepath.IsAbs(path) {
			err = errors.Join(err, file.DropUse(path), file.AddUse(filepath.Join(home, path), ""))
		}
	}
	for _, r := range slices.Clone(file.Replace) {
		if r.New.Version == "" && !filepath.IsAbs(r.New.Path) {
			err = errors.Join(err, file.AddReplace(r.Old.Path, r.Old.Version, filepath.Join(home, r.New.Path), ""))
		}
	}
	return err
}

// addKilnUser adds a module that does nothing but require kiln.
func (b *build) addKilnUser(file *modfile.WorkFile) error {
	user, folder := new(modfile.File), filepath.Join(b.temporary, "user")
	err := errors.Join(user.AddModuleStmt("kiln.invalid/user"), user.AddGoStmt(kilnGoVersion), requireKiln(user),
		os.Mkdir(folder, 0o700))
	if err != nil {
		return err
	}
	if file.Go != nil && version.Compare("go"+file.Go.Version, "go"+kilnGoVersion) < 0 {
		err = errors.Join(keepDefaults(file.Go, file.Godebug, file.AddGodebug), file.AddGoStmt(kilnGoVersion))
	}
	return errors.Join(err, file.AddUse(folder, ""),
		os.WriteFile(filepath.Join(folder, "go.mod"), modfile.Format(user.Syntax), 0o600))
}
