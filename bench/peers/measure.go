package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/assay-agent/assay/bench/stage"
)

const (
	task       = "Run the echo commands."
	runTimeout = 5 * time.Minute

	startsPerRound = 3
	stepsPerRun    = 50

	// Growth compares the steps within windowRadius of these two.
	earlyStep, lateStep = 5, 500
	windowRadius        = 3
)

// results holds one agent's runs.
type results struct {
	name, version string
	starts, steps []recording
	stocked       []recording // starts with a large library
	// Only Assay has these.
	firstStarts, long []recording
}

type bench struct {
	scratch, url string
	script       atomic.Pointer[script]
}

// measure takes the agents in turn within each round, so that a change in the
// machine's load falls on all of them. The first agent is Assay.
func measure(ctx context.Context, scratch string, agents []agent, skills []string, rounds int) ([]results, error) {
	b := &bench{scratch: scratch}
	b.script.Store(&script{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b.script.Load().ServeHTTP(w, r)
	}))
	defer server.Close()
	b.url = server.URL

	// A job is a run that is repeated in each round.
	type job struct {
		home   install
		echoes int
		into   *[]recording
	}
	var starts, steps []job
	all := make([]results, len(agents))
	for i, a := range agents {
		fmt.Fprintln(os.Stderr, "warming up", a.name)
		learning, err := b.warmHome(ctx, a, true)
		if err != nil {
			return nil, err
		}
		plain, err := b.warmHome(ctx, a, false)
		if err != nil {
			return nil, err
		}
		all[i].name = a.name
		if all[i].version, err = stage.Version(plain.command(ctx, a.versionArg)); err != nil {
			return nil, err
		}
		starts = append(starts, job{learning, 0, &all[i].starts})
		steps = append(steps, job{plain, stepsPerRun, &all[i].steps})
		if len(skills) > 0 {
			stocked, err := b.stockedHome(ctx, a, skills)
			if err != nil {
				return nil, err
			}
			starts = append(starts, job{stocked, 0, &all[i].stocked})
		}
	}

	for round := range rounds {
		fmt.Fprintf(os.Stderr, "round %d of %d\n", round+1, rounds)
		unused, err := agents[0].install(scratch, b.url, true)
		if err != nil {
			return nil, err
		}
		for _, j := range slices.Concat(slices.Repeat(starts, startsPerRound), steps, []job{
			{unused, 0, &all[0].firstStarts},
			{steps[0].home, lateStep + windowRadius, &all[0].long},
		}) {
			recorded, err := b.run(ctx, j.home, j.echoes)
			if err != nil {
				return nil, err
			}
			*j.into = append(*j.into, recorded)
		}
	}
	return all, nil
}

// warmHome installs an agent and discards one run, which fills its caches.
func (b *bench) warmHome(ctx context.Context, a agent, learn bool) (install, error) {
	in, err := a.install(b.scratch, b.url, learn)
	if err == nil {
		_, err = b.run(ctx, in, 1)
	}
	return in, err
}

// stockedHome is warmHome with a large library. Each agent keeps its skills beside its settings.
func (b *bench) stockedHome(ctx context.Context, a agent, skills []string) (install, error) {
	in, err := a.install(b.scratch, b.url, true)
	if in.stocked = true; err == nil {
		err = stock(filepath.Join(in.home, filepath.Dir(a.configPath), "skills"), skills, librarySize)
	}
	if err == nil {
		_, err = b.run(ctx, in, 1)
	}
	return in, err
}

func (b *bench) run(ctx context.Context, in install, echoes int) (recording, error) {
	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()
	// A file, because draining a pipe would compete with the agent.
	output, err := os.Create(filepath.Join(b.scratch, "output"))
	if err != nil {
		return recording{}, err
	}
	defer output.Close()
	request := task
	if in.stocked {
		request = libraryTask
	}
	cmd := in.command(ctx, append(slices.Clone(in.taskArgs), request)...)
	cmd.Stdout, cmd.Stderr = output, output

	s := &script{agent: in.agent, echoes: echoes, stocked: in.stocked}
	s.sample = func() (memory, error) { return treeMemory(os.DirFS("/proc"), cmd.Process.Pid) }
	b.script.Store(s)
	s.mu.Lock()
	s.started = time.Now()
	err = cmd.Start()
	s.mu.Unlock()
	if err != nil {
		return recording{}, err
	}

	exitErr := cmd.Wait()
	recorded, err := s.result()
	if err = cmp.Or(ctx.Err(), exitErr, err); err != nil {
		return recording{}, fmt.Errorf("%s: %w\n%s", in.name, err, stage.LastLines(output.Name()))
	}
	return recorded, nil
}
