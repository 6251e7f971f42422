//go:build !linux

package idle

// UnmapCode does nothing here.
func UnmapCode() {}
