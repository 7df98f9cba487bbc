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
		{f.Expect[1].Relative, 0.001}, {strings.Join(f.Try[0].Values, " "), "1 2"}, {f.Constraints[0].Value, "local_x <= 2"},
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
		"\nversion = 3\nnovelty = 1":           "job.toml:2: this job has version 3",
		"version = 1":                          "job.toml:1: the job names no file",
		head + "sorce = 1":                     `job.toml:3: a job has no key "sorce": did you mean "source"?`,
		head + "[[launch]]\nchecks = 'all'":    "job.toml:4: a launch has no key \"checks\": move it above the first table",
		head + "global = 4":                    "move it under [[launch]]",
		head + "[launch]\n[launch]":            "job.toml:4: each launch begins with [[launch]]",
		head + "variables.x = True":            "job.toml:3: write true",
		head + `variables.x = "@data\new.npy"`: "job.toml:3: the path",
		head + "defines.'A B' = 1":             "job.toml:3: \"A B\" cannot be",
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
	want := strings.NewReplacer("global = 1\n", "global = 1\nlocal = [4, 2]\n", "BIAS = 1 ",
		"T = \"float4\"\nBIAS = 2 ").Replace(clean)
	if err != nil || string(got) != want {
		t.Errorf("got %v and\n%s", err, got)
	}
	if _, err := parse(t, "version = 1\nsource = 'a.cl'\nlaunch = [{global = 8}]\n").Retuned(0, "4", nil); err == nil {
		t.Error("an inline table was edited")
	}
}

func TestRetuningKeepsTheWayThatAJobIsWritten(t *testing.T) {
	const head = "version = 1\nsource = 'a.cl'\n"
	defines := []Setting{{Name: "A", Value: "5"}, {Name: "B", Value: "6"}}
	for _, c := range []struct{ before, local, after string }{
		{"defines.'A'  =1 # a\n[[launch]]\nlocal = [ # x\n 8, # y\n 8 ]\n", "4,16",
			"defines.'A'  =5 # a\ndefines.B = 6\n[[launch]]\nlocal = [ # x\n 4, # y\n 16 ]\n"},
		{"defines = {B = 2, A = 1}\nlaunch = [{local = '8,8'}]\n", "4,2",
			"defines = {B = 6, A = 5}\nlaunch = [{local = [4, 2]}]\n"},
		{"[[launch]]\nlocal = [\n8] # n\n", "", "[[launch]]\n# local = [\n# 8] # n\n\n[defines]\nA = 5\nB = 6\n"},
		{"[defines]\n", "2", "[defines]\nA = 5\nB = 6\n\n[[launch]]\nlocal = 2\n"},
		{"defines.A = [1, # would be lost\n2]\n", "", ""},
	} {
		for _, saved := range []*strings.Replacer{strings.NewReplacer(),
			strings.NewReplacer("version", "\ufeffversion", "\n", "\r\n")} {
			got, err := parse(t, saved.Replace(head+c.before)).Retuned(0, c.local, defines)
			if (err != nil) != (c.after == "") || err == nil && string(got) != saved.Replace(head+c.after) {
				t.Errorf("%q gives %q, %v", c.before, got, err)
			}
		}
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
