package args

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"io"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/array"
)

const structs = `
typedef struct { int id; float price; int qty; } Row;
typedef struct { float3 pos; float unit_mass; } Body;
typedef struct { char name[2]; short grid[2][2]; struct { uchar a, A; } in; int pad; } Mixed;
typedef struct { union { int i; float f; }; long n; } Either;
`

// param is a pointer to a type, or an image.
func param(t *testing.T, typeName string) *ir.Param {
	declaration := "global " + typeName + " *x"
	if typeName == "image2d_t" {
		declaration = "image2d_t x"
	}
	text := structs + "kernel void k(" + declaration + ") {}"
	module, diagnostics := opencl.Compile(source.NewFile("k.cl", []byte(text)), opencl.Options{})
	if module == nil {
		t.Fatal(diagnostics)
	}
	return &module.Kernels[0].Params[0]
}

// reading is a file given to a parameter. want is its extent and elements, or after a "!" part of its refusal.
type reading struct{ typeName, file, contents, want string }

func (r reading) load(t *testing.T) (*Data, error) {
	path, _, _ := SplitFile(r.file)
	if err := os.WriteFile(path, []byte(r.contents), 0o600); err != nil {
		t.Fatal(err)
	}
	d, err := Scope(nil).Load(param(t, r.typeName), r.file, nil)
	if err == nil {
		t.Cleanup(d.Free)
	}
	return d, err
}

func (r reading) check(t *testing.T) (d *Data) {
	t.Helper()
	d, err := r.load(t)
	got := fmt.Sprint(err)
	if err == nil {
		got = words.Join(d.Extent, "x") + ":"
		for i := range d.Len() {
			got += " " + d.Spell(d.Bytes, i)
		}
	}
	cause, isRefused := strings.CutPrefix(r.want, "!")
	if isRefused && !strings.Contains(got, cause) || !isRefused && got != r.want {
		t.Errorf("%s %q for %s:\ngot  %s\nwant %s", r.file, r.contents, r.typeName, got, r.want)
	}
	return d
}

// checkAll also writes what was read to a file of the same kind, which must read as the same.
func checkAll(t *testing.T, readings []reading) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, r := range readings {
		d := r.check(t)
		if d == nil {
			continue
		}
		path, _, _ := SplitFile(r.file)
		format, _ := array.FormatOf(path)
		var written bytes.Buffer
		write, err := d.Writer(format, io.Discard)
		if err == nil {
			err = write(&written)
		}
		if err != nil {
			t.Fatal(err)
		}
		r.contents = written.String()
		r.check(t)
	}
}

func raw(values ...any) string {
	var all []byte
	for _, value := range values {
		all, _ = binary.Append(all, binary.LittleEndian, value)
	}
	return string(all)
}

func npy(descr, shape string, values ...any) string {
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': %s}", descr, shape)
	return "\x93NUMPY\x01\x00" + raw(uint16(len(header))) + header + raw(values...)
}

// record is a file of one record, whose fields are given as name:type or name:type:shape.
func record(fields string, values ...any) string {
	var list []string
	for field := range strings.FieldsSeq(fields) {
		parts := strings.Split(field, ":")
		list = append(list, fmt.Sprintf("('%s', '%s', %s)", parts[0], parts[1], strings.Join(parts[2:], "")))
	}
	return npy("["+strings.Join(list, ", ")+"]", "(1,)", values...)
}

const row = "1: {id=1,price=2.5,qty=3}"

