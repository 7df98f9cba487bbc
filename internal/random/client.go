package random

import (
	"bytes"
	_ "embed" // for the peer's script
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

//go:embed peer.py
var peerScript string

// patience is how long a worker may take over an outcome, besides its launches' timeouts, before it counts as hung.
const patience = 30 * time.Second

// client talks to a worker, and starts another when it has died.
type client struct {
	argv     []string
	process  *exec.Cmd
	requests io.WriteCloser
	outcomes *json.Decoder
	stderr   bytes.Buffer
}

func (c *client) start() error {
	process := exec.Command(c.argv[0], c.argv[1:]...)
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

// ask returns an outcome for each of r.Configs, or fewer if the last one is a crash.
func (c *client) ask(r request) ([]outcome, error) {
	if c.process == nil {
		if err := c.start(); err != nil {
			return nil, err
		}
	}
	if err := json.NewEncoder(c.requests).Encode(r); err != nil {
		return []outcome{{Crash: c.stop()}}, nil
	}
	var outcomes []outcome
	for range r.Configs {
		var result outcome
		timer := killAfter(c.process, patience+r.Timeout*time.Duration(len(r.Case.Launches)))
		err := c.outcomes.Decode(&result)
		if hung := !timer.Stop(); hung {
			return append(outcomes, outcome{Crash: "the worker hung\n" + c.stop()}), nil
		}
		if err != nil {
			return append(outcomes, outcome{Crash: c.stop()}), nil
		}
		outcomes = append(outcomes, result)
	}
	return outcomes, nil
}
