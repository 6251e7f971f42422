package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync"
)

type call struct{ Name, Arguments string }

// A recorder sits between Assay and the model. It notes the model's calls, as the
// model made them, and saves each exchange in dir.
type recorder struct {
	model *url.URL
	dir   string

	mu        sync.Mutex
	exchanges int
	calls     []call
}

func (rec *recorder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(request))

	var reply bytes.Buffer
	// Deferred, because the proxy panics to abort when Assay hangs up first.
	defer func() { rec.save(request, reply.Bytes()) }()
	proxy := httputil.NewSingleHostReverseProxy(rec.model)
	proxy.ModifyResponse = func(resp *http.Response) error {
		resp.Body = struct {
			io.Reader
			io.Closer
		}{io.TeeReader(resp.Body, &reply), resp.Body}
		return nil
	}
	proxy.ServeHTTP(w, r)
}

func (rec *recorder) save(request, reply []byte) {
	if len(request) == 0 {
		return
	}
	rec.mu.Lock()
	defer rec.mu.Unlock()
	rec.exchanges++
	rec.calls = append(rec.calls, callsIn(reply)...)
	for name, data := range map[string][]byte{"request.json": request, "reply.txt": reply} {
		if err := os.WriteFile(filepath.Join(rec.dir, fmt.Sprintf("%d-%s", rec.exchanges, name)), data, 0o600); err != nil {
			fmt.Fprintln(os.Stderr, "saving an exchange:", err)
		}
	}
}

// callsIn joins the fragments of the tool calls in a Chat Completions stream.
func callsIn(stream []byte) []call {
	var calls []call
	for line := range bytes.Lines(stream) {
		var chunk struct {
			Choices []struct {
				Delta struct {
					ToolCalls []struct {
						Index    uint8
						Function call
					} `json:"tool_calls"`
				}
			}
		}
		if json.Unmarshal(bytes.TrimPrefix(line, []byte("data:")), &chunk) != nil || len(chunk.Choices) == 0 {
			continue
		}
		for _, fragment := range chunk.Choices[0].Delta.ToolCalls {
			for len(calls) <= int(fragment.Index) {
				calls = append(calls, call{})
			}
			calls[fragment.Index].Name += fragment.Function.Name
			calls[fragment.Index].Arguments += fragment.Function.Arguments
		}
	}
	return calls
}
