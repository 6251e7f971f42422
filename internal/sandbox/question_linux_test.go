package sandbox

import (
	"strings"
	"testing"
)

func TestQuestionsAndInput(t *testing.T) {
	t.Parallel()
	for _, where := range []string{"local", "ssh"} {
		t.Run(where, func(t *testing.T) {
			options := Options{Dir: scratch(t)}
			if where == "ssh" {
				reach, _ := startSSHD(t, options.Dir)
				options = Options{Backend: Backend{Kind: "ssh", Host: "127.0.0.1", SSHOptions: reach}}
			}
			h := remoteHelper(t, options)
			// Each answer takes another command in the same helper, as a script's call does.
			answer := func(question string) string {
				got, err := h.Run(t.Context(), Command{Line: "tr a-z A-Z; echo aside >&2", Stdin: question})
				if err != nil || got.Output != "aside\n" {
					t.Errorf("got %+v, %v", got, err)
				}
				return got.Stdout
			}
			got, err := h.Run(t.Context(), Command{Line: "for q in one two; do echo $q >&7; read -r a <&6; echo $a; done", Answer: answer})
			if err != nil || got.Output != "ONE\nTWO\n" {
				t.Errorf("got %+v, %v", got, err)
			}
			if got, err := h.Run(t.Context(), Command{Line: "true", Stdin: strings.Repeat("unread", 1<<20)}); err != nil || got.ExitCode != 0 {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
}
