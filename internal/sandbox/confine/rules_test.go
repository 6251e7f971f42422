package confine

import (
	"strings"
	"testing"
)

func example() Rules {
	return Rules{
		Writable:   []string{"/u", "/u/.assay/skills/mine", "/u/.cloud/cache"},
		ReadOnly:   []string{"/u/.assay", `/u/a "b\`},
		Unreadable: []string{"/u/.assay", "/u/.cloud", "/u/.granted", "/u/.assay/skills/private"},
		Readable:   []string{"/u/.assay/skills", "/u/.cloud/cache", "/u/.cloud/docs", "/u/.granted"},
	}
}

func TestAccess(t *testing.T) {
	for path, want := range map[string]Access{
		"/": ReadOnly, "/user": ReadOnly, "/u": Writable, "/u/x/y": Writable, "/u/.assay2": Writable,
		"/u/.assay": Hidden, "/u/.assay/vault": Hidden, "/u/.assay/skills/private/x": Hidden,
		"/u/.assay/skills": ReadOnly, "/u/.assay/skills/mine": ReadOnly,
		"/u/.cloud/docs": ReadOnly, "/u/.cloud/cache/x": Writable, "/u/.granted": ReadOnly,
	} {
		if got := example().Access(path); got != want {
			t.Errorf("Access(%s) = %d, want %d", path, got, want)
		}
	}
}

func TestSeatbelt(t *testing.T) {
	rules := example()
	rules.NoNetwork = true
	rest := rules.Seatbelt()
	for _, rule := range []string{ // in the order that gives each its effect
		"(version 1)",
		"(deny file-write*)",
		`(allow file-write* (subpath "/u"))`,
		`(deny file-read* (subpath "/u/.assay"))`,
		`(deny file-write* (subpath "/u/.assay"))`,
		`(deny network-outbound (remote unix-socket (subpath "/u/.assay")))`,
		`(allow file-read* (subpath "/u/.assay/skills"))`,
		`(deny file-write* (subpath "/u/.assay/skills"))`,
		`(deny file-read* (subpath "/u/.assay/skills/private"))`,
		`(deny file-write* (subpath "/u/a \"b\\"))`,
		`(deny file-write-unlink (literal "/u/.assay"))`,
		"(deny network*)",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, rule+"\n"); !found {
			t.Fatalf("%s is missing or out of order in:\n%s", rule, rules.Seatbelt())
		}
	}
	if profile := example().Seatbelt(); strings.Contains(profile, "(deny network*)") || strings.Contains(profile, "skills/mine") {
		t.Errorf("got:\n%s", profile)
	}
}

func TestDenialCanBePasted(t *testing.T) {
	for path, want := range map[string]string{"": "--path PATH`", "/a/b": "--path /a/b`", "/it's; x": `--path '/it'\''s; x'`} {
		if got := (&Denial{Path: path}).Error(); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}
