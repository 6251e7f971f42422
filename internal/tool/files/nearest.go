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
		var pairs pairBag
		pairs.add(strings.TrimSpace(wanted))
		for i := offset; pairs.size > 0 && i < len(lines); i++ {
			scores[i-offset] += pairs.likeness(strings.TrimSpace(lines[i]))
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

// pairBag counts the pairs of neighbouring bytes in a line. Comparing those
// takes linear time, where edit distance would stall on a large file.
type pairBag struct {
	counts [1 << 16]int32
	size   int
}

func (b *pairBag) add(line string) {
	for i := 1; i < len(line); i++ {
		*b.count(line, i)++
		b.size++
	}
}

func (b *pairBag) count(line string, i int) *int32 {
	return &b.counts[int(line[i-1])<<8|int(line[i])]
}

// likeness is Dice's coefficient, from 0 to 1.
func (b *pairBag) likeness(line string) float64 {
	shared := 0
	for i := 1; i < len(line); i++ {
		count := b.count(line, i)
		if *count--; *count >= 0 {
			shared++
		}
	}
	for i := 1; i < len(line); i++ {
		*b.count(line, i)++
	}
	return 2 * float64(shared) / float64(b.size+max(len(line)-1, 0))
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
