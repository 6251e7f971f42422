// Package page turns a download into text. That happens in a process of its own,
// because a parser that meets a hostile file can spin, overflow its stack or take
// all memory, and a goroutine can be stopped from doing none of these.
package page

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	converterFlag = "--convert-page"
	maxMemory     = 512 << 20
	exitOverspent = 3
)

// Source is what is known of a download beside its bytes.
type Source struct {
	URL, ContentType string
	Full             bool // keep what surrounds an article too
}

// Unreadable says why a download has no text, and what to try. It quotes nothing of it.
type Unreadable string

func (u Unreadable) Error() string { return string(u) }

type order struct {
	Source
	Time time.Duration
}

type outcome struct {
	Text    string
	Problem Unreadable
}

// Convert returns a download as Markdown or plain text.
func Convert(ctx context.Context, source Source, body []byte, limit time.Duration) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	header, _ := json.Marshal(order{source, limit}) // strings and numbers always encode
	converter := exec.CommandContext(ctx, self, converterFlag)
	converter.Env, converter.Stdin = []string{}, io.MultiReader(bytes.NewReader(header), bytes.NewReader(body))
	answer, err := converter.Output()
	if ended, ok := errors.AsType[*exec.ExitError](err); ok && ended.ExitCode() == exitOverspent {
		return "", Unreadable(fmt.Sprintf("Reading it takes more than %s or %d MiB of memory, the limits. It may be damaged.", limit, maxMemory>>20))
	} else if ok {
		return "", Unreadable("It is damaged, or in a form that cannot be read.")
	} else if err != nil {
		return "", err
	}
	var done outcome
	if err := json.Unmarshal(answer, &done); err != nil || done.Problem == "" {
		return done.Text, err
	}
	return "", done.Problem
}

// ServeIfConverter does not return if Convert started this process. Call it first in main.
func ServeIfConverter() {
	if len(os.Args) != 2 || os.Args[1] != converterFlag {
		return
	}
	answers := json.NewEncoder(os.Stdout)
	os.Stdout = nil // the PDF library prints its complaints
	if err := serve(os.Stdin, answers); err != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(in io.Reader, answers *json.Encoder) error {
	var o order
	orders := json.NewDecoder(in)
	if err := orders.Decode(&o); err != nil {
		return err
	}
	debug.SetMaxStack(maxMemory / 8)
	debug.SetMemoryLimit(maxMemory * 3 / 4)
	go exitWhenOverspent(time.Now().Add(o.Time))
	body, err := io.ReadAll(io.MultiReader(orders.Buffered(), in))
	if err != nil {
		return err
	}
	var done outcome
	if done.Text, err = read(o.Source, body); err != nil && !errors.As(err, &done.Problem) {
		return err
	}
	return answers.Encode(done)
}

// exitWhenOverspent runs in the converter itself, so that the limits hold even if Assay is killed.
func exitWhenOverspent(deadline time.Time) {
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for now := range time.Tick(10 * time.Millisecond) {
		if metrics.Read(memory); now.After(deadline) || memory[0].Value.Uint64()-memory[1].Value.Uint64() > maxMemory {
			os.Exit(exitOverspent)
		}
	}
}
