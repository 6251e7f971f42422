package keeper

import (
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/secret"
	"github.com/assay-agent/assay/internal/secret/canary"
)

func TestEnvironmentIsSorted(t *testing.T) {
	key, password := canary.All(1)[0].Value, "s3cr"+"et-Pw9"
	k := New(secret.Open(t.TempDir(), secret.Options{}), []string{
		"PATH=/bin", "EMPTY_TOKEN=", "ODD_NAME=" + key, "DB_URL=postgres://app:" + password + "@db/app",
		"PG_PASSWORD=postgres", "MODEL=plain-words-9", PassphraseVariable + "=open sesame",
	})
	k.Withhold("MODEL")
	if got := k.Environment(); !slices.Equal(got, []string{"PATH=/bin", "EMPTY_TOKEN="}) {
		t.Errorf("commands get %v", got)
	}
	if got := k.Names(); !slices.Equal(got, []string{"DB_URL", "MODEL", "ODD_NAME", "PG_PASSWORD"}) {
		t.Errorf("%v can be granted", got)
	}
	if got := k.Text("postgres " + password + " plain-words-9"); got != "postgres [secret:DB_URL] [secret:MODEL]" {
		t.Errorf("masked as %q", got)
	}
}

func TestCapturedKeyIsNotHiddenByAVariable(t *testing.T) {
	old, pasted := canary.All(1)[0], canary.All(2)[0]
	k := New(secret.Open(t.TempDir(), secret.Options{}), []string{old.Name + "=" + old.Value})
	line := "deploy " + old.Name + "=" + pasted.Value
	names, err := k.Capture(line)
	if err != nil || len(names) != 1 || names[0] == old.Name {
		t.Fatalf("captured as %v: %v", names, err)
	}
	masked := k.Text(line)
	if back, err := k.Unmask(t.Context(), masked); strings.Contains(masked, pasted.Value) || back != line {
		t.Errorf("the line did not come back: %v", err)
	}
}
