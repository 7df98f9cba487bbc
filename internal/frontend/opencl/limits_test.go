package opencl

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/frontend/preprocess"
	"github.com/kiln/kiln/internal/source"
)

func inKernel(body string) string { return "kernel void k(global int *o, int x) {\n" + body + "\n}" }

func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func TestLimitsAreRefused(t *testing.T) {
	repeat := strings.Repeat
	for name, test := range map[string]struct{ text, want string }{
		"parentheses":  {inKernel("x = " + repeat("(", 5000)), "nested more than"},
		"blocks":       {inKernel(repeat("{", 5000)), "nested more than"},
		"assignments":  {inKernel(repeat("x = ", 5000)), "nested more than"},
		"declarators":  {inKernel("int " + repeat("(*", 5000)), "nested more than"},
		"structs":      {repeat("struct {", 5000), "nested more than"},
		"typeof":       {repeat("typeof(", 5000), "nested more than"},
		"pointers":     {"typedef int t0;" + numbered("typedef t%d *t%d;", 300), "type is nested"},
		"fields":       {"typedef int t0;" + numbered("typedef struct { t%d f; } t%d;", 300), "type is nested"},
		"chain":        {inKernel("x = x" + repeat("+x", 60_000) + ";"), "chains more than"},
		"array":        {inKernel("int a[1 << 20][1 << 20];"), "larger than the limit"},
		"doubling":     {"typedef int t0;" + numbered("typedef struct { t%d a, b; } t%d;", 60), "larger than the limit"},
		"constant":     {"constant char c[1 << 30] = {1};", "of constant data"},
		"range":        {"constant char c[] = {[0 ... 1l << 30] = 1};", "a range in an initialiser"},
		"parameters":   {"void f(" + repeat("int,", 2000) + "int);", "at most 1024 parameters"},
		"alignment":    {"constant int __attribute__((aligned(1 << 20))) c = 1;", "power of two up to"},
		"error floods": {inKernel(repeat("x = ;", 1000)), "the rest are not shown"},
	} {
		module, diagnostics := Compile(fileOf(test.text), Options{})
		last := len(diagnostics) - 1
		if module != nil || !strings.Contains(diagnostics[0].Message+diagnostics[last].Message, test.want) {
			t.Errorf("%s: want %q, got %.300s", name, test.want, diagnostics)
		}
	}
}

// These would take for ever if the work doubled with each level.
func TestDeepProgramsWithinLimits(t *testing.T) {
	repeat := strings.Repeat
	compile(t, inKernel("x = "+repeat("(", 500)+"1 / 0"+repeat(" ? 1 : 2)", 500)+";"))
	compile(t, inKernel("x = "+repeat("(", 500)+"x"+repeat(" ?: 2)", 500)+";"))
	compile(t,
		"typedef int t0;"+numbered("typedef struct { t%d a, b; } t%d;", 30)+"kernel void k(global t30 *p) { p[0] = p[1]; }")
	compile(t,
		"typedef struct {} t0;"+numbered("typedef struct { t%d a, b; } t%d;", 200)+"kernel void k(t200 s) { t200 t = s; }")
	compile(t, "void f0() {}"+numbered("void f%[2]d() { f%[1]d(); f%[1]d(); }", 200)+"kernel void k() { f200(); }")
}

func testSources(t testing.TB) (texts []string) {
	paths, _ := filepath.Glob("../../../tests/*/*.cl")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(text))
	}
	if len(texts) == 0 {
		t.Fatal("no test files")
	}
	return texts
}

// expanded returns a test file's tokens, so that they need no header.
func expanded(text string) (words []string) {
	options := Options{Options: preprocess.Options{IncludeDirs: []string{"../../../tests/language"}}}
	for _, t := range preprocess.Run(fileOf(text), options.preprocessing(), &source.Diagnostics{}) {
		if t.Kind != preprocess.Pragma {
			words = append(words, t.Text)
		}
	}
	return words
}

// checkAnySource demands valid IR or an ordinary error, and reports whether the text compiled.
func checkAnySource(t *testing.T, text string) bool {
	noDisk := func(string) ([]byte, error) { return nil, os.ErrNotExist }
	module, diagnostics := Compile(fileOf(text), Options{Options: preprocess.Options{ReadFile: noDisk}})
	for _, d := range diagnostics {
		if strings.HasPrefix(d.Message, "internal error") {
			t.Fatalf("%s: %s in\n%s", d.Pos, d.Message, text)
		}
	}
	if (module == nil) != diagnostics.HasErrors() {
		t.Fatalf("the module is %v, with %s", module, diagnostics)
	}
	if module != nil {
		verify(t, module)
	}
	return module != nil
}

func FuzzCompile(f *testing.F) {
	for _, text := range testSources(f) {
		f.Add(strings.Join(expanded(text), " "))
	}
	f.Fuzz(func(t *testing.T, text string) { checkAnySource(t, text) })
}

func BenchmarkCompile(b *testing.B) {
	const line = "if (x > %d) { float v = o[x] * 2.0f + sqrt((float)x); o[%d] = max(x, (int)v); }\n"
	for _, lines := range []int{30, 2000, 20_000} {
		file := fileOf(inKernel(numbered(line, lines)))
		b.Run(fmt.Sprint(lines, "lines"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if module, diagnostics := Compile(file, Options{}); module == nil {
					b.Fatal(diagnostics)
				}
			}
		})
	}
}
