package tool

import "testing"

func TestSettingNamesWhatACommandDoesNotShow(t *testing.T) {
	for want, effects := range map[string]Effects{
		"":                       {Command: "rm -r *", Dir: "/project"},
		". It would run in /etc": {Command: "rm -r *", Dir: "/etc"},
		". It would run in /srv in the background": {Command: "./serve", Dir: "/srv", Background: true},
	} {
		if got := (Call{Effects: effects}).Setting("/project"); got != want {
			t.Errorf("%+v: %q", effects, got)
		}
	}
}
