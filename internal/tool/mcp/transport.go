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

// secrets returns the server's secrets as variables, and a function that puts each in place of its ${NAME}.
func (s Server) secrets(ctx context.Context) (variables []string, fill func(...string) []string, err error) {
	var pairs []string
	for _, name := range s.Secrets {
		value, err := s.Lookup(ctx, name)
		if err != nil {
			return nil, nil, err
		}
		variables, pairs = append(variables, name+"="+value), append(pairs, "${"+name+"}", value)
	}
	replacer := strings.NewReplacer(pairs...)
	return variables, func(texts ...string) (filled []string) {
		for _, s := range texts {
			filled = append(filled, replacer.Replace(s))
		}
		return filled
	}, nil
}

func (s Server) prepare(ctx context.Context) (*process, error) {
	variables, fill, err := s.secrets(ctx)
	if err != nil {
		return nil, err
	}
	p := &process{cmd: exec.Command(s.Command, fill(s.Args...)...)}
	p.cmd.Env = slices.Concat([]string{"ASSAY_MCP=1"}, fill(s.Env...), variables) // never empty, which would mean all of Assay's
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
	_, fill, err := s.secrets(ctx)
	if err != nil {
		return nil, err
	}
	added := headers(fill(s.Headers...))
	if s.Token != "" {
		token, err := s.Lookup(ctx, s.Token)
		if err != nil {
			return nil, err
		}
		added = append(added, "Authorization=Bearer "+token)
	}
	client := &http.Client{Transport: added, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if first := earlier[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme || len(earlier) > 3 {
			return errors.New("it redirects elsewhere; set its url to the final address")
		}
		return nil
	}}
	return &sdk.StreamableClientTransport{Endpoint: fill(s.URL)[0], HTTPClient: client, MaxRetries: -1, DisableStandaloneSSE: true}, nil
}

// headers adds each Name=value to every request.
type headers []string

func (h headers) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	if request.Method == http.MethodDelete { // the farewell, which closing waits for
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, grace)
		defer cancel()
	}
	request = request.Clone(ctx)
	for _, header := range h {
		name, value, _ := strings.Cut(header, "=")
		request.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(request)
}
