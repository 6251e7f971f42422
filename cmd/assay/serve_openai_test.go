package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestServeOpenAIPython(t *testing.T) {
	python := openAIClient(t, "ASSAY_OPENAI_PYTHON", "a Python that has the openai package")
	runOpenAIClient(t, exec.Command(python, "-"), "client.py")
}

func TestServeOpenAINode(t *testing.T) {
	node := exec.Command("node", "--input-type=module")
	node.Dir = openAIClient(t, "ASSAY_OPENAI_NODE", "a folder whose node_modules has openai and zod")
	runOpenAIClient(t, node, "client.mjs")
}

func openAIClient(t *testing.T, variable, what string) string {
	if os.Getenv(variable) == "" {
		if os.Getenv("CI") == "true" {
			t.Fatalf("CI must set %s to %s", variable, what)
		}
		t.Skipf("set %s to %s", variable, what)
	}
	return os.Getenv(variable)
}

func runOpenAIClient(t *testing.T, client *exec.Cmd, script string) {
	s := serve(t)
	source, err := os.Open(filepath.Join("testdata", "openai", script))
	s.must(err)
	defer source.Close()
	client.Stdin, client.Env = source, []string{"PATH=" + os.Getenv("PATH"), "OPENAI_BASE_URL=" + s.url + "/v1", "OPENAI_API_KEY=" + s.key}
	if got := capture(client); got.code != 0 || !strings.HasSuffix(got.stdout, "all passed\n") {
		t.Fatalf("exit %d\n%s%s", got.code, got.stdout, got.stderr)
	}
	failures := 0
	for _, request := range s.seen {
		if strings.HasSuffix(last(request).Text, "fail once") {
			failures++
		}
	}
	if failures != 1 {
		t.Errorf("a turn that failed was taken %d times", failures)
	}
}
