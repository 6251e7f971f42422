package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

const (
	librarySize = 2720
	categories  = 20
	// libraryTask fits many of the skills, so that Assay has to judge and offer some.
	libraryTask = "Deploy the model to Kubernetes with Helm, and check that the pods are healthy."
)

// stockedName matches the end of a name that stock gave.
var stockedName = regexp.MustCompile(`-no\d+\b`)

func corpusSkills(corpus string) ([]string, error) {
	files, _ := filepath.Glob(filepath.Join(corpus, "skills", "*", "*", "SKILL.md")) // the pattern is sound
	if len(files) == 0 {
		return nil, fmt.Errorf("%s has no skills/COLLECTION/NAME/SKILL.md; -corpus takes the unpacked public corpus", corpus)
	}
	return files, nil
}

// stock fills dir with count copies of files. Each gets a name of its own, since an agent may drop a repeated one.
func stock(dir string, files []string, count int) error {
	nameLine := regexp.MustCompile(`(?m)^name:.*$`)
	for i := range count {
		file := files[i%len(files)]
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		name, text := fmt.Sprintf("%.50s-no%d", filepath.Base(filepath.Dir(file)), i), string(data)
		if at := nameLine.FindStringIndex(text); at != nil {
			text = text[:at[0]] + "name: " + name + text[at[1]:]
		}
		folder := filepath.Join(dir, fmt.Sprint("group-", i%categories), name)
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, "SKILL.md"), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}
