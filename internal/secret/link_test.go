package secret

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/secret/manager"
)

func TestALinkedSecretIsCachedAndOutlastsAnOutage(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	t.Setenv("OP_SERVICE_ACCOUNT_TOKEN", "")
	op := func(script string) {
		must(t, os.WriteFile(filepath.Join(bin, "op"), []byte("#!/bin/sh\n"+script), 0o700))
	}
	source, err := manager.Parse("op://work/api/key")
	must(t, err)
	now := time.Now()
	var warnings []string
	var v *Vault
	v = Open(newDir(t), Options{Now: func() time.Time { return now }, Warn: func(s string) {
		_, err := v.Values() // as a front end that redacts its warnings does
		must(t, err)
		warnings = append(warnings, s)
	}})
	must(t, v.Set("KEY", "typed"))
	wantError(t, v.Link("KEY", source, 0), nil, "op is not installed")
	wantValue(t, v, "KEY", "typed")

	must(t, v.Set("OP_SERVICE_ACCOUNT_TOKEN", "stored"))
	op(`printf "one-$OP_SERVICE_ACCOUNT_TOKEN"`)
	must(t, v.Link("KEY", source, time.Hour))
	op("printf two")
	wantValue(t, v, "KEY", "one-stored")
	now = now.Add(time.Hour)
	if values, _ := v.Values(); values["KEY"] != "one-stored" {
		t.Error("Values ran the manager")
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = v.Get(cancelled, "KEY")
	wantError(t, err, context.Canceled, "KEY")
	wantValue(t, v, "KEY", "two")
	if infos, _ := v.List(); infos[0].Source != source.String() || !infos[0].Expires.Equal(now.Add(time.Hour)) {
		t.Errorf("listed %+v", infos[0])
	}

	op("echo 'You are not currently signed in.' >&2; exit 1")
	now = now.Add(time.Hour)
	wantValue(t, v, "KEY", "two")
	op("printf three")
	wantValue(t, v, "KEY", "two") // it is not asked again so soon
	if len(warnings) != 2 || !strings.Contains(warnings[0], "expired copy of KEY") || !strings.Contains(warnings[0], "op signin") {
		t.Errorf("warned %q", warnings)
	}
	now = now.Add(retryAfter)
	wantValue(t, v, "KEY", "three")

	op(`echo "api isn't an item" >&2; exit 1`)
	now = now.Add(time.Hour)
	_, err = v.Get(t.Context(), "KEY")
	wantError(t, err, manager.ErrNoItem, "KEY")

	must(t, v.Set("KEY", "typed"))
	now = now.Add(48 * time.Hour)
	wantValue(t, v, "KEY", "typed")
}

func TestListHidesAValueInAShellLine(t *testing.T) {
	v := Open(newDir(t), Options{})
	source, err := manager.Parse("cmd:echo private")
	must(t, err)
	must(t, v.Link("KEY", source, 0))
	if infos, _ := v.List(); infos[0].Source != "cmd:echo …" {
		t.Errorf("listed %+v", infos)
	}
}
