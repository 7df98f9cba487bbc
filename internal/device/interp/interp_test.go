package interp

import (
	"bytes"
	"context"
	"errors"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
)

func runOn(ctx context.Context, t *testing.T, text string, level check.Level,
	l *launch.Launch) ([]check.Finding, error) {
	module, diagnostics := opencl.Compile(source.NewFile("k.cl", []byte(text)), opencl.Options{})
	if module == nil {
		t.Fatal(diagnostics.String())
	}
	executable, err := New().Load(module.Kernels[0], level)
	if err != nil {
		t.Fatal(err)
	}
	defer executable.Release()
	l.Dims, l.Global[1], l.Global[2] = 1, 1, 1
	return executable.Run(ctx, l)
}

type canceller context.CancelFunc

func (cancel canceller) Write(text []byte) (int, error) {
	cancel()
	return len(text), nil
}

func TestCancellingStopsLoopsAndRanges(t *testing.T) {
	for _, text := range []string{`kernel void k() { printf("x"); for (;;) {} }`, `kernel void k() { printf("x"); }`} {
		ctx, cancel := context.WithCancel(context.Background())
		l := &launch.Launch{Range: launch.Range{Global: [3]uint64{1 << 50}}, Output: canceller(cancel)}
		if findings, err := runOn(ctx, t, text, check.Off, l); !errors.Is(err, context.Canceled) || findings != nil {
			t.Errorf("%s: got %v and %v", text, findings, err)
		}
	}
}

func TestWithoutChecksAccessesStayInTheirObjects(t *testing.T) {
	const text = `kernel void k(global char *a) {
		char few[2] = {1, 1};
		for (int i = -4; i < 8; i++)
			a[i] = few[i] + a[i + 4] + 1;
	}`
	memory := bytes.Repeat([]byte{9}, 12)
	l := &launch.Launch{Range: launch.Range{Global: [3]uint64{1}}, Args: []launch.Arg{{Bytes: memory[4:8]}}}
	findings, err := runOn(context.Background(), t, text, check.Off, l)
	if want := []byte{9, 9, 9, 9, 2, 2, 1, 1, 9, 9, 9, 9}; findings != nil || err != nil || !bytes.Equal(memory, want) {
		t.Errorf("got %v, %v and %v, want %v", findings, err, memory, want)
	}
}
