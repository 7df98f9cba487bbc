package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/device/registry"
)

func readPage(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Error(err)
	}
	return string(text)
}

func TestTheManualNamesEveryPass(t *testing.T) {
	page := readPage(t, "../docs/reference/passes.md")
	for _, name := range registry.AllPasses() {
		if !strings.Contains(page, "`"+name+"`") {
			t.Errorf("the list of passes lacks %s", name)
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	link, heading := regexp.MustCompile(`\]\(([^)#: ]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`)
	code, marks := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`"), regexp.MustCompile(`[^\w -]`)
	var pages []string
	for _, pattern := range []string{"../*.md", "../*/*.md", "../docs/*/*.md"} {
		found, _ := filepath.Glob(pattern)
		pages = append(pages, found...)
	}
	for _, page := range pages {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(readPage(t, page), ""), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			isAnchor := func(title []string) bool {
				return strings.ReplaceAll(marks.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == match[2]
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if match[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(readPage(t, target), -1), isAnchor) {
				t.Errorf("%s: %s has no heading for #%s", page, target, match[2])
			}
		}
	}
	if len(pages) < 20 {
		t.Errorf("only %d pages were found", len(pages))
	}
}
