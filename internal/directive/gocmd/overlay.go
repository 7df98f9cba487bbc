package gocmd

// Giving the go command the rewritten files.

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/kiln/kiln/internal/directive/load"
)

type overlay struct{ Replace map[string]string }

func (b *build) absolute(name string) string { return load.Absolute(b.tool.Dir, name) }

// readOverlay returns the user's own, with absolute names.
func (b *build) readOverlay() (map[string]string, error) {
	replaced, given := map[string]string{}, overlay{}
	if b.flags["overlay"] == "" {
		return replaced, nil
	}
	text, err := os.ReadFile(b.absolute(b.flags["overlay"]))
	if err == nil {
		err = json.Unmarshal(text, &given)
	}
	for name, other := range given.Replace {
		replaced[b.absolute(name)] = b.absolute(other)
	}
	return replaced, err
}

func (b *build) writeOverlay(replaced map[string]string, files map[string][]byte) error {
	for i, name := range slices.Sorted(maps.Keys(files)) {
		replaced[name] = filepath.Join(b.temporary, fmt.Sprint(i, "-", filepath.Base(name)))
		if err := os.WriteFile(replaced[name], files[name], 0o600); err != nil {
			return err
		}
		if _, isKept := b.flags["work"]; isKept {
			fmt.Fprintf(b.messages, "kiln: %s becomes\n%s\n", name, files[name])
		}
	}
	text, err := json.Marshal(overlay{replaced})
	if err != nil {
		return err
	}
	b.flags["overlay"] = filepath.Join(b.temporary, "overlay.json")
	return os.WriteFile(b.flags["overlay"], text, 0o600)
}

// copyOutOfCache moves rewritten files to copies of their modules, where those are in the module cache, which the go
// command will not overlay. It returns the copies' folders, by module path.
func (b *build) copyOutOfCache(p *load.Program, files map[string][]byte) (map[string]string, error) {
	copies := map[string]string{}
	for _, k := range p.Packages {
		inCache, err := filepath.Rel(b.env.GOMODCACHE, k.Dir)
		if err != nil || !filepath.IsLocal(inCache) || k.Module == nil {
			continue
		}
		for _, name := range k.Files() {
			if files[name] == nil {
				continue
			}
			folder := filepath.Join(b.temporary, "modules", filepath.FromSlash(k.Module.Path)+"-copy")
			if copies[k.Module.Path] == "" {
				if err := os.CopyFS(folder, os.DirFS(k.Module.Dir)); err != nil {
					return nil, err
				}
			}
			copies[k.Module.Path], files[folder+name[len(k.Module.Dir):]] = folder, files[name]
			delete(files, name)
		}
	}
	return copies, nil
}
