package report

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image/png"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/tune"
)

const markup = `</code></pre></script><img id=injected src=x>`

const kernel = `kernel void shade(global const uchar *src, global uchar *dst) { // ` + markup + `
    int at = get_global_id(1) * 16 + get_global_id(0);
    dst[at] = src[at] * src[at] / 3 + 1;
}`

// inspection looks at the page in a frame of each width, under the page's own policy, as a reader would.
const inspection = `<pre id=out></pre><script>
for (const width of [1300, 360]) {
  const frame = Object.assign(document.createElement("iframe"), {src: "report.html", width, height: 800});
  frame.onload = () => {
    const page = frame.contentDocument, count = (selector) => page.querySelectorAll(selector).length;
    page.getElementById("f0-2").click();
    [...page.querySelectorAll("button")].at(-1).click();
    const checks = {
      fits: page.documentElement.scrollWidth <= width,
      tied: page.querySelector(".listing:not([hidden]) .chosen")?.textContent.includes("globalid"),
      text: !page.getElementById("injected") && page.getElementById("f0-1").textContent.includes("<img id=injected"),
      pictures: [...page.images].filter((image) => image.naturalWidth === 16).length === 3,
      charts: count("#roofline circle") === 1 && count("#tuning .timed") === 2 && count("#tuning .refused") === 1,
      reasons: page.querySelector("#tuning details").textContent.includes("does not divide"),
      wraps: [...page.querySelectorAll("#source .scroll")].every((pane) => pane.scrollWidth <= pane.clientWidth),
      offline: frame.contentWindow.performance.getEntriesByType("resource").length === 0,
    };
    out.textContent += "[" + width + " fails:" + Object.keys(checks).filter((name) => !checks[name]) + "]";
  };
  document.body.append(frame);
}
</script>`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newJob(t *testing.T, size string) *workbench.Job {
	job := &workbench.Job{
		File: filepath.Join(t.TempDir(), "a&b.cl"), Global: "16,8", Messages: io.Discard, Printed: io.Discard,
		Arguments: []string{"src=random:" + size, "dst=like:src"},
	}
	must(t, os.WriteFile(job.File, []byte(kernel), 0o666))
	return job
}

func TestAFindingStandsAtItsLine(t *testing.T) {
	r, err := Gather(t.Context(), newJob(t, "100"))
	must(t, err)
	var page strings.Builder
	must(t, r.Write(&page))
	_, row, _ := strings.Cut(page.String(), `<tr id="f0-3"`)
	row, _, _ = strings.Cut(row, "</tr>")
	if !strings.Contains(row, `<p class="finding">out-of-bounds`) || strings.Contains(page.String(), markup) {
		t.Errorf("got\n%s", &page)
	}
}

func gather(t *testing.T, text string, arguments ...string) *Report {
	job := &workbench.Job{File: filepath.Join(t.TempDir(), "a.cl"), Global: "16", Arguments: arguments,
		Messages: io.Discard, Printed: io.Discard}
	must(t, os.WriteFile(job.File, []byte(text), 0o666))
	r, err := Gather(t.Context(), job)
	must(t, err)
	return r
}

func TestRenumberedLinesKeepTheirText(t *testing.T) {
	r := gather(t, "kernel void k(global int *dst) {\n#line 40\n    dst[16] = 1;\n}\n", "dst=zeros:16")
	if line := r.Sources[0].Lines[2]; len(r.Sources) != 1 || len(line.Findings) != 1 ||
		!slices.ContainsFunc(r.Listings[len(r.Listings)-1].Blocks, func(b codeBlock) bool { return b.ID == line.ID }) {
		t.Errorf("got %+v", r.Sources[0])
	}
}

func TestEachShapeOfDataIsShown(t *testing.T) {
	r := gather(t, `typedef struct { int a; float2 b; } S;
		kernel void k(global const float *src, global float *dst, global S *one, global uchar *thin) {
			int i = get_global_id(0);
			dst[i] = i == 5 ? NAN : 2 * src[i];
			one->b.y = 0.5f;
			dst[0] = src[1000]; // A fault spares the test a profile.
		}`, "src=iota:16", "dst=like:src", "one=zeros:1", "thin=zeros:4096x2")
	var got []string
	for _, f := range r.Figures {
		switch {
		case f.Plot != nil:
			got = append(got, fmt.Sprint(f.Detail, f.Plot.NotFinite))
		case f.Picture != "":
			_, data, _ := strings.Cut(string(f.Picture), ",")
			config, err := png.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(data)))
			got = append(got, fmt.Sprint(config.Width, config.Height, err))
		default:
			got = append(got, f.Values)
		}
	}
	want := []string{
		"16 of float, from 0 to 15[]", "16 of float, from 0 to 30[85]",
		"15 of 16 differ, by at most 15, and 1 by NaN or infinity[85]",
		"[0] {a=0,b=0,0.5}", "512 64 <nil>",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestADifferenceInAnySliceCounts(t *testing.T) {
	r := gather(t, "kernel void k(global const int *src, global int *dst) { dst[47] = 3 + src[1000]; }", "src=zeros:4x4x3",
		"dst=like:src")
	got := r.Figures[1].Detail + "; " + r.Figures[2].Detail
	if got != "4 x 4 x 3 of int, from 0 to 0, in slice 1; 1 of 48 differ, by at most 3" {
		t.Errorf("got %q", got)
	}
}

func TestInChromium(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("this needs chromium on the path")
	}
	job := newJob(t, "128")
	r, err := Gather(t.Context(), job)
	must(t, err)
	r.Tuning, err = tune.Search(t.Context(), job, tune.Options{Try: []string{"local=4x4,8x2,5x1"}, Budget: time.Hour})
	must(t, err)
	var page bytes.Buffer
	must(t, r.Write(&page))
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "report.html"), page.Bytes(), 0o666))
	must(t, os.WriteFile(filepath.Join(folder, "inspect.html"), []byte(inspection), 0o666))
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + filepath.Join(folder, "profile"),
		"--allow-file-access-from-files", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium has none for root.
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, chromium, append(args, filepath.Join(folder, "inspect.html"))...).Output()
	must(t, err)
	results, _, _ := strings.Cut(string(dom), "</pre>")
	if !strings.Contains(results, "[1300 fails:]") || !strings.Contains(results, "[360 fails:]") {
		t.Errorf("got %s", results)
	}
}