func TestRecordsBindByName(t *testing.T) {
	const x, body = "x.npy", "1: {pos=1,2,3,unit_mass=4}"
	one, price, three := int32(1), float32(2.5), int32(3)
	checkAll(t, []reading{
		{"Row", x, record("id:<i4 price:<f4 qty:<i4", one, price, three), row},
		{"Row", x, record("price:<f4 ID:<i4 qty:<i4", price, one, three), row},
		{"Row", x, record("qty:<f8 id:|u1 :|V3 price:<f8", 3.0, []byte{1, 9, 9, 9}, 2.5), row},
		{"Row", x, record("id:>i4 price:>f4 qty:>i4", []byte{0, 0, 0, 1, 0x40, 0x20, 0, 0, 0, 0, 0, 3}), row},
		{"Row", x, record("f0:<i8 f1:<f4 f2:<i4", int64(1), price, three), row},
		{"Row", x, record("id:<i4 price:<f8 qty:<i4", one, 0.1, three), "!price = 0.1 (float64), which float32 cannot"},
		{"Row", x, record("id:<i4 price:<i8 qty:<i4", one, int64(1<<53+1), three), "!float32 cannot hold"},
		{"Row", x, record("id:<f4 price:<f4 qty:<i4", price, price, three), "!id = 2.5 (float32), which int32 cannot"},
		{"Row", x, record("id:<f8 price:<f4 qty:<i4", math.NaN(), price, three), "!id = NaN"},
		{"Row", x, record("id:<u4 price:<f4 qty:<i4", uint32(3e9), price, three), "!id = 3000000000"},
		{"Row", x, record("id:<i4 cost:<f4 qty:<i4", one, price, three), row},
		{"Row", x, record("key:<i4 cost:<f4 n:<i4", one, price, three), row},
		{"Row", x, record("qty:<i4 cost:<f4 id:<i4", one, price, three), `!it has "cost" where Row has "price"`},
		{"Row", x, record("f0:<f4 f1:<i4 f2:<i4", float32(2), one, three), `!it has "f0", "f1", "f2" where`},
		{"Body", x, record("pos:<f4:(4,) unit_mass:<f4 _:<f4:(3,)", []float32{1, 2, 3, 0, 4, 0, 0, 0}), body},
		{"Row", x, record("id:<i4 price:<f4", one, price), `!it lacks "qty"`},
		{"Row", x, record("id:<i4 price:<f4 qty:<i4 age:<i4", one, price, three, one), `!"age", which Row has not`},
		{"Row", x, npy("'|V12'", "(1,)", one, price, three), row},
		{"Row", x, npy("'|V8'", "(1,)", one, price), "!its records have 8 bytes"},
		{"Body", x, record("unit_mass:<f4 pos:<f4:(3,)", []float32{4, 1, 2, 3}), body},
		{"Body", x, record("x:<f4 y:<f4 z:<f4 UnitMass:<f4", []float32{1, 2, 3, 4}), body},
		{"Mixed", x, npy("[('in', [('A', '|u1'), ('a', '|u1')]), ('grid', '<i2', (4,)), ('name', '|S2')]", "(1,)",
			[]byte{6, 5}, []int16{1, 2, 3, 4}, []byte{'a', 200}),
			"1: {name={{97},{-56}},grid={{{{1},{2}}},{{{3},{4}}}},in={a=5,A=6},pad=0}"},
		{"Either", x, record("n:<i4 i:<i4", three, int32(0)), "1: {={i=0,f=0},n=3}"},
		{"float2", x, record("y:<f4 x:<f8", price, 1.0), "1: 1,2.5"},
		{"float3", x, npy("[(('x', 's0'), '<f4'), (('y', 's1'), '<f4'), (('z', 's2'), '<f4'), ('padding0', '<f4')]",
			"(1,)", []float32{1, 2, 3, 0}), "1: 1,2,3"},
		{"int2", x, record("re:<i4 im:<i4", one, three), "1: 1,3"},
		{"int2", x, record("a:<i4 b:<i4 c:<i4 d:<i4", one, one, one, one), `!it has "a", "b", "c", "d" where`},
	})
}

func TestArraysMustFit(t *testing.T) {
	const x = "x.npy"
	bytesOfRow := []byte(raw(int32(1), float32(2.5), int32(3)))
	checkAll(t, []reading{
		{"Row", x, npy("'|u1'", "(12,)", bytesOfRow), row},
		{"Row", x, npy("'<f4'", "(1, 3)", bytesOfRow), row},
		{"Row", x, npy("'<u4'", "(3,)", bytesOfRow), row},
		{"Row", x, npy("'<u4'", "(3,)", []uint32{1, 2, 3e9}), "!number 2 of the array is 3000000000"},
		{"Row", x, npy("'<f8'", "(1, 3)", []float64{1, 2.5, 3}), "!float64, which no field of Row has"},
		{"int", x, npy("'<u4'", "(2,)", []uint32{1, 1<<31 - 1}), "2: 1 2147483647"},
		{"int", x, npy("'<u4'", "(2,)", []uint32{1, 3e9}), "!3000000000, which does not fit int32"},
		{"ushort2", x, npy("'<i2'", "(2,)", []int16{1, -1}), "!-1, which does not fit uint16"},
		{"image2d_t", x + ":r8ui", npy("'|i1'", "(1, 1)", int8(-1)), "!does not fit uint8"},
		{"int3", x, npy("'<i4'", "(2, 3)", []int32{1, 2, 3, 4, 5, 6}), "2: 1,2,3 4,5,6"},
		{"uint3", x, npy("'<i4'", "(1, 3)", []int32{1, -2, 3}), "!column 1 = -2"},
		{"Body", x, npy("'<f4'", "(1, 4)", []float32{1, 2, 3, 4}), "1: {pos=1,2,3,unit_mass=4}"},
		{"int", "x.dat", npy("'<i4'", "(1,)", int32(7)), "1: 7"},
	})
}

