package capture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/args"
	"github.com/kiln/kiln/internal/workbench/jobfile"
)

// saver writes one launch's folder, and remembers what went wrong.
type saver struct {
	folder string
	job    jobfile.File
	err    error
}

// Save calls run, which carries out a launch, once whatever happens, and saves the launch's inputs and outputs.
// It returns the job's path.
func (r *Recorder) Save(number int, source Source, kernel *ir.Kernel, l *launch.Launch, run func()) (string, error) {
	s := &saver{}
	if s.folder, s.err = r.newFolder(number, kernel.Label()); s.err != nil {
		run()
		return "", s.err
	}
	s.job.Comment = fmt.Sprintf("Launch %d of a program, with the outputs that it gave.", number)
	s.saveSource(source)
	owners := s.saveInputs(kernel, l)
	run()
	for i, name := range owners {
		if name != "" {
			s.saveOutput(fileStem(kernel, i), &kernel.Params[i], &l.Args[i])
		}
	}
	s.write("job.toml", s.job.Format())
	if s.err != nil {
		return "", errors.Join(s.err, os.RemoveAll(s.folder))
	}
	return filepath.Join(s.folder, "job.toml"), nil
}

func (s *saver) write(name string, contents []byte) {
	path := filepath.Join(s.folder, name)
	if s.err == nil && !filepath.IsLocal(name) {
		s.err = fmt.Errorf("%q would lie outside the job's folder", name)
	}
	if old, err := os.ReadFile(path); s.err == nil && err == nil && !bytes.Equal(old, contents) {
		s.err = fmt.Errorf("two of its files would both be named %q", name)
	}
	if s.err == nil {
		s.err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if s.err == nil {
		s.err = os.WriteFile(path, contents, 0o666)
	}
}

// saveInputs returns, for each parameter that is the first to take some memory, its variable's name.
func (s *saver) saveInputs(kernel *ir.Kernel, l *launch.Launch) []string {
	sizes := func(all [3]uint64) jobfile.Setting {
		return jobfile.Setting{Value: words.Join(all[:l.Dims], ",")}
	}
	saved := jobfile.Launch{Kernel: jobfile.Setting{Value: kernel.Name}, Global: sizes(l.Global)}
	if l.HasLocal() {
		saved.Local = sizes(l.Local)
	}
	if l.Offset != [3]uint64{} {
		saved.Offset = sizes(l.Offset)
	}
	owners := make([]string, len(l.Args))
	for i := range l.Args {
		param, arg := &kernel.Params[i], &l.Args[i]
		setting := jobfile.Setting{Name: param.Name}
		switch {
		case param.Kind == ir.ParamValue && s.job.Source.Value == spirvName: // Debug information leaves fields out.
			setting.Value = args.SpellAllBytes(param.Data, arg.Bytes)
		case param.Kind == ir.ParamValue:
			setting.Value = args.SpellValue(param.Data, arg.Bytes)
		case param.Kind == ir.ParamSampler:
			setting.Value = args.SpellSampler(binary.LittleEndian.Uint32(arg.Bytes))
		case param.Kind == ir.ParamLocal:
			setting.Value = fmt.Sprint("local:", arg.LocalBytes)
		case arg.Bytes == nil:
			setting.Value = "null"
		default:
			if setting.Value = s.findSharer(kernel, l, owners[:i]); setting.Value != "" {
				saved.Arguments = append(saved.Arguments, setting)
				continue
			}
			owners[i], setting.Value = param.Name, s.saveMemory(fileStem(kernel, i)+".bin", param, arg)
		}
		s.job.Variables = append(s.job.Variables, setting)
	}
	s.job.Launches = []jobfile.Launch{saved}
	return owners
}

// fileStem keeps the files of parameters "a" and "A" apart where letter case does not.
func fileStem(kernel *ir.Kernel, i int) string {
	name := kernel.Params[i].Name
	if slices.ContainsFunc(kernel.Params[:i], func(other ir.Param) bool { return strings.EqualFold(other.Name, name) }) {
		return fmt.Sprintf("%s-%d", name, i)
	}
	return name
}

// findSharer names the owner, if any, that has the same memory as the argument after the owners.
func (s *saver) findSharer(kernel *ir.Kernel, l *launch.Launch, owners []string) string {
	param, arg := &kernel.Params[len(owners)], &l.Args[len(owners)]
	for i, name := range owners {
		other := &l.Args[i]
		switch gap := other.DistanceTo(arg); {
		case name == "" || gap >= int64(len(other.Bytes)) || -gap >= int64(len(arg.Bytes)):
		case gap == 0 && len(other.Bytes) == len(arg.Bytes) && other.Image == arg.Image:
			return name
		case !args.IsInput(param) || !args.IsInput(&kernel.Params[i]):
			s.err = fmt.Errorf("arguments %q and %q overlap in part, which a job cannot say", name, param.Name)
		}
	}
	return ""
}

// saveMemory returns the value that reads the memory back.
func (s *saver) saveMemory(name string, param *ir.Param, arg *launch.Arg) string {
	if param.Kind != ir.ParamImage {
		s.write(name, arg.Bytes)
		return "@" + name
	}
	s.write(name, packed(arg))
	format := launch.OrderName(arg.Image.Order) + "-" + launch.TypeName(arg.Image.Type)
	return "@" + name + ":" + words.Join(arg.Image.Extent(), "x") + ":" + strings.ToLower(format)
}

// packed gives an image's pixels without the gaps between its rows.
func packed(arg *launch.Arg) []byte {
	var pixels []byte
	m, extent := &arg.Image, append(arg.Image.Extent(), 1, 1)
	for z := range int64(extent[2]) {
		for y := range int64(extent[1]) {
			pixels = append(pixels, arg.Bytes[z*m.Pitch(2)+y*m.Pitch(1):][:int64(extent[0])*m.Pitch(0)]...)
		}
	}
	return pixels
}

// saveOutput expects memory that did not change to stay so, without a second copy of it.
func (s *saver) saveOutput(stem string, param *ir.Param, arg *launch.Arg) {
	now, expected := arg.Bytes, s.job.Variables[jobfile.Find(s.job.Variables, param.Name)]
	if param.Kind == ir.ParamImage {
		now = packed(arg)
	}
	if before, err := os.ReadFile(filepath.Join(s.folder, stem+".bin")); err != nil || !bytes.Equal(before, now) {
		expected.Value = s.saveMemory(stem+".expected.bin", param, arg)
	} else if args.IsInput(param) {
		return
	}
	s.job.Expect = append(s.job.Expect, jobfile.Expectation{Setting: expected})
}
