package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const (
	maxSteps    = 6
	taskTimeout = 5 * time.Minute

	configFormat = `[model]
provider = "llamacpp"
name = "local"
base_url = "%s/v1"
context_window = %d

[agent]
max_steps = %d

[memory]
skill_generation = false
`
)

// A result is how one task went.
type result struct {
	Status, Answer string // from assay run --json

	task  string
	calls []call
	took  time.Duration
	fault error // nil for a pass
}

// attempt runs Assay on a task, with a new home and project under dir.
func attempt(ctx context.Context, assay string, model *url.URL, dir string, t task) (result, error) {
	home, project := filepath.Join(dir, "home"), filepath.Join(dir, "project")
	if err := t.prepare(project); err != nil {
		return result{}, err
	}
	recorder := &recorder{model: model, dir: dir}
	proxy := httptest.NewServer(recorder)
	defer proxy.Close()
	if err := writeConfig(home, proxy.URL); err != nil {
		return result{}, err
	}

	limited, cancel := context.WithTimeout(ctx, taskTimeout)
	defer cancel()
	var stderr bytes.Buffer
	// No --yes: a small model's commands are unpredictable, and no task needs approval.
	cmd := exec.CommandContext(limited, assay, "run", "--json", t.prompt)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = project, &stderr, time.Second
	cmd.Env = environment(home)
	started := time.Now()
	stdout, exit := cmd.Output()
	proxy.Close() // waits until the last reply is recorded

	r := result{task: t.name, calls: recorder.calls, took: time.Since(started)}
	switch {
	case ctx.Err() != nil:
		return r, ctx.Err()
	case limited.Err() != nil:
		r.Status, r.fault = "killed", fmt.Errorf("it took more than %s", taskTimeout)
	case json.Unmarshal(stdout, &r) != nil:
		return r, fmt.Errorf("assay run printed no JSON (%w): %s", exit, &stderr)
	case r.Status == "error":
		r.fault = fmt.Errorf("assay run failed: %s", bytes.TrimSpace(stderr.Bytes()))
	default:
		r.fault = t.judge(project, r.Answer)
	}
	return r, nil
}

func environment(home string) []string {
	return []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8"}
}

func writeConfig(home, baseURL string) error {
	dir := filepath.Join(home, ".assay")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "config.toml"), fmt.Appendf(nil, configFormat, baseURL, contextWindow, maxSteps), 0o600)
}

// print quotes what the model wrote, which may hold control characters.
func (r result) print(w io.Writer) {
	verdict := "PASS"
	if r.fault != nil {
		verdict = "FAIL"
	}
	fmt.Fprintf(w, "\n%s %s (%s, %s)\n", verdict, r.task, r.Status, r.took.Round(time.Second))
	if len(r.calls) == 0 {
		fmt.Fprintln(w, "  called  nothing")
	}
	for _, c := range r.calls {
		fmt.Fprintf(w, "  called  %#.160q\n", c.Name+" "+c.Arguments)
	}
	fmt.Fprintf(w, "  said    %.160q\n", r.Answer)
	if r.fault != nil {
		fmt.Fprintf(w, "  fault   %v\n", r.fault)
	}
}
