package mcp

import (
	"context"
	"errors"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assay-agent/assay/internal/text"
)

// grace is how long a server has to exit, first when its input closes and then after SIGTERM.
const grace = 250 * time.Millisecond

const keptStderr = 300

// process is a server on standard input and output. It is the user's own program, and runs outside the sandbox.
type process struct {
	cmd *exec.Cmd

	mu     sync.Mutex
	stderr string
}

func (s Server) prepare(ctx context.Context) (*process, error) {
	p := &process{cmd: exec.Command(s.Command, s.Args...)}
	p.cmd.Env = slices.Concat([]string{"ASSAY_MCP=1"}, s.Env) // never empty, which would mean all of Assay's
	for _, name := range s.Secrets {
		value, err := s.Lookup(ctx, name)
		if err != nil {
			return nil, err
		}
		p.cmd.Env = append(p.cmd.Env, name+"="+value)
	}
	p.cmd.Dir, p.cmd.Stderr, p.cmd.WaitDelay = s.Dir, p, grace
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return p, nil
}

func (p *process) transport() sdk.Transport {
	return &sdk.CommandTransport{Command: p.cmd, TerminateDuration: grace}
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stderr += string(data); len(p.stderr) > keptStderr {
		// From a whole word on: half of a key could not be masked.
		tail := text.Tail(p.stderr, keptStderr)
		p.stderr = strings.TrimLeftFunc(tail, func(r rune) bool { return !unicode.IsSpace(r) })
	}
	return len(data), nil
}

// end also stops what the server started, as npx does the real server. It returns the end of its standard error.
func (p *process) end() string {
	if p.cmd.Process != nil {
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) // most often all have exited
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stderr
}

func (s Server) overHTTP(ctx context.Context) (sdk.Transport, error) {
	var token string
	if s.Token != "" {
		var err error
		if token, err = s.Lookup(ctx, s.Token); err != nil {
			return nil, err
		}
	}
	client := &http.Client{Transport: bearer(token), CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if first := earlier[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme || len(earlier) > 3 {
			return errors.New("it redirects elsewhere; set its url to the final address")
		}
		return nil
	}}
	return &sdk.StreamableClientTransport{Endpoint: s.URL, HTTPClient: client, MaxRetries: -1, DisableStandaloneSSE: true}, nil
}

type bearer string

func (token bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	if request.Method == http.MethodDelete { // the farewell, which closing waits for
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, grace)
		defer cancel()
	}
	request = request.Clone(ctx)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+string(token))
	}
	return http.DefaultTransport.RoundTrip(request)
}
