package files

import (
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/text"
)

// What a failed edit shows of the file.
const (
	maxShownLines = 12
	maxShownWidth = 200
)

// nearest advises on text that content does not hold. Similarity only chooses
// what to show: an edit is never made on a guess.
func nearest(content, wanted string) string {
	if mask := maskPattern().FindString(wanted); mask != "" && !strings.Contains(content, mask) {
		return mask + " only stands for a secret that you cannot see. Match the text before or after it."
	}
	lines, want := splitLines(content), splitLines(wanted)
	want = want[:min(len(want), maxShownLines-2)]
	start, ok := likeliest(lines, want)
	if !ok {
		return "Nothing in it is similar. Read the file again."
	}
	var out strings.Builder
	out.WriteString("These are the nearest lines. Copy from them exactly, with their spaces and tabs but without the numbers:")
	for i := max(start-1, 0); i < min(start+len(want)+1, len(lines)); i++ {
		out.WriteString("\n" + numbered(i+1, lines[i]))
	}
	return out.String()
}

// likeliest returns where in lines the wanted ones fit best.
func likeliest(lines, want []string) (start int, ok bool) {
	scores := make([]float64, len(lines))
	for offset, wanted := range want {
		var pairs pairSet
		size := pairs.add(wanted)
		for i := offset; size > 0 && i < len(lines); i++ {
			scores[i-offset] += pairs.likeness(size, lines[i])
		}
	}
	best := 0.3
	for i, score := range scores {
		if score > best {
			start, best, ok = i, score, true
		}
	}
	return start, ok
}

// pairSet holds the pairs of neighbouring bytes in a line. Comparing those
// takes linear time, where edit distance would stall on a large file.
type pairSet [1 << 16]bool

func (p *pairSet) add(line string) (size int) {
	line = strings.TrimSpace(line)
	for i := 1; i < len(line); i++ {
		p[int(line[i-1])<<8|int(line[i])] = true
	}
	return max(len(line)-1, 0)
}

// likeness is Dice's coefficient, from 0 to 1.
func (p *pairSet) likeness(size int, line string) float64 {
	line = strings.TrimSpace(line)
	shared := 0
	for i := 1; i < len(line); i++ {
		if p[int(line[i-1])<<8|int(line[i])] {
			shared++
		}
	}
	return 2 * float64(min(shared, size)) / float64(size+max(len(line)-1, 0))
}

// linesAt shows the lines that hold the first few of these offsets.
func linesAt(content string, offsets []int) string {
	var shown []string
	previous := 0
	for _, offset := range offsets[:min(len(offsets), maxShownLines)] {
		if number := lineAt(content, offset); number != previous {
			line, _, _ := strings.Cut(content[strings.LastIndexByte(content[:offset], '\n')+1:], "\n")
			shown, previous = append(shown, numbered(number, line)), number
		}
	}
	return strings.Join(shown, "\n")
}

func lineAt(content string, offset int) int { return strings.Count(content[:offset], "\n") + 1 }

func numbered(number int, line string) string {
	if len(line) > maxShownWidth {
		line = text.Head(line, maxShownWidth) + "…"
	}
	return fmt.Sprintf("%d|%s", number, line)
}
