package idle

import (
	"slices"
	"testing"
)

func TestOnlyPagesThatEqualTheFileAreDropped(t *testing.T) {
	const smaps = `00400000-00500000 r-xp 00000000 fe:00 7    /opt/my tools/assay
Rss:                 512 kB
Anonymous:             0 kB
00500000-00501000 r--p 00100000 fe:00 7    /opt/my tools/assay
Anonymous:             4 kB
00501000-00600000 rw-p 00101000 fe:00 7    /opt/my tools/assay
Anonymous:             0 kB
7f0000000000-7f0000001000 r--p 00000000 fe:00 9    /opt/model.safetensors
Anonymous:             0 kB
`
	if got := cleanRanges(smaps, "/opt/my tools/assay"); !slices.Equal(got, []addresses{{0x400000, 0x500000}}) {
		t.Errorf("%x", got)
	}
}
