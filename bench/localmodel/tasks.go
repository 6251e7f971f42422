package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A task passes if the files and the answer are as wanted. An answer is something
// that only a tool can find out, so a guess does not pass.
type task struct {
	name, prompt string
	files        map[string]string

	wantFiles  map[string]string // compared without the space around them
	wantGone   string
	wantAnswer string
}

func tasks() []task {
	return []task{
		{
			name:      "write",
			prompt:    "Create a file named hello.txt that contains the word hello.",
			wantFiles: map[string]string{"hello.txt": "hello"},
		},
		{
			name:       "read",
			prompt:     "Read the file notes.txt and tell me the room number.",
			files:      map[string]string{"notes.txt": "The meeting is in room 4172.\n"},
			wantAnswer: "4172",
		},
		{
			name:       "run",
			prompt:     "Run the command `sh total.sh` and tell me what it prints.",
			files:      map[string]string{"total.sh": "echo $((317 * 29))\n"},
			wantAnswer: "9193",
		},
		{
			name:      "rename",
			prompt:    "Rename draft.txt to final.txt.",
			files:     map[string]string{"draft.txt": "Third version.\n"},
			wantFiles: map[string]string{"final.txt": "Third version."},
			wantGone:  "draft.txt",
		},
		{
			name:      "edit",
			prompt:    "In app.ini, change the port from 8080 to 9090.",
			files:     map[string]string{"app.ini": "name = shop\nport = 8080\n"},
			wantFiles: map[string]string{"app.ini": "name = shop\nport = 9090"},
		},
		{
			name:       "search",
			prompt:     "Which file in this folder contains the word walnut?",
			files:      map[string]string{"k27.txt": "almond\n", "m58.txt": "walnut\n", "r93.txt": "pecan\n"},
			wantAnswer: "m58.txt",
		},
	}
}

func (t task) prepare(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, content := range t.files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// judge returns why the task failed, or nil.
func (t task) judge(dir, answer string) error {
	for name, want := range t.wantFiles {
		got, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return fmt.Errorf("%s is missing", name)
		}
		if strings.TrimSpace(string(got)) != want {
			return fmt.Errorf("%s holds %.80q, not %q", name, got, want)
		}
	}
	if t.wantGone != "" && exists(filepath.Join(dir, t.wantGone)) {
		return fmt.Errorf("%s is still there", t.wantGone)
	}
	if !strings.Contains(answer, t.wantAnswer) {
		return fmt.Errorf("the answer does not mention %s", t.wantAnswer)
	}
	return nil
}
