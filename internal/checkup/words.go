package checkup

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Number writes n with its thousands set apart.
func Number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count returns "1 skill" or "1,742 skills".
func Count(n int, noun string) string { return Number(n) + " " + agree(n, noun, noun+"s") }

// Date is how a report writes a day.
func Date(t time.Time) string { return t.Local().Format("2 Jan 2006") }

func agree(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// Place is where an item is, from the target's folder if it lies there.
func (t Target) Place(item Item) string {
	place := strings.TrimPrefix(item.Path, t.Dir+string(filepath.Separator))
	if item.Line > 0 {
		return fmt.Sprintf("%s:%d", place, item.Line)
	}
	return place
}

// Short writes a path from the user's home folder, if it lies there.
func Short(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, home+"/") {
		return "~" + path[len(home):]
	}
	return path
}

// Verdict sums findings up, as in "3 findings: 2 high, 1 low".
func Verdict(counts Counts) string {
	var parts []string
	for _, level := range Levels {
		if n := counts.At(level); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, level))
		}
	}
	if len(parts) == 0 {
		return "No findings"
	}
	return Count(counts.High+counts.Medium+counts.Low, "finding") + ": " + strings.Join(parts, ", ")
}

// Label names a bar on a chart.
func (b Bar) Label() string {
	return cmp.Or(map[string]string{"0": "never", "1": "once"}[b.Loads], b.Loads)
}

// some lists the first few of a number of things.
func some(all []string, most int) string {
	if len(all) <= most {
		return strings.Join(all, ", ")
	}
	return fmt.Sprintf("%s and %s more", strings.Join(all[:most], ", "), Number(len(all)-most))
}

// oneOf picks the words that suit a kind of target. An empty choice stands for the first.
func (k Kind) oneOf(assay, hermes, folder string) string {
	return cmp.Or(map[Kind]string{Hermes: hermes, Folder: folder}[k], assay)
}
