package golang

import (
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
)

func TestWhichVariablesAreTables(t *testing.T) {
	const changed, computed = "may be changed at other.go:2", "does not spell its value"
	for _, test := range []struct{ declaration, use, other, want string }{
		{"table = [2]int{1, 2}", "table[0]", "x := table; x[0]++; fmt.Println(table, len(table))", ""},
		{"table = [2]int{1, 2}", "sum(table[:])", "table := 3; table++", ""},
		{"table = []int{1, 2}", "k.total(table)", "copy(s, table); s = append(s, table...); _ = slices.Max(table)", ""},
		{"table = [][]int{{1}, {2, 3}}", "table[1][0]", "for _, row := range table { _ = sum(row) }", ""},
		{"table = &pair{1, 2}", "table.first()", "p := &table.b; _ = *p", ""},
		{"table = [2]int{1, 2}", "table[0]", "table[1] = 3", changed},
		{"table = [2]int{1, 2}", "table[0]", "(table)[1]++", changed},
		{"table = [2]int{1, 2}", "table[0]", "for table[0] = range 3 {}", changed},
		{"table = [2]int{1, 2}", "table[0]", "copy(table[:], s)", changed},
		{"table = [2]int{1, 2}", "table[0]", "p := &table[0]; *p = 1", changed},
		{"table = [2]int{1, 2}", "table[0]", "fmt.Sscan(``, &table[0])", changed},
		{"table = []int{1, 2}", "table[0]", "slices.Sort(table)", changed},
		{"table = []int{1, 2}", "table[0]", "clear(table)", changed},
		{"table = []int{1, 2}", "table[0]", "spoil(table)", changed},
		{"table = []int{1, 2}", "table[0]", "s = table", changed},
		{"table = []int{1, 2}", "table[0]", "kept := table; _ = func() { kept[0] = 1 }", changed},
		{"table = []int{1, 2}", "table[0]", "_ = append(table[:0], 1)", changed},
		{"table = []int{1, 2}", "table[0]", "_ = subject{Data: table}", changed},
		{"table = []int{1, 2}", "table[0]", "sum := spoil; sum(table)", changed},
		{"table = [][]int{{1}}", "table[0][0]", "for _, row := range table { row[0] = 2 }", changed},
		{"table = pair{1, 2}", "table.a", "table.bump()", changed},
		{"table = pair{1, 2}", "table.a", "fmt.Fprint(&table, 1)", changed},
		{"table = []*pair{{1, 2}}", "table[0].a", "fmt.Print(table)", ""},
		{"table = []*pair{{1, 2}}", "table[0].a", "fmt.Print(table)}; func (p *pair) String() string {p.a++", changed},
		{"table = pair{1, 2}", "table.a", "seen[&table] = true", changed},
		{"table = 1", "table", "table = 2", changed},
		{"table [2]int", "table[0]", "", computed},
		{"table = build()", "table[0]", "", computed},
		{"table, rest = fmt.Sscan()", "table", "", computed},
		{"table = [1 << 40]int{}", "table[0]", "", computed},
		{"table = `text`", "len(table)", "", "linker"},
		{"table = map[int]int{}", "table[0]", "", "it is a map"},
		{"table = sum", "table(nil)", "", "declare it with func"},
		{"Table = [2]int{1, 2}", "Table[0]", "", "exported"},
		{"table = [2]int{1, 2}", "table[0]", "}\n//go:embed k.go\nvar some embed.FS\nfunc _() {", "not embedded with *.go"},
	} {
		files := fstest.MapFS{
			"k.go": {Data: []byte(`package golang; import ("embed"; "fmt"; "` + workPath + `")
				//go:embed *.go
				var source embed.FS
				type subject struct { Data []int; Rows [][]int }
				type pair struct{ a, b int }
				func (p *pair) first() int { return p.a }
				func (p *pair) bump() { p.a++ }
				func sum(s []int) (n int) { for _, x := range s { n += x }; return n }
				func spoil(s []int) { s[0] = 0 }
				func build() []int { fmt.Println(missing); return nil }
				func (subject) total(s []int) int { return sum(s) }
				var ` + test.declaration + `
				func (k subject) Run(work.Item) { k.Data[0] = ` + test.use + ` }`)},
			"other.go": {Data: []byte("package golang; import (`embed`; `fmt`; `slices`)\n" +
				"func other(s []int) {" + test.other + "}")},
		}
		k, log := NewSource(files).Compile(reflect.TypeFor[subject]())
		if (k != nil) != (test.want == "") || !strings.Contains(log.String(), test.want) || len(log) > 1 {
			t.Errorf("%+v, got:\n%s", test, log)
		}
	}
}
