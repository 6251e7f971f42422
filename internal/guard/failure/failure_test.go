package failure

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/tool"
)

func shell(command string) tool.Call {
	return tool.Call{Name: "terminal", Effects: tool.Effects{Command: command, Dir: "/p"}}
}

func exited(command, output string, code int) tool.Step {
	if output == "" {
		output = "(no output)"
	}
	return tool.Step{Call: shell(command), Result: tool.Result{Status: tool.StatusFailed, ExitCode: &code, Text: fmt.Sprintf("%s\n[exit code %d]", output, code)}}
}

func hung(command, output string) tool.Step {
	return tool.Step{Call: shell(command), Result: tool.Result{Status: tool.StatusFailed, Class: tool.ClassTransient, TimedOut: true,
		Text: output + "\n[Timed out after 2s and was stopped.]"}}
}

func refused(command, reason string, class tool.Class) tool.Step {
	return tool.Step{Call: shell(command), Result: tool.Result{Status: tool.StatusRefused, Class: class, Text: "Not run. " + reason}}
}

func inspected(t *testing.T, step tool.Step) tool.Result {
	Classifier{}.Inspect(t.Context(), nil, step.Call, &step.Result)
	return step.Result
}

// Each group is one failure, and no two groups are the same failure.
func TestFingerprints(t *testing.T) {
	groups := [][]tool.Step{
		{hung("ls /mnt/nas", "(no output)"), hung("find /mnt/nas -name x", "/mnt/nas/a"), hung("du -sh /mnt/nas/sub", "(no output)"), exited("timeout 5 ls /mnt/nas", "", 124)},
		{
			exited("cat x", "cat: x: No such file or directory", 1),
			exited("head ./x", "head: cannot open './x' for reading: No such file or directory", 1),
			exited("ls -l /p/x", "ls: cannot access '/p/x': No such file or directory", 2),
			exited("stat x", "stat: cannot statx ‘x’: No such file or directory", 1),
			exited("wc < x", "bash: line 1: x: No such file or directory", 1),
			exited("sed p x", "sed: can't read x: No such file or directory", 2),
			exited("cd sub && cat ../x", "cat: ../x: No such file or directory", 1),
			exited("python3 a.py", "Traceback (most recent call last):\nFileNotFoundError: [Errno 2] No such file or directory: 'x'", 1),
			exited("python3 x", "python3: can't open file '/p/x': [Errno 2] No such file or directory", 2),
			exited("node a.js", "Error: ENOENT: no such file or directory, open 'x'", 1),
			exited("go run .", "open x: no such file or directory", 1),
			refused("cat x", "x: No such file or directory. Did you mean `y`?", tool.ClassLasting),
			{Call: tool.Call{Name: "read_file", Effects: tool.Effects{Reads: []string{"/p/x"}}}, Result: tool.Failf(tool.ClassLasting, "x: no such file or directory")},
		},
		{exited("cat y", "cat: y: No such file or directory", 1)},
		{exited("cd sub && cat x", "cat: x: No such file or directory", 1)},
		{exited("cat log.1", "cat: log.1: No such file or directory", 1)},
		{exited("cat log.2", "cat: log.2: No such file or directory", 1)},
		{exited("cat 1", "cat: 1: No such file or directory", 1)},
		{exited("cat x", "cat: x: Permission denied", 1), exited("tail x", "tail: cannot open 'x' for reading: Permission denied", 1)},
		{
			exited("jq . a", "bash: line 1: jq: command not found", 127), exited("sh -c 'jq -r .'", "sh: 1: jq: not found", 127),
			exited("env jq", "env: ‘jq’: No such file or directory", 127), refused("jq", "jq: command not found. It is not on PATH.", tool.ClassEnvironment),
		},
		{
			exited("python3 t.py", "Traceback (most recent call last):\n  File \"/p/t.py\", line 1\nModuleNotFoundError: No module named 'yaml'", 1),
			exited("python3 -c 'import t'", "Traceback (most recent call last):\n  File \"<string>\", line 1\nModuleNotFoundError: No module named 'yaml'", 1),
			exited("python3 -m yaml", "/usr/bin/python3: No module named yaml", 1),
		},
		{exited("python3 -m toml", "/usr/bin/python3: No module named toml", 1)},
		{exited("node a.js", "Error: Cannot find module 'zod'\n- /p/a.js", 1), exited("node a.mjs", "Error: Cannot find package 'zod' imported from /p/a.mjs", 1)},
		{exited("go build", "# m\n./a.go:3:2: undefined: parse", 1), exited("go vet", "vet: ./a.go:3:2: undefined: parse", 1)},
		{exited("python3 t.py", "  File \"t.py\"\nNameError: name 'load' is not defined", 1), exited("pytest", "E   NameError: name 'load' is not defined\n1 test failed", 1)},
		{exited("./c.sh > log1 && cat log1", "", 1), exited("./c.sh > log2 2>&1 && cat log2", "", 1)},
		{exited("yq . a", "bash: line 1: yq: command not found", 127)},
		{
			exited("curl http://localhost:81/a", "curl: (7) Failed to connect to localhost port 81 after 3 ms: Couldn't connect to server", 7),
			exited("curl -s -m 9 http://127.0.0.1:81/b", "", 7),
			refused("wget http://localhost:81", "localhost:81: Connection refused.", tool.ClassTransient),
		},
		{exited("curl -s http://localhost:82/a", "", 7)},
		{exited("curl -f https://a.test/1", "curl: (22) The requested URL returned error: 404", 22), exited("wget https://a.test/1", "ERROR 404: Not Found.", 8)},
		{exited("curl -f https://a.test/2", "curl: (22) The requested URL returned error: 404", 22)},
		{exited("grep foo a", "", 1), exited("grep -n 'foo' ./a", "", 1), exited("echo looking; rg foo a", "looking", 1)},
		{exited("grep bar a", "", 1)},
		{exited("grep foo b", "", 1)},
		{exited("grep -c foo c", "0", 1)},
		{exited("grep -c bar c", "0", 1)},
		{exited("test -f done", "", 1), exited("sleep 2; [ -e done ]", "", 1)},
		{exited("false", "", 1), exited("exit 1", "", 1), exited("sh -c 'exit 2'", "", 2)},
		{exited("./a.sh", "", 1), exited("sh a.sh", "", 1)},
		{exited("./b.sh", "", 1)},
		{exited("echo 10%; false", "10%", 1)},
		{exited("echo 20%; false", "20%", 1)},
		{
			exited("./sync", "2026-01-02T10:11:12Z worker[411]: pid 411 gave up after 1.5s on /tmp/tmp.Ab3dEfGh, request 7f3a9c21", 1),
			exited("echo again; ./sync -v", "again\n2026-01-03T09:00:01Z worker[52]: pid 52 gave up after 2m3s on /tmp/tmp.zzQwErTy, request 00be4d1f", 1),
		},
		{exited("./up", "read tcp 10.0.0.1:50312->10.0.0.2:443: connection reset by peer", 1), exited("./up", "read tcp 10.0.0.1:611->10.0.0.2:443: connection reset by peer", 1)},
		{exited("./up", "read tcp 10.0.0.1:611->10.0.0.2:444: connection reset by peer", 1)},
		{exited("go test", "--- FAIL: TestA (0.01s)\nFAIL\tm\t0.2s", 1), exited("go test ./...", "--- FAIL: TestA (1.20s)\nFAIL\tm\t1.31s", 1)},
		{exited("go test", "--- FAIL: TestB (0.01s)\nFAIL\tm\t0.2s", 1)},
		{exited("git show abc1234", "fatal: bad object abc1234", 128)},
		{exited("git show abc1235", "fatal: bad object abc1235", 128)},
		{exited("./status", "error: not ready, 1200 of 9000", 1)},
		{exited("./status", "error: not ready, 2400 of 9000", 1)},
	}
	owners := map[string]string{}
	for _, group := range groups {
		first, name := inspected(t, group[0]).Fingerprint, group[0].Call.Effects.Command
		if other, taken := owners[first]; taken || first == "" {
			t.Errorf("%q has the fingerprint of %q", name, other)
		}
		owners[first] = name
		for _, step := range group[1:] {
			if inspected(t, step).Fingerprint != first {
				t.Errorf("%q (%s) differs from %q", step.Call.Effects.Command, step.Result.Text, name)
			}
		}
	}
}

