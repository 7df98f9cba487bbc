package jobfile

import (
	"bytes"
	"encoding/binary"
	"os"
	"strings"
	"testing"
	"unicode/utf16"
)

func fixture(t testing.TB) string {
	text, err := os.ReadFile("testdata/version1.toml")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func parse(t *testing.T, text string) *File {
	t.Helper()
	f, err := Parse("job.toml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestVersion1(t *testing.T) {
	f := parse(t, fixture(t))
	second := f.Launches[1]
	for _, c := range [][2]any{
		{f.Variables[4].Value, "{gain=0.5,shift={1,2}}"}, {f.Variables[4].Line, 16}, {f.Launches[0].Local.Value, "2"},
		{second.Line, 25}, {second.Arguments[1].Value, "scaled.count"}, {f.Expect[1].Value, "{18.01}"},
		{f.Expect[1].Relative, 0.001}, {f.Try[0].Value, "1 2"}, {f.Constraints[0].Value, "local_x <= 2"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %v, want %v", c[0], c[1])
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	clean := fixture(t)
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+clean)))
	for _, text := range []string{
		"\ufeff" + clean, string(wide), strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\n\n"),
		strings.Replace(clean, `"all"`, `"ALL"`, 1),
	} {
		if got := parse(t, text).Format(); !bytes.Equal(got, parse(t, clean).Format()) {
			t.Errorf("%.20q gives\n%s", text, got)
		}
	}
}

func TestMistakesGiveTheirLine(t *testing.T) {
	const head = "version = 1\nsource = 'a.cl'\n"
	for text, want := range map[string]string{
		"":                                     "job.toml:1: a job begins with its format's version",
		"\nversion = 2\nnovelty = 1":           "job.toml:2: this job has version 2",
		"version = 1":                          "job.toml:1: the job names no file",
		head + "sorce = 1":                     `job.toml:3: a job has no key "sorce"`,
		head + "variables = 1":                 "job.toml:3: variables is a table",
		head + "[variables]\nx = 0,5":          "job.toml:4: a number has a decimal point",
		head + "[variables]\nx = “a”":          "job.toml:4: this line has curly quotes",
		head + "[variables]\nx = zeros:4":      "text goes in quotes",
		head + "[variables]\nx = 1\nx = 2":     "job.toml:5: ",
		head + `options = "-I C:\Users"`:       "in a path write /",
		head + "[expect]\nx = {absolute = -1}": "job.toml:4: absolute takes a number that is not negative",
		strings.Repeat("#", MaxBytes+1):        "over the limit",
		strings.Repeat("[[a]]\n", maxKeys):     "more than 20000 keys",
	} {
		if _, err := Parse("job.toml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestRetuningKeepsTheRest(t *testing.T) {
	clean := fixture(t)
	got, err := parse(t, clean).Retuned(1, "4,2", []Setting{{Name: "BIAS", Value: "2"}, {Name: "T", Value: "float4"}})
	want := strings.NewReplacer("global = 1\n", "global = 1\nlocal = [4, 2]\n", "BIAS = 1 ", "T = \"float4\"\nBIAS = 2 ").Replace(clean)
	if err != nil || got != want {
		t.Errorf("got %v and\n%s", err, got)
	}
	if _, err := parse(t, "version = 1\nsource = 'a.cl'\nlaunch = [{global = 8}]\n").Retuned(0, "4", nil); err == nil {
		t.Error("an inline table was edited")
	}
}

// FuzzParse checks that whatever is read can be written and read again.
func FuzzParse(f *testing.F) {
	f.Add([]byte(fixture(f)))
	f.Fuzz(func(t *testing.T, raw []byte) {
		job, err := Parse("job.toml", raw)
		if err != nil {
			return
		}
		if _, err := Parse("again.toml", job.Format()); err != nil && len(raw) < maxKeys/4 {
			t.Fatalf("%v in\n%s", err, job.Format())
		}
		_, _ = job.Retuned(0, "8", []Setting{{Name: "A", Value: "1"}})
	})
}
