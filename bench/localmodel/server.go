package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

const (
	contextWindow = 8192
	replyTokens   = 256 // small models can repeat themselves until the window is full
	loadTimeout   = 3 * time.Minute
)

//go:embed tools.jinja
var toolTemplate []byte

// A server is a running llama-server.
type server struct {
	url      *url.URL
	template string // which chat template it uses, in words
	stop     func()
}

// serveWithTools starts llama-server so that the model sees its tools. With a chat
// template that has no place for them, the server drops tools and earlier calls
// from the prompt and reports no error.
func serveWithTools(ctx context.Context, opts options, file, scratch string) (*server, error) {
	args := []string{
		"--model", file, "--jinja", "--parallel", "1", "--threads", strconv.Itoa(opts.threads),
		"--ctx-size", strconv.Itoa(contextWindow), "--n-predict", strconv.Itoa(replyTokens),
		"--temp", "0", "--reasoning-budget", "0",
		// On a CPU build without 16-bit instructions, the default attention cache is slower.
		"--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32",
	}
	s, err := serve(ctx, opts.server, args)
	if err != nil {
		return nil, err
	}
	s.template = "its own chat template"
	drops, err := s.dropsTools(ctx)
	if err == nil && !drops {
		return s, nil
	}
	s.stop()
	if err != nil {
		return nil, err
	}

	template := filepath.Join(scratch, "tools.jinja")
	if err := os.WriteFile(template, toolTemplate, 0o600); err != nil {
		return nil, err
	}
	if s, err = serve(ctx, opts.server, append(args, "--chat-template-file", template)); err != nil {
		return nil, err
	}
	s.template = "a generic chat template, because its own ignores tools"
	return s, nil
}

// serve starts the server on a free loopback port and waits until the model is loaded.
func serve(ctx context.Context, command string, args []string) (*server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := &url.URL{Scheme: "http", Host: listener.Addr().String()}
	listener.Close()

	var log bytes.Buffer
	ctx, kill := context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, command, append([]string{"--host", address.Hostname(), "--port", address.Port()}, args...)...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &log, &log, time.Second
	var exit error
	ended := make(chan struct{})
	go func() {
		exit = cmd.Run()
		close(ended)
	}()
	s := &server{url: address, stop: func() { kill(); <-ended }}

	defer time.AfterFunc(loadTimeout, kill).Stop()
	for {
		select {
		case <-ended:
			kill()
			const tail = 2000
			return nil, fmt.Errorf("%s did not become ready (%w); its log ends:\n%s", command, exit, log.Bytes()[max(0, log.Len()-tail):])
		case <-time.After(200 * time.Millisecond):
		}
		if resp, err := get(ctx, s.url.String()+"/health"); err == nil {
			resp.Body.Close()
			return s, nil
		}
	}
}

// dropsTools is false for a server too old to say.
func (s *server) dropsTools(ctx context.Context) (bool, error) {
	resp, err := get(ctx, s.url.String()+"/props")
	if err != nil {
		return false, fmt.Errorf("asking llama-server about its chat template: %w", err)
	}
	defer resp.Body.Close()
	var props struct {
		Caps struct {
			Tools bool `json:"supports_tools"`
		} `json:"chat_template_caps"`
	}
	props.Caps.Tools = true
	err = json.NewDecoder(resp.Body).Decode(&props)
	return !props.Caps.Tools, err
}
