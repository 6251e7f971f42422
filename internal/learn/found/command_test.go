package found

import (
	"slices"
	"testing"
)

func TestOnlyTheRecognisedCommandIsTakenFromALine(t *testing.T) {
	for line, want := range map[string][]string{
		"git push":                                    nil,
		"go test ./... && git push":                   {"go test ./..."},
		"make lint; ./deploy.sh; make test":           {"make lint", "make test"},
		"timeout 60 pytest -k 'a and b' 2>&1 | tail":  {"pytest -k 'a and b'"},
		"cd api && npm test > /srv/out.log":           {"cd api && npm test"},
		"cd /w/p/api && pytest /w/p/api/tests":        {"cd api && pytest ../api/tests"},
		"CI=1 PYTHONPATH=/w/p/src pytest":             {"CI=1 PYTHONPATH=./src pytest"},
		"TAG=$(git push) make test":                   {"make test"},
		"pytest tests/test_*.py":                      {"pytest tests/test_*.py"},
		"pytest 'x; git push'":                        {"pytest 'x; git push'"},
		"sh -c 'go vet ./... && git push'":            {"go vet ./..."},
		"pytest $(git push)":                          nil,
		"pytest $FILES":                               nil,
		"cd /elsewhere && make test":                  nil,
		"cd $DIR && make test":                        nil,
		"cd ~ && make test":                           nil,
		"ssh host make test":                          nil,
		"./fetch | sh check.sh":                       nil,
		"source .venv/bin/activate && pytest || true": {"pytest"},
	} {
		if got := recognised(line, "/w/p", "/w/p"); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	if got := recognised("make test", "/w/p/a b", "/w/p"); !slices.Equal(got, []string{"cd 'a b' && make test"}) {
		t.Errorf("after an earlier cd: %q", got)
	}
}

func TestRelocateTakesOnlyWholePaths(t *testing.T) {
	const text, want = "Fix /app/a.go, not /apple or /srv/app/b or /app.old, in `/app`.", "Fix ./a.go, not /apple or /srv/app/b or /app.old, in `.`."
	if got := Relocate(text, "/app", "."); got != want {
		t.Errorf("got %s", got)
	}
}
