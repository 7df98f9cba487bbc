package array

import (
	"errors"
	"strconv"
	"strings"
	"testing"
)

func TestCSVAsPeopleSaveIt(t *testing.T) {
	for _, text := range []string{
		"1.5,2\n-3,4\n", "\ufeff1.5,2\r\n-3,4", "1,5;2\n-3;4\n", "Readings\n\nx,y\n1.5,2\n,\n-3,4\n\n", "1,5\t2\n−3\t4\n",
		`"1,5","2"` + "\n-3, 4,\n", "sep=;\nx;y\n1,5;2\n-3;4\n", "# x y\n 1.5  2\n-3  4\n",
		"\xff\xfe1\x00.\x005\x00,\x002\x00\n\x00-\x003\x00,\x004\x00",
	} {
		table, err := ParseCSV([]byte(text), false)
		if err != nil || strings.Join(table.Cells, " ") != "1.5 2 -3 4" || table.Columns != 2 {
			t.Errorf("%q gives %v, %v", text, table, err)
		}
	}
	for _, text := range []string{"x\n1,5\n2,25\n", "sep=;\n1,5\n2,25\n"} {
		if table, err := ParseCSV([]byte(text), false); err != nil || strings.Join(table.Cells, " ") != "1.5 2.25" {
			t.Errorf("%q gives %v, %v", text, table, err)
		}
	}
}

func TestCSVThatIsWrongOrAmbiguous(t *testing.T) {
	for text, want := range map[string]string{
		"1,5\n2,25\n": "may be two numbers or one", `"1,234",5`: "may part thousands", "1.234,5;2\n": "may part thousands",
		"1,2,3\n4,5\n": "line 1 has 3, and line 2 has 2", "1,2\n3,N/A\n": `line 2 has "N/A" in column 2`, "1,,3": `"" in column 2`,
		"1.5,2\n#DIV/0!,3\n": `line 2 has "#DIV/0!"`, "#N/A\n1\n": `line 1 has "#N/A"`, "x,y,z\n1.5,2,\n": "names 3 columns",
		"1;2\n,-4;3\n": `line 2 has ",-4"`, "a,b\n": "no numbers", ",a,b\n0,1,2\n": "row numbers", "PK\x03\x04\x00\x00x": "zip archive",
	} {
		if _, err := ParseCSV([]byte(text), false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestCSVRowsThatMayBeMeantOtherwise(t *testing.T) {
	for text, want := range map[string]string{
		"about 1.5\n2\n": `line 1, "about 1.5", is passed over`, "１.５\n2\n": "line 1", "(1.5)\n2\n": "line 1", "x1,x2\n1.5,2\n": "",
		"0,1,2\n0.5,1.0,2.0\n": "looks like column numbers", "0,1,2\n0.5,1,2\n": "", "1\n\"\"\n2\n": "line 2 has an empty cell",
	} {
		table, err := ParseCSV([]byte(text), false)
		if err != nil || (len(table.Doubts) == 0) != (want == "") || !strings.Contains(strings.Join(table.Doubts, ""), want) {
			t.Errorf("%q gives %v, %v, want %q", text, table, err, want)
		}
	}
}

func FuzzCSV(f *testing.F) {
	f.Add([]byte("sep=;\nx;y\n1,5;2\n\"-3\";4e1\n"), false)
	f.Add([]byte("1,2\n3,4\n"), true)
	f.Fuzz(func(t *testing.T, raw []byte, wantsWhole bool) {
		table, err := ParseCSV(raw, wantsWhole)
		if err != nil {
			return
		}
		if len(table.Cells) != table.Columns*len(table.Lines) {
			t.Fatalf("%v is not a rectangle", table)
		}
		for _, cell := range table.Cells {
			if _, err := strconv.ParseFloat(cell, 64); errors.Is(err, strconv.ErrSyntax) {
				t.Fatal(err)
			}
		}
	})
}
