package claims

import (
	"path"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
)

const (
	extensions = "go mod sum py pyi js mjs cjs jsx ts tsx rs c h cc cpp hpp java kt rb php swift cs sh bash sql html css scss vue svelte " +
		"json jsonl yaml yml toml ini cfg conf xml csv tsv txt md rst log lock pdf png jpg svg zip gz tar xlsx docx ipynb tf proto parquet pptx jpeg gif mp3 mp4 wav db sqlite tgz"
	products = "node.js next.js nuxt.js vue.js react.js express.js nest.js three.js d3.js chart.js angular.js ember.js alpine.js p5.js llama.cpp"

	conventional = "go.mod go.sum package.json package-lock.json tsconfig.json Cargo.toml Cargo.lock pyproject.toml requirements.txt pom.xml robots.txt .gitignore"
)

// fileName returns the path that a word names, without any line number.
func fileName(w word) (string, bool) {
	name, _, _ := strings.Cut(w.text, ":")
	if name == "" || strings.Contains(w.text, "://") || strings.ContainsAny(name, "*?<>{}$()=@[`") || shellscan.Among(strings.ToLower(name), products) {
		return "", false
	}
	base := path.Base(name)
	extension := path.Ext(base)
	if shellscan.Among(base, "Makefile Dockerfile .gitignore .env") {
		return name, true
	}
	return name, extension != base && extension != "" && shellscan.Among(extension[1:], extensions) && !shellscan.Among(name, "console.log math.log")
}

func (c clause) isFile(i int) bool {
	if i >= len(c) {
		return false
	}
	_, ok := fileName(c[i])
	return ok
}

func isRootedPath(name string) bool {
	return strings.HasPrefix(strings.TrimLeft(name, "~."), "/") && len(name) > 2 && !strings.ContainsAny(name, "*?<>{}$")
}
