package hosted

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/source/words"
)

// SuppressionsVariable names the file of suppressions that the driver obeys.
const SuppressionsVariable = "KILN_SUPPRESSIONS"

// Suppressions are the findings that a project has chosen to live with.
type Suppressions []suppression

type suppression struct {
	kind  string // or "*"
	place *regexp.Regexp
}

// ReadSuppressions reads a file whose lines are "KIND PLACE", or comments that begin with "#". The empty path has none.
func ReadSuppressions(path string) (all Suppressions, err error) {
	if path == "" {
		return nil, nil
	}
	if info, err := os.Stat(path); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
		return nil, fmt.Errorf("%s is a pipe, but every process of the program reads the suppressions: name a file", path)
	}
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for i, line := range strings.Split(source.NewFile(path, raw).Text, "\n") {
		fields := strings.Fields(line)
		if end := slices.IndexFunc(fields, func(f string) bool { return strings.HasPrefix(f, "#") }); end >= 0 {
			fields = fields[:end]
		}
		if len(fields) == 0 {
			continue
		}
		kind, place := strings.ToLower(strings.TrimSuffix(fields[0], ":")), strings.Trim(strings.Join(fields[1:], " "), `"'`)
		if kind != "*" && !slices.Contains(check.Kinds(), kind) {
			return nil, fmt.Errorf("%s:%d: %q is no kind of finding; %s", path, i+1, fields[0],
				words.Choices(kind, "kinds", check.Kinds()))
		} else if place == "" {
			return nil, fmt.Errorf("%s:%d: the kind needs a place after it: a kernel, a library, FILE, FILE:LINE or *",
				path, i+1)
		}
		place = string([]rune(strings.TrimPrefix(place, "./"))) // A regexp must be UTF-8, and reads other bytes like this.
		pattern := strings.ReplaceAll(regexp.QuoteMeta(place), `\*`, ".*")
		all = append(all, suppression{kind, regexp.MustCompile("^(.*/)?" + pattern + "$")})
	}
	return all, nil
}

// Cover reports whether a finding is suppressed.
func (all Suppressions) Cover(f Finding) bool {
	isProgram := func(path string) bool { return !strings.Contains(filepath.Base(path), ".so") } // often a kernel's name
	places := append(slices.DeleteFunc(slices.Clone(f.Objects), isProgram), f.Kernel)
	if f.Pos.IsKnown() {
		places = append(places, f.Pos.File.Name, fmt.Sprintf("%s:%d", f.Pos.File.Name, f.Pos.Line), f.Pos.String())
	}
	return slices.ContainsFunc(all, func(s suppression) bool {
		return (s.kind == "*" || s.kind == f.Kind) && slices.ContainsFunc(places, s.place.MatchString)
	})
}
