package source

import (
	"fmt"
	"strings"
	"testing"
)

func TestNewFile(t *testing.T) {
	for _, c := range []struct{ name, raw, want string }{
		{"empty", "", ""},
		{"no last newline", "a", "a\n"},
		{"line ends", "a\r\nb\rc\n\r\n", "a\nb\nc\n\n"},
		{"UTF-8 mark", "\xef\xbb\xbfé\n", "é\n"},
		{"UTF-16 little-endian", "\xff\xfea\x00\r\x00\n\x00\x3d\xd8\x00\xde", "a\n😀\n"},
		{"UTF-16 big-endian", "\xfe\xff\x00a\x00\xe9", "aé\n"},
		{"bytes that are not UTF-8", "// caf\xe9 é", "// caf\xe9 é\n"},
		{"shorter than a mark", "\xef\xbb", "\xef\xbb\n"},
		{"terminator", "abc\x00", "abc\n"},
	} {
		if got := NewFile("a.cl", []byte(c.raw)).Text; got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestExcerpt(t *testing.T) {
	long := strings.Repeat("a", 500) + "X" + strings.Repeat("b", 500)
	for _, c := range []struct {
		text   string
		column int32
		want   string
	}{
		{"int x;", 5, "    2 | int x;\n      |     ^\n"},
		{"\ta\tb", 4, "    2 |     a   b\n      |         ^\n"},
		{"/*漢*/x", 6, "    2 | /*漢*/x\n      |       ^\n"},
		{"a\x1bb", 9, "    2 | a\ufffdb\n      |    ^\n"},
		{long, 501, "    2 | ..." + long[443:557] + "...\n      | " + strings.Repeat(" ", 60) + "^\n"},
	} {
		if got := Excerpt(Pos{NewFile("a.cl", []byte("\n"+c.text)), 2, c.column}); got != c.want {
			t.Errorf("got\n%swant\n%s", got, c.want)
		}
	}
}

func TestDiagnostics(t *testing.T) {
	file := NewFile("a.cl", []byte("int x\n"))
	var list Diagnostics
	list.Warnf(Pos{}, "odd option")
	if list.HasErrors() {
		t.Error("a warning counts as an error")
	}
	list.Add(Diagnostic{Pos: Pos{file, 1, 6}, Message: "expected ';'", Notes: []string{"a note"}})
	want := "warning: odd option\na.cl:1:6: error: expected ';'\n    1 | int x\n      |      ^\n  a note\n"
	if got := list.String(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	for i := range 1000 {
		list.Errorf(Pos{}, "error %d", i)
	}
	last := list[len(list)-1]
	if !list.IsFull() || len(list) != MaxErrors+2 || !strings.Contains(last.Message, "not shown") {
		t.Errorf("kept %d messages, ending in %v", len(list), last)
	}
}

func TestLibrariesAndEarlierInlining(t *testing.T) {
	own, header := &File{Name: "a.cpp"}, &File{Name: "b.hpp", IsLibrary: true}
	call := func(name string, file *File, line int32) *Inlining {
		return &Inlining{Call: Call{name, Pos{file, line, 1}}}
	}
	for want, pos := range map[string]Pos{
		"a.cpp:7:1 []": call("at", own, 7).Place(Pos{header, 90, 1}),
		"b.hpp:9:1 []": call("at", header, 7).Place(Pos{header, 9, 1}),
		"a.cpp:3:1 []": call("lambda", header, 7).Place(Pos{own, 3, 1}),
		"a.cpp:1:1 [in f, called at a.cpp:2:1 in g, called at a.cpp:3:1]": call("g", own, 3).Place(
			call("f", own, 2).Place(Pos{own, 1, 1})),
		"k.spv+0x40 []": {&File{Name: "k.spv", IsBinary: true}, 64, 1},
	} {
		if got := fmt.Sprint(pos, pos.Calls()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
