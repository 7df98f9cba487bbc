package profile

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"github.com/kiln/kiln/internal/workbench"
)

const kernel = `kernel void k(global const float *src, global float *dst) {
    int i = get_global_id(0);
    float x = src[i * 100] * src[0] + 1;
    if (i % 4 == 0)
        x = x / 3;
    while (x < 0)
        x = sqrt(x);
    if (src[i] >= 0)
        barrier(CLK_LOCAL_MEM_FENCE);
    dst[i] = x;
}`

func TestCountsAndRemarks(t *testing.T) {
	job := &workbench.Job{
		File: filepath.Join(t.TempDir(), "k.cl"), Global: "128", Local: "32", Messages: io.Discard,
		Arguments: []string{"src=random:12800", "dst=zeros:128"},
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.WriteFile(job.File, []byte(kernel), 0o666))
	s, err := job.Open()
	must(err)
	defer s.Close()
	from, err := s.Snapshot()
	must(err)
	defer from.Free()
	p, err := Take(t.Context(), s, from)
	must(err)
	if p.Groups != 4 || p.Total.Flops != 2*128+32 || p.Traffic != 4*4*128 || !(p.Limits.Flops > 0 && p.Limits.Bytes > 0) {
		t.Errorf("got %+v", p)
	}
	if p.Lanes > 1 {
		for _, want := range []string{
			"25%     5 | ", `line 3 gathers from "src" because the index steps by 100`, "line 6 loops under a mask",
			"line 9 has a barrier",
		} {
			if !strings.Contains(p.String(), want) {
				t.Errorf("no %q in\n%v", want, p)
			}
		}
	}
	var file bytes.Buffer
	must(p.WritePprof(&file))
	read, err := pprof.Parse(&file)
	must(err)
	if sample := read.Sample[1]; sample.Location[0].Line[0].Line != 3 || sample.Value[1] != 256 ||
		sample.Value[3] != 1024 {
		t.Errorf("got %v", read)
	}
}
