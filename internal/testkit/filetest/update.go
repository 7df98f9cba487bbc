package filetest

import (
	"os"
	"strings"

	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/lists"
)

const lineWidth = 116

// Update rewrites the expectations in the test at path that a device does not meet.
func Update(path string, d device.Device) error {
	return open(path, func(f *testFile) error {
		mismatches, err := f.examine(d)
		if len(mismatches) == 0 {
			return err
		}
		return os.WriteFile(path, []byte(f.updated(mismatches)), 0o666)
	})
}

func (f *testFile) updated(mismatches []mismatch) string {
	dropped, added := map[int]bool{}, map[int][]string{}
	for _, m := range mismatches {
		for _, stale := range m.stale {
			for line := stale.first; line <= stale.last; line++ {
				dropped[line], m.after = true, line
			}
		}
		added[m.after] = append(added[m.after], m.fresh...)
	}
	var text strings.Builder
	for i, line := range f.lines {
		if !dropped[i] {
			text.WriteString(line + "\n")
		}
		for _, fresh := range added[i] {
			text.WriteString(marker + fresh + "\n")
		}
	}
	return text.String()
}

// wrap spreads a directive over lines.
func wrap(head string, words []string) []string {
	lines := []string{head}
	for _, word := range words {
		if len(lines[len(lines)-1])+len(word) >= lineWidth {
			lines = append(lines, " ")
		}
		lines[len(lines)-1] += " " + word
	}
	return lines
}

// Directive writes data, whose elements are of the named type, as the lines of a directive such as "want out".
func Directive(head, typeName string, data []byte) string {
	return marker + strings.Join(wrap(head+" =", scalarNamed(typeName).spellAll(data)), "\n"+marker) + "\n"
}

// Spell writes each element of data as a test file has it, in which all NaNs are alike.
func Spell(typeName string, data []byte) []string {
	s := scalarNamed(typeName)
	return lists.Map(s.elements(data), s.spell)
}