func TestColumnsBindByName(t *testing.T) {
	const x = "x.csv"
	checkAll(t, []reading{
		{"Row", x, "1,2.5,3\n", row},
		{"Row", x, "QTY, Id ,price (EUR)\n3,1,2.5\n", row},
		{"Row", x, "Price list\n\nqty;id;price_eur\n[pcs];[-];[EUR]\n3;1;2,5\n", row},
		{"Row", x, "qty id price (EUR)\n3 1 2.5\n", row},
		{"Row", x, "# qty,id,price\n3,1,2.5\n", row},
		{"Row", x, "# qty id price\n3,1,2.5\n", row},
		{"Row", x, "# the id and price of each\ncol1,col2,col3\n1,2.5,3\n", row},
		{"Row", x, "value\n1\n2.5\n3\n", row},
		{"Row", x, "qty,id,cost\n3,1,2\n", `!line 1 does not suit: it has "cost" where Row has "price"`},
		{"Row", x, "# qty,id,cost\n3,1,2\n", `!it has "cost"`},
		{"Row", x, "# id price qty\nqty,id,cost\n3,1,2\n", `!it has "cost"`},
		{"Row", x, "key,cost,amount\n1,2.5,3\n", row},
		{"Row", x, "id,cost,qty\n1,2.5,3\n", row},
		{"Row", x, "qty,id,price\npcs,-,EUR\n3,1,2.5\n", row},
		{"Row", x, "# columns: qty id price\n3 1 2.5\n", row},
		{"Row", x, "id,amount,cost\n1,3,2\n", `!it has "amount", "cost" where`},
		{"Row", x, "Quantity,item_id,cost\n3,1,2\n", `!it has "Quantity", "item_id", "cost" where`},
		{"Row", x, "id\n1\n2\n3\n", `!it lacks "price", "qty"`},
		{"int", x, "1,000\n2,500\n", "!thousands are parted"},
		{"int2", x, "1,100\n2,500\n", "2: 1,100 2,500"},
		{"Row", x, "id,price (EUR),price (USD)\n3,1,2\n", `!both "price (EUR)" and "price (USD)" stand for "price"`},
		{"Row", x, "qty,id\n3,1,2\n", "!2 titles for 3 columns"},
		{"Row", x, "id,price,qty,a,b,c\n1,2,3,4,5,6\n", `!"a", "b", "c", which Row has not`},
		{"Row", x, "id,price,qty\n3000000000,1,2\n", "!x.csv:2: 3000000000 is outside the range of int32"},
		{"Body", x, "Unit Mass [kg],pos_z,pos.y,x\n4,3,2,1\n", "1: {pos=1,2,3,unit_mass=4}"},
		{"int3", x, "z (m),x (m),y (m)\n3,1,2\n", "1: 1,2,3"},
		{"int2", x, "lat,lon\n1,2\n", "1: 1,2"},
		{"int2", x, "y,time\n1,2\n", `!"time" where int2 has "x"`},
		{"int2", x, "x,y,z,w\n1,2,3,4\n", `!"z", "w", which int2 has not`},
		{"int", x, "done\nTRUE\nfalse\n0x10\n", "3: 1 0 16"},
		{"float", x, "Sensor 1\nNaN\n1e-60\n", "2: NaN 0"},
		{"half", x, "70000\n", "!too large for float16"},
	})
}

