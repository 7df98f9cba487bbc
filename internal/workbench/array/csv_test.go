package array

import (
	"strings"
	"testing"
)

func TestCSVAsPeopleSaveIt(t *testing.T) {
	for _, text := range []string{
		"1.5,2\n-3,4\n", "\ufeff1.5,2\r\n-3,4", "1,5;2\n-3;4\n", "Readings\n\nx,y\n1.5,2\n,\n-3,4\n\n", "1,5\t2\n−3\t4\n",
		`"1,5","2"` + "\n-3, 4,\n", "sep=;\nx;y\n1,5;2\n-3;4\n", "# x y\n 1.5  2\n-3  4\n",
		"t,v\ns,m/s\n1.5,2\n-3,4\n", "1.5\t2\n-3 4\n", "1.5 2\n# the \"odd\", one\n-3 4\n", "[m],[s]\n1.5,2\n-3,4\n",
		"\xff\xfe1\x00.\x005\x00,\x002\x00\n\x00-\x003\x00,\x004\x00",
	} {
		table, err := ParseText([]byte(text), false)
		if err != nil || strings.Join(table.Cells, " ") != "1.5 2 -3 4" || table.Columns != 2 {
			t.Errorf("%q gives %v, %v", text, table, err)
		}
	}
	for _, text := range []string{
		"x\n1,5\n2,25\n", "sep=;\n1,5\n2,25\n", "error\n1.5\n2.25\n\n", "1.5\n\n2.25\n", "x\r\r\n1.5\r\r\n2.25\r\r\n",
		"#one\n#two\n1.5\n2.25\n",
	} {
		if table, err := ParseText([]byte(text), false); err != nil || strings.Join(table.Cells, " ") != "1.5 2.25" {
			t.Errorf("%q gives %v, %v", text, table, err)
		}
	}
}

func TestTextThatIsWrongOrAmbiguous(t *testing.T) {
	for text, want := range map[string]string{
		"1,5\n2,25\n":               "may be two numbers or one",
		`"1,234",5`:                 "may part thousands",
		"1.234,5;2\n":               "may part thousands",
		"1,2,3\n4,5\n":              "line 1 has 3, and line 2 has 2",
		"1,,3":                      `"" in column 2`,
		"1;2\n,-4;3\n":              `line 2 has ",-4"`,
		"a,b\n":                     "no numbers",
		"x,y,z\n1.5,2,\n":           "names 3 columns",
		",a,b\n0,1,2\n":             "row numbers",
		"0,1,2\n0.5,1.0,2.0\n":      "the column numbers that pandas writes",
		"PK\x03\x04\x00\x00x":       "zip archive",
		"1\x00\n\x002\x00":          "UTF-16 with a byte-order mark",
		"1\n\"\"\n2\n":              "line 2 is empty",
		"x\n1\n\n2\n":               "line 3 is empty",
		"x\n\"1,234\"\n567\n":       "may part thousands",
		"x\n1,234\n5,678\n":         "may part thousands",
		"1,234\n567\n":              "may part thousands",
		"1 000\n2 500\n":            "thousands are parted",
		"x\n1,234.5\n":              "thousands are parted",
		"\"x\"\n\"1\" 5\n\"2\" 7\n": "row numbers",
		"1.5 2\n3.5,4\n":            "lines 1 and 2 part their numbers in different ways",
		"a,b\nNULL,x\n1.5,2\n":      `line 2 has "NULL"`,
		"a,b\nvoid,void\n1,2\n":     `line 2 has "void"`,
		"1,2\n3,N/A\n":              `line 2 has "N/A" in column 2`,
		"1.5,2\n#DIV/0!,3\n":        `line 2 has "#DIV/0!"`,
		"#N/A\n1\n":                 `line 1 has "#N/A"`,
		"None\n1\n":                 `line 1 has "None"`,
		"-\n1\n":                    `line 1 has "-"`,
		"value\nNULL\n2\n":          `line 2 has "NULL"`,
		"value\n\n<NA>\n2\n":        `line 3 has "<NA>"`,
		"a,b\n,n.a.\n1.5,2\n":       `line 2 has ""`,
		"a,b\n1.5,2\nNULL,NULL\n":   `line 3 has "NULL" in column 1`,
		"value\noffline\n2\n":       `line 2 has "offline", which may be a header or a value`,
		"about 1.5\n2\n":            `line 1 has "about 1.5"`,
		"１.５\n2\n":                  "line 1",
		"$1,5%\n2.5,3\n":            `line 1 has "$1"`,
		"[1,\n2,\nnull]":            "row 3, on line 3, has null",
		"[[1,2],[3]]":               "row 2, on line 1, differs from the first",
		"[[[1,2],[3]]]":             "its arrays differ in length",
		`[{"a":1},{"b":2}]`:         "differs from the first",
		`["one"]`:                   `"one", which is not a number`,
		"[1,2":                      "cut short",
		"[1]\n[2]":                  "line 2 has more",
		"[1,\n2 3]":                 "is not that from line 2 on",
		"[]":                        "no numbers",
	} {
		if _, err := ParseText([]byte(text), false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add([]byte(`[{"a": [1, "nan"], "b": true}]`), false)
	f.Add([]byte("sep=;\nx;y\n1,5;2\n\"-3\";4e1\n"), false)
	f.Add([]byte("1,2\n3,4\n"), true)
	f.Fuzz(func(t *testing.T, raw []byte, wantsWhole bool) {
		table, err := ParseText(raw, wantsWhole)
		if err != nil {
			return
		}
		if len(table.Cells) != table.Columns*len(table.Lines) {
			t.Fatalf("%v is not a rectangle", table)
		}
		for _, cell := range table.Cells {
			if !isNumber(cell) || strings.Contains(cell, ",") {
				t.Fatalf("%q is not a number", cell)
			}
		}
	})
}
