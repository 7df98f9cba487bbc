package array

import (
	"bytes"
	"errors"
	"image"
	"image/jpeg"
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
		"a,b\n": "no numbers", ",a,b\n0,1,2\n": "row numbers", "PK\x03\x04\x00\x00x": "zip archive",
	} {
		if _, err := ParseCSV([]byte(text), false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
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

func TestJPEG(t *testing.T) {
	var file bytes.Buffer
	red := &image.RGBA{Pix: bytes.Repeat([]byte{200, 40, 40, 255}, 16*8), Stride: 64, Rect: image.Rect(0, 0, 16, 8)}
	if err := jpeg.Encode(&file, red, &jpeg.Options{Quality: 100}); err != nil {
		t.Fatal(err)
	}
	picture, err := DecodeJPEG(file.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	a, err := picture.Array(Byte, 4)
	if err != nil {
		t.Fatal(err)
	}
	defer a.Free()
	for i, want := range red.Pix {
		if gap := int(a.Bytes[i]) - int(want); gap < -2 || gap > 2 {
			t.Fatalf("byte %d is %d, want %d", i, a.Bytes[i], want)
		}
	}
	if _, err := DecodeJPEG(file.Bytes()[:file.Len()/2]); err == nil {
		t.Error("half a file was read")
	}
}