func TestNumbersAsTextUnderAnyName(t *testing.T) {
	checkAll(t, []reading{
		{"float", "x.txt", "1.5\n2.5\n3.5\n", "3: 1.5 2.5 3.5"},
		{"float", "x.dat", "# Gr\xf6\xdfe\r 1.5  2\r-3 4e0\r", "2x2: 1.5 2 -3 4"},
		{"short", "x", "12", "1: 12"},
		{"int", "x.out", "\xff\xfe1\x00\n\x002\x00", "2: 1 2"},
		{"float", "x.txt", "1.5V\n2.5V\n", "!a file named .bin gives its bytes"},
		{"int", "x.txt", "NULL\nNULL\n", `!line 1 has "NULL"`},
		{"float", "x.json", `[1.5, "nan", true]`, "3: 1.5 NaN 1"},
		{"long", "x.json", `{"data": [[1, 2, 3], [4, 5, 9007199254740993]]}`, "3x2: 1 2 3 4 5 9007199254740993"},
		{"int2", "x.json", `[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]`, "2x2: 1,2 3,4 5,6 7,8"},
		{"Row", "x.jsonl", `{"qty": 3, "id": 1, "price": 2.5}`, row},
		{"Row", "x.json", `{"rows": [{"qty": 3, "id": 1, "price": 2.5}]}`, row},
		{"Row", "x.json", `[{"id": 1}, {"id": 2}, {"id": 3}]`, `!it lacks "price"`},
		{"int", "x.json", `[{"id": 1}, {"id": 2}]`, "2: 1 2"},
		{"int2", "x.json", `{"data": [[1, 2, 3], [4, 5, 6]]}`, "!its rows have 3 numbers"},
		{"Body", "x.json", `[{"unit_mass": 4, "pos": [1, 2, 3]}]`, "1: {pos=1,2,3,unit_mass=4}"},
		{"Row", "x.json", `[{"a": 3, "b": 1, "c": 2}]`, `!it has "a", "b", "c" where`},
		{"float", "x.json", `{"width": 2, "data": [1, 2]}`, "!it has several keys"},
		{"image2d_t", "x.txt:r32i", "1 2\n3 4\n", "2x2: 1 2 3 4"},
		{"float", "x.gz", "\x1f\x8b\x08\x00", "!it is compressed with gzip"},
		{"float", "x.json", "", "!it holds no numbers"},
		{"short", "x.txt", "1\x00\n\x002\x00", "!UTF-16 with a byte-order mark"},
		// These stay bytes.
		{"char", "x.txt", "1\n", "2: 49 10"},
		{"uchar2", "x.json", "[]", "1: 91,93"},
		{"ushort", "x.bin", "1\n", "1: 2609"},
		{"float", "x.txt", raw(float32(1.5), float32(2)), "2: 1.5 2"},
		{"int", "x.dat", raw(int32('1')), "1: 49"},
		{"float", "x.dat", raw(float32(3.8)), "1: 3.8"},
		{"ushort", "x.words", "a\n", "1: 2657"},
	})
}

func TestPicturesMustFit(t *testing.T) {
	encode := func(picture image.Image) string {
		var file bytes.Buffer
		if err := png.Encode(&file, picture); err != nil {
			t.Fatal(err)
		}
		return file.String()
	}
	const x = "x.png"
	two := image.Rect(0, 0, 2, 1)
	colour := encode(&image.NRGBA{Pix: []byte{1, 2, 3, 255, 4, 5, 200, 255}, Stride: 8, Rect: two})
	deep := encode(&image.Gray16{Pix: []byte{0, 1, 0xff, 0xff}, Stride: 4, Rect: two})
	checkAll(t, []reading{
		{"uchar3", x, colour, "2x1: 1,2,3 4,5,200"},
		{"image2d_t", x + ":bgra-unorm_int8", colour, "2x1: 3,2,1,255 200,5,4,255"},
		{"image2d_t", x + ":rgb-unorm_short_565", colour, "!does not suit"},
		{"char3", x, colour, "!pixel (1, 0) has the 8-bit sample 200, which does not fit int8"},
		{"short", x, deep, "!65535, which does not fit int16"},
		{"uchar", x, deep, "!16-bit sample 1, which does not fit uint8: take it as ushort"},
		{"float", x, deep, "2x1: 1.5259022e-05 1"},
	})
}
