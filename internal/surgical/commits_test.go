package surgical_test

import (
	"archive/tar"
	"bytes"
	"cmp"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/assay-agent/assay/internal/surgical"
)

// TestCommits is a measurement. For the 50 commits up to ASSAY_COMMITS that
// change a file which their parent has, it asks the parent's tree with the
// commit's message, and counts the changed files that have an excerpt.
func TestCommits(t *testing.T) {
	const wanted = 50
	tip := os.Getenv("ASSAY_COMMITS")
	if tip == "" {
		t.Skip("set ASSAY_COMMITS to a revision, such as HEAD, to measure on this repository's history")
	}
	git := func(args ...string) string {
		out, err := exec.Command("git", append([]string{"-C", cmp.Or(os.Getenv("ASSAY_COMMITS_REPO"), "../..")}, args...)...).Output()
		if err != nil {
			t.Fatalf("git %v: %v", args, err)
		}
		return string(out)
	}
	var ours, plain score
	for commit := range strings.FieldsSeq(git("rev-list", "--min-parents=1", "--max-parents=1", tip)) {
		changed := strings.Fields(git("diff", "--name-only", "--no-renames", "--diff-filter=MD", commit+"^", commit))
		if len(changed) == 0 || ours.commits == wanted {
			continue
		}
		files, message := untar(git("archive", commit+"^")), git("log", "-1", "--format=%B", commit)
		excerpts, err := surgical.Find(t.Context(), files, message, surgical.Bytes(surgical.DefaultTokens))
		if err != nil {
			t.Fatal(err)
		}
		ours.add(changed, excerpts)
		plain.add(changed, plainBM25(files, message, surgical.Bytes(surgical.DefaultTokens)))
	}
	if ours.commits < wanted {
		t.Fatalf("only %d commits", ours.commits)
	}
	for name, s := range map[string]score{"surgical": ours, "plain BM25": plain} {
		t.Logf("%-10s first is a changed file %d/%d, any is %d/%[3]d, mean recall %.1[5]f%%, files shown %.1f",
			name, s.first, s.commits, s.any, 100*s.recall/wanted, float64(s.shown)/wanted)
	}
}

type score struct {
	commits, first, any, shown int
	recall                     float64
}

func (s *score) add(changed []string, excerpts []surgical.Excerpt) {
	shown, found := map[string]bool{}, 0
	for _, e := range excerpts {
		if !shown[e.Path] && slices.Contains(changed, e.Path) {
			found++
		}
		shown[e.Path] = true
	}
	if found > 0 {
		s.any++
	}
	if found > 0 && slices.Contains(changed, excerpts[0].Path) {
		s.first++
	}
	s.commits, s.shown, s.recall = s.commits+1, s.shown+len(shown), s.recall+float64(found)/float64(len(changed))
}

func untar(archive string) (files []surgical.File) {
	for reader := tar.NewReader(strings.NewReader(archive)); ; {
		header, err := reader.Next()
		if err != nil {
			return files
		}
		if data, _ := io.ReadAll(reader); len(data) > 0 && bytes.IndexByte(data, 0) < 0 {
			files = append(files, surgical.File{Path: header.Name, Text: string(data)})
		}
	}
}

// plainBM25 ranks windows of lines, each with its path, by their lower-case
// words. The windows are about as long as Find's excerpts, so that it can show as many.
func plainBM25(files []surgical.File, query string, room int) (picked []surgical.Excerpt) {
	const windowLines, k1, b = 12, 1.2, 0.75
	words := func(s string) []string {
		return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	type window struct {
		surgical.Excerpt
		counts        map[string]float64
		length, score float64
	}
	terms := slices.Compact(slices.Sorted(slices.Values(words(query))))
	var windows []*window
	holding, length := map[string]float64{}, 0.0
	for _, file := range files {
		first := 1
		for lines := range slices.Chunk(strings.Split(file.Text, "\n"), windowLines) {
			w := &window{Excerpt: surgical.Excerpt{Path: file.Path, First: first, Last: first + len(lines) - 1, Text: strings.Join(lines, "\n")}, counts: map[string]float64{}}
			for _, word := range words(file.Path + " " + w.Text) {
				if w.length++; slices.Contains(terms, word) {
					if w.counts[word]++; w.counts[word] == 1 {
						holding[word]++
					}
				}
			}
			windows, length, first = append(windows, w), length+w.length, first+len(lines)
		}
	}
	all := float64(len(windows))
	for _, w := range windows {
		for _, term := range terms {
			w.score += math.Log(1+(all-holding[term]+0.5)/(holding[term]+0.5)) * w.counts[term] / (w.counts[term] + k1*(1-b+b*w.length*all/length))
		}
	}
	slices.SortStableFunc(windows, func(a, b *window) int { return cmp.Compare(b.score, a.score) })
	for _, w := range windows {
		if size := len(surgical.Render([]surgical.Excerpt{w.Excerpt})); w.score > 0 && size <= room {
			picked, room = append(picked, w.Excerpt), room-size
		}
	}
	return picked
}
