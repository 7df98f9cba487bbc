package difftest

import (
	"bytes"
	"context"
	_ "embed" // for the peer's script
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/kiln/kiln/internal/testkit/fuzzgen"
)

//go:embed peer.py
var peerScript string

// hangLimit is how long a worker may take over an outcome, besides one launch's timeout, before it counts as hung.
const hangLimit = 20 * time.Second

const workerHung = "the worker hung\n"

// client talks to a worker, and starts another when it has died.
type client struct {
	ctx      context.Context // kills the worker when it ends
	argv     []string
	process  *exec.Cmd
	requests io.WriteCloser
	outcomes *json.Decoder
	stderr   bytes.Buffer
}

func (c *client) start() error {
	process := exec.CommandContext(c.ctx, c.argv[0], c.argv[1:]...)
	process.Env = append(os.Environ(), workerVariable+"=1")
	c.stderr.Reset()
	process.Stderr = &c.stderr
	requests, err := process.StdinPipe()
	if err != nil {
		return err
	}
	outcomes, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return fmt.Errorf("cannot start a worker: %w", err)
	}
	c.process, c.requests, c.outcomes = process, requests, json.NewDecoder(outcomes)
	return nil
}

// stop ends the worker, and returns what it said and how it ended.
func (c *client) stop() string {
	if c.process == nil {
		return ""
	}
	process := c.process
	c.process = nil
	_ = c.requests.Close() // it is the last of the worker that matters, not of the pipe
	defer killAfter(process, time.Second).Stop()
	ending := process.Wait()
	return fmt.Sprintf("%.3000s%v", c.stderr.Bytes(), ending)
}

func killAfter(process *exec.Cmd, wait time.Duration) *time.Timer {
	return time.AfterFunc(wait, func() { _ = process.Process.Kill() }) // which fails only if it has ended
}

// ask passes the outcome for each of r.Configs to take, until that returns false or the worker dies.
func (c *client) ask(r request, take func(Config, outcome) bool) error {
	if c.process == nil {
		if err := c.start(); err != nil {
			return err
		}
	}
	err := json.NewEncoder(c.requests).Encode(r)
	for i, config := range r.Configs {
		var result outcome
		timer := killAfter(c.process, hangLimit+r.Timeout)
		if err == nil {
			err = c.outcomes.Decode(&result)
		}
		hung := !timer.Stop()
		switch {
		case c.ctx.Err() != nil:
			return fmt.Errorf("stopped on %v: %w", config, c.ctx.Err())
		case hung:
			result = outcome{Crash: workerHung + c.stop()}
		case err != nil:
			result = outcome{Crash: c.stop()}
		}
		if !take(config, result) || c.process == nil {
			if c.process != nil && i < len(r.Configs)-1 {
				killAfter(c.process, 0) // its other outcomes may be long in coming
				c.stop()
			}
			return nil
		}
	}
	return nil
}

// askOne returns the outcome in one configuration.
func (c *client) askOne(program *fuzzgen.Case, config Config, timeout time.Duration) (result outcome, err error) {
	err = c.ask(request{program, []Config{config}, timeout}, func(_ Config, got outcome) bool {
		result = got
		return true
	})
	return result, err
}
