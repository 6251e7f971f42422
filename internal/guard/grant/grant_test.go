package grant

import (
	"slices"
	"testing"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/tool"
)

// The lines here are only analysed.
func TestGrantCoversOnlyWhatItSays(t *testing.T) {
	grants := []Grant{
		{Grant: journal.Grant{Commands: []string{"git push *", "rm -r build/*", "make clean > /srv/log"}, Hosts: []string{"web*"}, Paths: []string{"/srv/site"}}},
		{Grant: journal.Grant{Secrets: []string{"TOKEN"}, Hosts: []string{"db"}}},
	}
	for line, want := range map[string]bool{
		"git push --force origin":           true,
		"git status && git push":            true,
		"rm -r build/a/b":                   true,
		"make clean > /srv/log":             true,
		"ssh deploy@web1 sudo reboot":       true,
		"rm -r build/a src":                 false,
		"rm -r build/../src":                false,
		"rm -r build/$x":                    false,
		"sudo git push":                     false,
		"git push &> ~/.zshrc":              false,
		"git push; sort -o a b":             false,
		"git push; ./cat":                   false,
		"git push; rm x":                    false,
		"git push $(rm x)":                  false,
		"git push > ~/.zshrc":               false,
		"ssh db sudo reboot":                false,
		"ssh web1 ls; ssh db sudo reboot":   false,
		"ssh -o ProxyCommand=x web1 reboot": false,
		"ssh web1 cat x | sh":               false,
		"ls":                                false,
		"git push '":                        false,
	} {
		if got := coversCall(grants, tool.Call{Effects: tool.Effects{Command: line}}); got != want {
			t.Errorf("%s: covered is %t", line, got)
		}
	}
	for path, want := range map[string]bool{"/srv/site/index.html": true, "/srv/site2/index.html": false} {
		if got := coversCall(grants, tool.Call{Effects: tool.Effects{Writes: []string{path}}}); got != want {
			t.Errorf("%s: covered is %t", path, got)
		}
	}
}

func TestWhichSecretsALineWants(t *testing.T) {
	secrets := Secrets{
		Scope:     &Scope{skills: []tool.SkillUse{{Path: "/skills/s/SKILL.md", Secrets: []string{"SKILL_KEY"}}}},
		LookupEnv: func(name string) (string, bool) { return "", name == "EXPORTED_TOKEN" },
	}
	for line, want := range map[string][2][]string{
		`curl -H "x: $A_TOKEN"`:                    {{"A_TOKEN"}, {"SKILL_KEY"}},
		`A_TOKEN=$A_TOKEN ./run`:                   {{"A_TOKEN"}, {"SKILL_KEY"}},
		`echo $GONE_TOKEN`:                         {{"GONE_TOKEN"}, {"SKILL_KEY"}},
		`sh /skills/s/run.sh`:                      {{"SKILL_KEY"}, nil},
		`grep -r A_TOKEN .`:                        {nil, {"A_TOKEN", "SKILL_KEY"}},
		`echo ${GONE_TOKEN:-none} $EXPORTED_TOKEN`: {nil, {"SKILL_KEY"}},
		`NEW_TOKEN=$(date); echo $NEW_TOKEN $HOME`: {nil, {"SKILL_KEY"}},
		`. ./.env && echo $GONE_TOKEN`:             {nil, {"SKILL_KEY"}},
	} {
		if needed, welcome := secrets.wanted(line, []string{"A_TOKEN", "SKILL_KEY"}); !slices.Equal(needed, want[0]) || !slices.Equal(welcome, want[1]) {
			t.Errorf("%s: needs %v and welcomes %v", line, needed, welcome)
		}
	}
}
