package snapshot

import (
	"os"
	"strings"
	"testing"
)

func (r *rig) repository(gitDir, commit string) {
	r.write(gitDir+"/HEAD", "ref: refs/heads/main", gitDir+"/refs/heads/main", commit, gitDir+"/objects/o", commit)
}

func TestRenamingWhatIsNotStoredIsUndone(t *testing.T) {
	for _, rename := range [][2]string{
		{"lib", "library"}, {"lib", "src/lib"}, {"lib/.git", "lib/old-git"}, {"lib/.git", ".git"},
		{"lib/large", "huge"}, {"lib/large", "src/small"},
	} {
		t.Run(rename[0]+" to "+rename[1], func(t *testing.T) {
			r := newRig(t, Options{MaxFileBytes: 30})
			r.repository("lib/.git", "one")
			r.write("lib/code", "code", "lib/large", strings.Repeat("x", 31), "src/small", "small")
			want, before := r.picture(), r.take()
			r.must(os.Rename(r.at(rename[0]), r.at(rename[1])))
			after := r.take()
			restored := r.undo(before, after)
			r.matches(want)
			r.equal("left over", append(append(restored.Spared, restored.Uncovered...), restored.Notes...))
			r.equal("the notes of a second undo", r.undo(before, after).Notes)
			r.matches(want)
		})
	}
}

func TestTheLastCopyOfARepositoryIsKept(t *testing.T) {
	r := newRig(t, Options{})
	r.repository(".git", "one")
	before := r.take()
	r.must(os.Rename(r.at(".git"), r.at("old-git")))
	r.repository(".git", "two")
	restored := r.undo(before, r.take())
	r.expect("old-git/objects/o", "one", ".git/objects/o", "two")
	r.equal("uncovered", restored.Uncovered, "old-git")
}

func TestChangesToRepositoriesAreNamed(t *testing.T) {
	r := newRig(t, Options{})
	for _, name := range []string{"committed", "emptied", "packed"} {
		r.repository(name+"/.git", "one")
	}
	before := r.take()
	r.repository("committed/.git", "two")
	r.repository("made/.git", "three")
	r.remove("emptied/.git/HEAD", "emptied/.git/objects", "packed/.git/refs")
	r.write("packed/.git/packed-refs", "# pack-refs\none refs/heads/main\n")
	after := r.take()
	var news []string
	for _, note := range r.undo(before, after).Notes {
		news = append(news, strings.Join(strings.Fields(note)[:3], " "))
	}
	r.equal("notes", news, "committed/.git has another", "emptied/.git was deleted", "made/.git is new,")
	if changes, err := r.Changes(before, after); err != nil || len(changes) != 1 || changes[0].Path != "made" {
		t.Errorf("changes are %v, %v", changes, err)
	}
}
