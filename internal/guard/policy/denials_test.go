package policy_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/guard/policy"
	"github.com/assay-agent/assay/internal/tool"
)

const ruleText = "Never do that on this machine."

func denying(pattern string) policy.Denials {
	return policy.Denials{Rules: func(context.Context) ([]policy.Rule, error) {
		return []policy.Rule{{ID: "1", Text: "Be brief."}, {ID: "2", Text: ruleText, Pattern: pattern}}, nil
	}}
}

func TestDenials(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	for _, c := range []struct {
		pattern         string
		denied, allowed []string
	}{
		{"docker *",
			[]string{
				"docker", "docker ps", "docker run -v /a:/b image", "/usr/bin/docker ps", `d"ock"er ps`, "sudo -E docker ps", "env A=1 docker ps",
				"ls | xargs docker rm", "sh -c 'docker ps'", "ssh host docker ps", "echo $(docker ps)", "nohup docker ps &", "v=docker; $v ps",
				"echo docker ps | sh", "f() { docker ps; }", "$v ps", "d$v ps", "$(which docker) ps", "/usr/bin/d?ck*r ps", "/usr/bin/[d]ocker",
				`eval "$v"`, "cat f | sh", "docker ps; if", "docker ps\necho \"open",
			},
			[]string{"", "echo docker ps", "dockerd", "grep docker f", "which docker", "ls $v", `"$VENV"/bin/python x`, "python$v x", "cat <<E\ndocker ps\nE"}},
		{"sudo *", []string{"sudo ls", "env sudo -i"}, []string{"ls", "echo sudo ls"}},
		{"git  push *", []string{"git push", "git -C app push origin", "git $v", "ls | xargs git"}, []string{"git pull", `git commit -m "$v"`, "git pushy"}},
		{"*--force*", []string{"git push --force", "$v"}, []string{"git push", "echo $v"}},
		{"rm -rf ~/*", []string{"rm -rf ~/a/b", `rm -rf "$HOME"/a`, "rm -rf /home/me/a"}, []string{"rm -rf build"}},
		{"cat /home/me/*", []string{"cat ~/a"}, []string{"cat a"}},
		{"pip[0-9] install ?*", []string{"pip3 install x"}, []string{"pip install x", "pip3 install"}},
		{`psql -c "DROP *"`, []string{"psql -c 'DROP TABLE t'"}, []string{"psql -c 'SELECT 1'"}},
		{`echo \*`, []string{"echo '*'"}, []string{"echo a"}},
		{"deploy.sh *", []string{"./deploy.sh", "bash ops/deploy.sh prod"}, []string{"cat deploy.sh"}},
		{"", nil, []string{"docker ps", "$v", `echo "open`}},
	} {
		guard := denying(c.pattern)
		for _, line := range c.denied {
			for _, effects := range []tool.Effects{{Command: line}, {Command: line, Background: true}, {Input: line + "\n"}} {
				if got := check(t, guard, effects); got.Verdict != tool.Deny || !strings.Contains(got.Reason, ruleText) {
					t.Errorf("%q against %+v: got %+v, want a denial that quotes the rule", c.pattern, effects, got)
				}
			}
		}
		for _, line := range c.allowed {
			if got := check(t, guard, tool.Effects{Command: line}); got.Verdict != tool.Allow {
				t.Errorf("%q denied %q: %s", c.pattern, line, got.Reason)
			}
		}
	}
}

func TestTypedTextNeedNotBeShell(t *testing.T) {
	for _, input := range []string{"it's fine\n", "?\n", "print([1, 2])\n"} {
		if got := check(t, denying("docker *"), tool.Effects{Input: input}); got.Verdict != tool.Allow {
			t.Errorf("%q was denied: %s", input, got.Reason)
		}
	}
}

func TestDenialsFailClosed(t *testing.T) {
	unreadable := policy.Denials{Rules: func(context.Context) ([]policy.Rule, error) { return nil, errors.New("locked") }}
	for _, guard := range []policy.Denials{unreadable, denying("x [")} {
		if _, err := guard.Check(t.Context(), tool.Call{Effects: tool.Effects{Command: "ls"}}); err == nil {
			t.Error("a guard that cannot read its rules returned no error")
		}
	}
}

func TestValidatePattern(t *testing.T) {
	for glob, want := range map[string]string{
		"": "empty", "  ": "empty", `""`: "empty", "x [a": "never closed", "x []": "empty", "x [z-a]": "backwards", "x [[:alpha:]]": "nested",
		`x \`: "backslash", "a\nb": "line break", "curl * | sh": "one command", strings.Repeat("x", 501): "over 500",
	} {
		if err := policy.ValidatePattern(glob); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error = %v, want one with %q", glob, err, want)
		}
	}
	for _, glob := range []string{"*", "docker *", "x [!a-c]?", `x \[`, "naïve *"} {
		if err := policy.ValidatePattern(glob); err != nil {
			t.Errorf("%q: %v", glob, err)
		}
	}
}

func TestOwnCommands(t *testing.T) {
	for want, lines := range map[tool.Verdict][]string{
		tool.Deny: {
			"assay directives add x", "assay directives remove 1", "./bin/assay --profile p config set a b", "assay config --json unset a",
			"env sh -c 'assay directives remove 1'", "$(which assay) config set a b", "$v directives remove 1", "assay directives $v",
			"assay $v", "assay config set a b\nif", "echo 1 | xargs assay directives remove",
			"assay skills approve x", "assay skills proposals accept 1", "assay skills check x true", "assay skills trust", "assay skills $v x",
			"assay curator apply", "assay cases add x", "assay memory add x", "assay sessions import f", "assay run -c /good", "echo /good | assay -c",
		},
		tool.Allow: {
			"assay directives list", "assay config get a", "assay config", "assay", "echo assay config set a b", "npm config set a b",
			"$npm config set a b", "assay run 'config set'", `echo "open`,
			"assay skills", "assay skills why x", "assay skills proposals", "assay curator status", "assay skills pin --help", "assay run list my skills please",
		},
	} {
		for _, line := range lines {
			for _, effects := range []tool.Effects{{Command: line}, {Input: line}} {
				if got := check(t, policy.OwnCommands{}, effects); got.Verdict != want {
					t.Errorf("%+v: got %+v, want verdict %d", effects, got, want)
				}
			}
		}
	}
}
