package fetch

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/skill/bundle"
)

// list returns a commit's tree. Of one that is too large it returns only the folder dir.
func (r repository) list(ctx context.Context, commit, dir string, blobs *blobReader) (*bundle.Tree, error) {
	listing, err := r.run(ctx, "ls-tree", "-r", "-l", "-z", commit)
	if err != nil {
		return nil, err
	}
	narrow := dir != "." && strings.Count(listing, "\x00") > bundle.MaxEntries
	var tree bundle.Tree
	return &tree, eachNode(listing, blobs, func(name string, node bundle.Node) error {
		if narrow && !strings.HasPrefix(name, dir+"/") {
			return nil
		}
		return tree.Add(name, node)
	})
}

// Walk visits every file of a repository's commit, also those that no skill would have, and returns the commit.
func Walk(ctx context.Context, s Source, visit func(name string, node bundle.Node) error) (commit string, err error) {
	fetched, err := fetchRepository(ctx, s, func(r repository, commit string, blobs *blobReader) (*bundle.Tree, error) {
		listing, err := r.run(ctx, "ls-tree", "-r", "-l", "-z", commit)
		if err != nil {
			return nil, err
		}
		return nil, eachNode(listing, blobs, visit)
	})
	fetched.Close()
	return fetched.Commit, err
}

func eachNode(listing string, blobs *blobReader, visit func(name string, node bundle.Node) error) error {
	for entry := range strings.SplitSeq(listing, "\x00") {
		about, name, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(about) // mode, type, object and size
		if len(fields) != 4 {
			continue
		}
		size, _ := strconv.ParseInt(fields[3], 10, 64) // a submodule has none
		node := bundle.Node{Mode: 0o644, Size: size, Submodule: fields[1] == "commit", Read: func() ([]byte, error) { return blobs.read(fields[2], size) }}
		switch fields[0] {
		case "100755":
			node.Mode = 0o755
		case "120000":
			node.Mode = fs.ModeSymlink
		}
		if err := visit(name, node); err != nil {
			return err
		}
	}
	return nil
}

// blobReader reads objects through one git process, which starts on first use.
type blobReader struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func (b *blobReader) start() (err error) {
	if b.in, err = b.cmd.StdinPipe(); err != nil {
		return err
	}
	out, err := b.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	b.out = bufio.NewReader(out)
	return b.cmd.Start()
}

func (b *blobReader) read(object string, size int64) ([]byte, error) {
	if b.cmd.Process == nil {
		if err := b.start(); err != nil {
			return nil, err
		}
	}
	if _, err := fmt.Fprintln(b.in, object); err != nil {
		return nil, err
	}
	if header, _ := b.out.ReadString('\n'); header != fmt.Sprintf("%s blob %d\n", object, size) {
		return nil, fmt.Errorf("git cannot read the object %s", object)
	}
	data := make([]byte, size+1) // a line break follows it
	_, err := io.ReadFull(b.out, data)
	return data[:size], err
}

func (b *blobReader) stop() {
	if b.cmd.Process != nil {
		_ = b.cmd.Process.Kill()
		_ = b.cmd.Wait()
	}
}
