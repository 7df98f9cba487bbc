package words

import "testing"

func TestSpellings(t *testing.T) {
	known := []string{"width", "height"}
	for _, c := range [][2]string{
		{Counted(1, "read"), "1 read"}, {Counted(1234567, "access"), "1,234,567 accesses"}, {Join([]int{4, 3}, "x"), "4x3"},
		{ShellWord("a/b=1.toml"), "a/b=1.toml"}, {ShellWord("it's $5"), `'it'\''s $5'`}, {ShellWord(""), "''"},
		{Choices("WIDHT", "sizes", known), `did you mean "width"?`},
		{Choices("n", "sizes", known), "the sizes are width, height"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}
