package check

import (
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/source"
)

const allowMarker = "kiln:allow"

// Allowances finds the comments "// kiln:allow KIND, KIND ...". One silences its own line, or the next if it
// stands alone. The zero value is ready for use by one goroutine.
type Allowances struct {
	files map[*source.File]map[int32][]string
}

// Allows reports whether findings of a kind are silenced at pos.
func (a *Allowances) Allows(pos source.Pos, kind string) bool {
	if !pos.IsKnown() {
		return false
	}
	pos = pos.Plain()
	lines, ok := a.files[pos.File]
	if !ok {
		if a.files == nil {
			a.files = map[*source.File]map[int32][]string{}
		}
		lines = allowedKinds(pos.File)
		a.files[pos.File] = lines
	}
	return slices.Contains(lines[pos.Line], kind)
}

func allowedKinds(file *source.File) map[int32][]string {
	if !strings.Contains(file.Text, allowMarker) {
		return nil
	}
	lines, number := map[int32][]string{}, file.LineOffset
	for line := range strings.Lines(file.Text) {
		number++
		before, after, found := strings.Cut(line, allowMarker)
		before = strings.TrimSpace(before)
		if !found || !strings.HasSuffix(before, "//") && !strings.HasSuffix(before, "/*") {
			continue
		}
		silenced := number
		if len(before) == len("//") {
			silenced++
		}
		kinds := strings.FieldsFunc(after, func(r rune) bool { return r != '-' && (r < 'a' || r > 'z') })
		lines[silenced] = append(lines[silenced], kinds...)
	}
	return lines
}
