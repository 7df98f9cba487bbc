package builtin_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device/cpu"
	"github.com/kiln/kiln/internal/launch"
)

// BenchmarkMaths times the common paths on one thread, with the arguments in cache.
func BenchmarkMaths(b *testing.B) {
	if len(cpu.ISAs()) == 0 {
		b.Skip("this processor has no back end")
	}
	for _, n := range []number{float, double} {
		for _, call := range []string{
			"x", "exp(x)", "exp2(x)", "log(x)", "pow(x, x)", "sin(x)", "cos(x)", "tan(x)", "atan(x)", "atan2(x, 1 - x)",
			"asin(x)", "tanh(x)", "erf(x)", "rsqrt(x)", "cbrt(x)", "fmod(5 * x, 1 - x)", "hypot(x, 1 - x)",
			"normalize((T3)(x, 1 - x, 2)).y", "clamp(x, 1 - x, x * x)", "convert_uchar_sat_rte(x * 300)",
		} {
			b.Run(n.name+"/"+call, func(b *testing.B) { timeCall(b, n, strings.ReplaceAll(call, "T", n.name)) })
		}
	}
}

func timeCall(b *testing.B, n number, call string) {
	const count = 8192
	kernel := compile(b, fmt.Sprintf("kernel void k(global const %s *in, global %[1]s *out) {"+
		"%[1]s x = in[get_global_id(0)]; out[get_global_id(0)] = %s; }", n.name, call)).Kernels[0]
	d, err := cpu.New(cpu.Options{Threads: 1})
	if err != nil {
		b.Fatal(err)
	}
	executable, err := d.Load(kernel, check.Safe)
	if err != nil {
		b.Fatal(err)
	}
	defer executable.Release()
	var in []byte
	for i := range count {
		in = binary.LittleEndian.AppendUint64(in, n.encode((float64(i*37%count)+0.5)/count))[:(i+1)*n.bits/8]
	}
	out := make([]byte, len(in))
	for b.Loop() {
		if _, err := executable.Run(context.Background(), &launch.Launch{
			Range: launch.Range{Dims: 1, Global: [3]uint64{count, 1, 1}},
			Args:  []launch.Arg{{Bytes: in}, {Bytes: out}},
		}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/value")
}
