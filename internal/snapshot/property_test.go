package snapshot

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

// mutate makes n random changes, lifting a folder's write protection if need be.
func (r *rig) mutate(rng *rand.Rand, n int) {
	names := []string{"a", "b", "c", ".env", "a b", "-rf", "line\nbreak", "日本語", `back\slash*`, strings.Repeat("n", 200)}
	if runtime.GOOS == "linux" {
		names = append(names, "\xff\xfe", "A")
	}
	for range n {
		dir, path := r.ws, r.at(pick(rng, names...))
		for depth := 0; depth < 3 && rng.IntN(5) > 0; depth++ {
			if info, err := os.Lstat(path); err == nil && info.IsDir() {
				dir, path = path, filepath.Join(path, pick(rng, names[:3+rng.IntN(len(names)-2)]...))
			}
		}
		parent, err := os.Stat(dir)
		r.must(err)
		r.must(os.Chmod(dir, 0o755))
		r.mutatePath(rng, path)
		r.must(os.Chmod(dir, parent.Mode()))
	}
}

func (r *rig) mutatePath(rng *rand.Rand, path string) {
	action := rng.IntN(10)
	if info, err := os.Lstat(path); err == nil && action < 3 && info.Mode()&fs.ModeSymlink == 0 {
		mode := pick[fs.FileMode](rng, 0o400, 0o600, 0o666, 0o755, 0o755|fs.ModeSetuid)
		if info.IsDir() {
			mode = pick[fs.FileMode](rng, 0o500, 0o555, 0o700, 0o777|fs.ModeSticky)
		}
		r.must(os.Chmod(path, mode))
		return
	}
	makeWritable(path)
	r.must(os.RemoveAll(path))
	switch action {
	case 0, 1, 3:
		r.must(os.Mkdir(path, 0o755))
	case 4:
		r.must(os.Symlink(pick(rng, "a", "..", "nowhere/at all", "."), path))
	case 5:
	default:
		size := pick(rng, 0, 1, 1, 9, 9, 9, 300, 300, 300, chunkBytes, chunkBytes+1)
		content := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{byte(rng.IntN(4))}).Read(content)
		r.must(os.WriteFile(path, content, 0o644))
	}
}

func forSeeds(t *testing.T, n uint64, test func(*rig, *rand.Rand)) {
	for seed := range n {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(newRig(t, Options{}), rand.New(rand.NewPCG(seed, 1))) })
	}
}

func TestUndoRestoresAnyTreeByteForByte(t *testing.T) {
	forSeeds(t, 40, func(r *rig, rng *rand.Rand) {
		var ids []ID
		var pictures []picture
		for _, changes := range []int{40, 15, 3} {
			r.mutate(rng, changes)
			ids, pictures = append(ids, r.take()), append(pictures, r.picture())
		}
		r.must(r.Prune())
		for _, step := range [][2]int{{1, 2}, {0, 1}, {2, 0}} { // undo twice, then redo both
			restored := r.undo(ids[step[0]], ids[step[1]])
			r.matches(pictures[step[0]])
			changes, err := r.Changes(ids[step[0]], ids[step[1]])
			r.must(err)
			var changed []string
			for _, change := range changes {
				changed = append(changed, change.Path)
			}
			slices.Sort(changed)
			r.equal("reverted", restored.Reverted, changed...)
			r.equal("left", slices.Concat(restored.Spared, restored.Uncovered))
		}
		if r.take() != ids[2] {
			r.tb.Error("an equal tree has another ID")
		}
	})
}

func TestUndoNeverLosesWhatWasEditedSince(t *testing.T) {
	forSeeds(t, 40, func(r *rig, rng *rand.Rand) {
		r.mutate(rng, 30)
		before := r.take()
		r.mutate(rng, 15)
		after, atEnd := r.take(), r.picture()
		r.mutate(rng, 8)
		edited := r.picture()
		r.undo(before, after)
		now := r.picture()
		for _, path := range slices.Concat(slices.Collect(maps.Keys(edited)), slices.Collect(maps.Keys(atEnd))) {
			if edited[path] != atEnd[path] && now[path] != edited[path] {
				r.tb.Errorf("%q was edited to %.40q and is now %.40q", path, edited[path], now[path])
			}
		}
		r.equal("reverted the second time", r.undo(before, after).Reverted)
	})
}
