package manager

import "testing"

func TestCommandIsNamedByItsProgramsAlone(t *testing.T) {
	for line, want := range map[string]string{
		"pass show work/api | head -1":     "the secret's command (cmd: pass, head)",
		`T="a token" $HOME/bin/fetch word`: "the secret's command (cmd: fetch)",
		"broken '":                         "the secret's command (cmd:)",
	} {
		if got := (Source{command, line}).Manager(); got != want {
			t.Errorf("%s: got %q", line, got)
		}
	}
}