func TestInspectFillsOnlyWhatIsMissing(t *testing.T) {
	known := exited("x", "permission denied", 1)
	known.Result.Class = tool.ClassLasting
	for _, test := range []struct {
		step          tool.Step
		class         tool.Class
		fingerprinted bool
	}{
		{known, tool.ClassLasting, true},
		{exited("x", "\x1b[31mConnection refused\x1b[0m", 1), tool.ClassTransient, true},
		{exited("curl -s http://localhost", "", 28), tool.ClassTransient, true},
		{exited("./job", "", 28), tool.ClassUnknown, true},
		{refused("rm x", "A directive forbids it.", ""), "", true},
		{tool.Step{Call: shell("cat log"), Result: tool.OK("connection refused")}, "", false},
	} {
		if got := inspected(t, test.step); got.Class != test.class || (got.Fingerprint != "") != test.fingerprinted {
			t.Errorf("%q: class %q, fingerprint %q", got.Text, got.Class, got.Fingerprint)
		}
	}
}

func TestAnyTextIsClassed(t *testing.T) {
	pieces := strings.Split("No such file or directory|: |'|\"|‘|\n|\x1b[|\xff|503|code e|http |not found|/tmp/|1.|12:00:00|İ|pid |[|^|not set|s| ", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var output string
		for range random.IntN(10) {
			output += pieces[random.IntN(len(pieces))]
		}
		if got := inspected(t, exited(output, output, 1)); got.Class == "" || got.Fingerprint == "" {
			t.Fatalf("%q gave %+v", output, got)
		}
	}
}

func TestOtherToolsAreToldApartByAddress(t *testing.T) {
	fetch := func(url string) string {
		call := tool.Call{Name: "web_extract", Args: json.RawMessage(`{"urls":["` + url + `"]}`)}
		return inspected(t, tool.Step{Call: call, Result: tool.Failf("", "HTTP 404")}).Fingerprint
	}
	if fetch("https://a.test/1") == fetch("https://a.test/2") {
		t.Error("two missing pages are one failure")
	}
}
