package kiln_test

import (
	"archive/zip"
	"bytes"
	"debug/elf"
	"image"
	"image/color"
	"image/jpeg"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/tools/txtar"
)

const modulePath = "github.com/kiln/kiln"

func command(dir string, env []string, args ...string) (string, error) {
	c := exec.Command(args[0], args[1:]...)
	c.Dir, c.Env = dir, append(os.Environ(), append(env, "GOGC=100")...)
	output, err := c.CombinedOutput()
	return string(output), err
}

func run(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	output, err := command(dir, env, args...)
	if err != nil {
		t.Fatalf("%s: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(output)
}

func TestViewIsNoAccessor(t *testing.T) {
	output, err := command(".", nil, "go", "vet", "./testdata/view")
	if err == nil || !strings.Contains(output, "kiln.View[int32]) as kiln.Reader[int32]") {
		t.Errorf("%v\n%s", err, output)
	}
}

// publishedFiles is the part of the module that package kiln needs.
func publishedFiles(t *testing.T) fstest.MapFS {
	const format = `{{if .Module}}{{if .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}}
{{end}}{{range .SFiles}}{{$.Dir}}/{{.}}
{{end}}{{range .EmbedFiles}}{{$.Dir}}/{{.}}
{{end}}{{end}}{{end}}`
	files, here := fstest.MapFS{}, must(os.Getwd())
	for name := range strings.Lines(run(t, ".", nil, "go", "list", "-deps", "-f", format) + "\n" + here + "/go.mod\n" +
		here + "/go.sum") {
		if name = strings.TrimSpace(name); name != "" {
			files[filepath.ToSlash(must(filepath.Rel(here, name)))] = &fstest.MapFile{Data: must(os.ReadFile(name))}
		}
	}
	return files
}

func publishZip(t *testing.T, files fstest.MapFS, folder string) []string {
	versions := filepath.Join(folder, modulePath, "@v")
	succeed(t, os.CopyFS(versions, fstest.MapFS{
		"v0.1.0.info": {Data: []byte(`{"Version": "v0.1.0"}`)}, "v0.1.0.mod": files["go.mod"],
	}))
	out := must(os.Create(filepath.Join(versions, "v0.1.0.zip")))
	archive := zip.NewWriter(out)
	for name, file := range files {
		must(must(archive.Create(modulePath + "@v0.1.0/" + name)).Write(file.Data))
	}
	succeed(t, archive.Close())
	succeed(t, out.Close())
	return []string{"GONOPROXY=none"}
}

func publishGit(t *testing.T, files fstest.MapFS, folder string) []string {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	succeed(t, os.CopyFS(folder, files))
	env := []string{"GONOPROXY=" + modulePath, "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + folder + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + modulePath}
	for _, args := range []string{"init", "add .", "-c user.name=test -c user.email=test@example.com commit -m test",
		"tag v0.1.0"} {
		run(t, folder, env, append([]string{"git"}, strings.Fields(args)...)...)
	}
	return env
}

// TestOutsideModule builds the volume example and testdata/photo.txtar as a module of its own. Its other dependencies
// come from this machine's module cache, so nothing is downloaded.
func TestOutsideModule(t *testing.T) {
	if testing.Short() || runtime.GOOS != "linux" {
		t.Skip("it compiles kiln afresh, and looks into an ELF file")
	}
	files, cached := publishedFiles(t), filepath.Join(run(t, ".", nil, "go", "env", "GOMODCACHE"), "cache", "download")
	for name, publish := range map[string]func(*testing.T, fstest.MapFS, string) []string{"zip": publishZip,
		"git": publishGit} {
		t.Run(name, func(t *testing.T) {
			origin, module, cache, bin := t.TempDir(), t.TempDir(), t.TempDir(), t.TempDir()
			env := append(publish(t, files, origin), "GOPROXY=file://"+origin+",file://"+cached, "GOSUMDB=off",
				"GOMODCACHE="+cache,
				"GOFLAGS=-mod=mod -modcacherw -trimpath -buildvcs=false", "CGO_ENABLED=0", "GOWORK=off")
			succeed(t, os.CopyFS(module, fstest.MapFS{
				"main.go": {Data: must(os.ReadFile("examples/volume/main.go"))},
				"go.mod": {Data: []byte(strings.Replace(string(files["go.mod"].Data), modulePath, "example.com/outside", 1) +
					"require " + modulePath + " v0.1.0\n" +
					"require example.com/go-dither v1.0.0\nreplace example.com/go-dither => ./third\n")},
				"go.sum": files["go.sum"],
			}))
			succeed(t, os.CopyFS(module, must(txtar.FS(must(txtar.ParseFile("testdata/photo.txtar"))))))
			run(t, module, env, "go", "build", "-o", bin, ".", "./photo")
			for _, folder := range []string{origin, module, cache} {
				succeed(t, os.RemoveAll(folder))
			}
			runAlone(t, filepath.Join(bin, "outside"), nil, "the hottest cell is at 1.426")
			runAlone(t, filepath.Join(bin, "photo"), gradientJPEG(t, 61, 45), "2745 pixels are right, in 4 shades")
		})
	}
}

func gradientJPEG(t *testing.T, width, height int) io.Reader {
	picture, file := image.NewRGBA(image.Rect(0, 0, width, height)), new(bytes.Buffer)
	for i := range width * height {
		x, y := i%width, i/width
		picture.SetRGBA(x, y, color.RGBA{uint8(4 * x), uint8(5 * y), uint8(x * y), 255})
	}
	succeed(t, jpeg.Encode(file, picture, nil))
	return file
}

// runAlone runs a static program with no toolchain.
func runAlone(t *testing.T, program string, input io.Reader, want string) {
	binary := must(elf.Open(program))
	isDynamic := func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP || p.Type == elf.PT_DYNAMIC }
	if slices.ContainsFunc(binary.Progs, isDynamic) {
		t.Errorf("%s is not static", program)
	}
	succeed(t, binary.Close())
	alone := exec.Command(program)
	alone.Dir, alone.Env, alone.Stdin = filepath.Dir(program), []string{"PATH=", "GOROOT=" + t.TempDir()}, input
	if output, err := alone.CombinedOutput(); err != nil || !strings.Contains(string(output), want) {
		t.Errorf("%s: %v\n%s", program, err, output)
	}
}
