package x86

import (
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/backend"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

func compileText(t *testing.T, target backend.Target, text string) *backend.Code {
	t.Helper()
	f, err := ir.Parse(text)
	if err == nil {
		err = ir.Verify(f)
	}
	if err != nil {
		t.Fatal(err)
	}
	code, err := target.Compile(f, backend.Options{Listing: true})
	if err != nil {
		t.Fatal(err)
	}
	return code
}

// sumOfPositives tests at the top of its loop, and has a cold block that needs particular registers.
const sumOfPositives = `func sum stage=machine
b0:
  v0:i64 = frame
  v1:i64 = fixed #8
  jump b1
b1: from b0 b4
  v2:i64 = phi 0:i64, v13
  v3:f32xN = phi 0:f32xN, v12
  v4:bool = lts v2, v1
  branch v4 b2 b5
b2: from b1
  v5:f32xN = read v0, v2 #64 mem=f32 scale=4
  v6:boolxN = flt 0:f32xN, v5
  v7:bool = any v6
  branch v7 b4 b3
b3: from b2 cold
  v8:i64 = divu v1, v2
  v9:void = write v0, 0:i64, v8 mem=i64 scale=1
  jump b4
b4: from b2 b3
  v10:f32xN = fneg v5
  v11:f32xN = fma v10, 3:f32xN, v3
  v12:f32xN = select v6, v11, v3
  v13:i64 = add v2, N:i64
  jump b1
b5: from b1
  v14:voidxN = write v0, 0:i64, v3 #64 mem=f32 scale=1
  return
`

func TestLoopHasNothingToSpare(t *testing.T) {
	for _, c := range []struct {
		isa         ISA
		lanes, want string
	}{
		{AVX2, "8", "vmovups vcmpps vtestps je vfnmadd213ps vblendvps add cmp jl"},
		{AVX512, "16", "vmovups vcmpps kortestw je vfnmadd231ps add cmp jl"},
	} {
		listing := compileText(t, New(c.isa), strings.ReplaceAll(sumOfPositives, "N", c.lanes)).Listing
		_, loop, _ := strings.Cut(listing, ".balign 32\n")
		var got []string
		for line := range strings.Lines(loop) {
			if line[0] == '\t' && !slices.Contains(got, "jl") {
				got = append(got, strings.Fields(line)[0])
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%v: want the loop to be %s\n%s", c.isa, c.want, listing)
		}
	}
}

func TestListingQuotesTheSource(t *testing.T) {
	f := estimates(8)
	f.Entry().Values[2].Pos = source.Pos{File: &source.File{Name: "k.cl", Text: "\n  y = rsqrt(x);\n"}, Line: 2, Column: 7}
	code, err := New(AVX2).Compile(f, backend.Options{Listing: true})
	want := "\t# k.cl:2: y = rsqrt(x);\n\tvrsqrtps ymm0, ymmword ptr [rbp]\n"
	if err != nil || !strings.Contains(code.Listing, want) {
		t.Errorf("got %v and\n%s\nwant it to hold\n%s", err, code.Listing, want)
	}
}
