package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestCodeBuilderWalkThrough does what the page says, and expects what it shows.
func TestCodeBuilderWalkThrough(t *testing.T) {
	page, err := os.ReadFile("../../docs/guide/code-builder.md")
	if err != nil {
		t.Fatal(err)
	}
	var script, files string
	fenced := regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")
	for _, block := range fenced.FindAllStringSubmatch(strings.ReplaceAll(string(page), "\r", ""), -1) {
		switch language, text := block[1], block[2]; language {
		case "sh":
			script += strings.ReplaceAll(text, "kiln ", "exec kiln ")
		case "text":
			script, files = script+"cmp stderr shown.txt\n", files+"-- shown.txt --\n"+text
		case "toml":
			script += "! exec kiln run conv11.toml\nstderr 'add width = 256'\nstderr 'add global = .256, 256.'\n"
			for line := range strings.Lines(text) { // The edit only takes away comment marks.
				script += "grep '^(# )?" + regexp.QuoteMeta(strings.TrimSpace(line)) + "$' conv11.toml\n"
			}
			script, files = script+"cp edited.toml conv11.toml\n", files+"-- edited.toml --\n"+text
		}
	}
	script += "exists dst.out.npy\ngrep 'id=\"roofline\"' conv11.html\n"
	script += "grep 'id=\"tuning\"' conv11.html\ngrep 'dst, output' conv11.html\n"
	for _, path := range []string{"bench/conv11.cl", "internal/workbench/codebuilder/testdata/variables.xml"} {
		text, err := os.ReadFile(filepath.Join("../..", path))
		if err != nil {
			t.Fatal(err)
		}
		files += "-- " + path + " --\n" + strings.TrimSpace(string(text)) + "\n"
	}
	path := filepath.Join(t.TempDir(), "walk.txtar")
	if err := os.WriteFile(path, []byte(script+files), 0o666); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{Files: []string{path}})
}

func TestEverySubcommandHasAnExample(t *testing.T) {
	for _, command := range newRootCommand().Commands() {
		if !strings.Contains(command.Example, "kiln "+command.Name()) {
			t.Errorf("%q has no example", command.Name())
		}
	}
}
