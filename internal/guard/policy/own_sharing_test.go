package policy

import (
	"testing"

	"github.com/assay-agent/assay/internal/guard/shellscan"
)

func TestOnlyTheUserInstallsAndSigns(t *testing.T) {
	for line, refused := range map[string]bool{
		"assay skills install --yes ./x": true, "assay --json skills update x": true, "assay skills signers add a a.pub": true,
		"assay skills accept-checks x": true, "assay skills sign x": true, "assay skills list": false, "npx skills install x": false,
	} {
		script, err := shellscan.Parse(line)
		if err != nil || (ownChange(script.Commands[0]) != "") != refused {
			t.Errorf("%s: want refused to be %t (%v)", line, refused, err)
		}
	}
}
