package idle

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// UnmapCode drops the binary's read-only pages from the process. Those in use come back from the page cache.
// It frees nothing by itself, but the kernel then knows that the rest, most of the binary, are the first to evict.
func UnmapCode() {
	smaps, _ := os.ReadFile("/proc/self/smaps")
	self, _ := os.Executable()
	for _, r := range cleanRanges(string(smaps), self) {
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, r.start, r.end-r.start, syscall.MADV_DONTNEED)
	}
}

type addresses struct{ start, end uintptr }

// cleanRanges are a file's mappings that are read-only and still equal to the file. A loader or a debugger may have written to others.
func cleanRanges(smaps, path string) (clean []addresses) {
	var candidate *addresses
	for line := range strings.Lines(smaps) {
		if changed, ok := strings.CutPrefix(line, "Anonymous:"); ok {
			if candidate != nil && strings.TrimSpace(changed) == "0 kB" {
				clean = append(clean, *candidate)
			}
			candidate = nil
		} else if strings.HasSuffix(line, " "+path+"\n") {
			var r addresses
			var mode string
			if _, err := fmt.Sscanf(line, "%x-%x %s", &r.start, &r.end, &mode); err == nil && !strings.Contains(mode, "w") {
				candidate = &r
			}
		}
	}
	return clean
}
