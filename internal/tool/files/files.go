// Package files provides the tools that read, change and search files. They
// work out what to do here, and the helper process touches the disk.
package files

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/sandbox/disk"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// noteRoom is the part of the output limit that is kept for our own notes.
const noteRoom = 300

// Tools returns read_file, write_file, patch, search_files and find_context.
func Tools(h *sandbox.Helper) []*tool.Tool {
	f := &files{helper: h}
	return []*tool.Tool{f.readTool(), f.writeTool(), f.patchTool(), f.searchTool(), f.findTool()}
}

type files struct {
	helper  *sandbox.Helper
	editing sync.Mutex // lets parallel edits of one file all land
	dry     bool       // edits stop short of the disk
}

var errNoPath = errors.New(`"path" is empty; name a file`)

// namer returns a function that shortens a path to how it is written from the
// current folder, if it lies there.
func (f *files) namer() func(path string) string {
	dir := f.helper.Resolve(".")
	return func(path string) string {
		relative, err := filepath.Rel(dir, path)
		if err != nil || !filepath.IsLocal(relative) || strings.HasPrefix(relative, "~") {
			return path
		}
		return relative
	}
}

// fit makes any text safe to return.
func fit(ctx context.Context, s string) string {
	return text.Clip(valid(s), tool.OutputLimit(ctx))
}

func valid(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// failure turns an error into a result with the right status and class.
func failure(ctx context.Context, err error) tool.Result {
	result := tool.Result{Status: tool.StatusFailed, Class: tool.ClassLasting, Text: fit(ctx, "Error: "+err.Error())}
	isAny := func(targets ...error) bool {
		for _, target := range targets {
			if errors.Is(err, target) {
				return true
			}
		}
		return false
	}
	_, denied := errors.AsType[*sandbox.Denial](err)
	switch {
	case ctx.Err() != nil:
		return tool.Result{Status: tool.StatusCancelled, Text: "Cancelled."}
	case isAny(disk.ErrHidden, errMask):
		result.Status, result.Class = tool.StatusRefused, ""
	case denied, isAny(sandbox.ErrNoStart, fs.ErrPermission, syscall.EROFS, syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG, syscall.EIO, sandbox.ErrClosed):
		result.Class = tool.ClassEnvironment
	case isAny(sandbox.ErrDied, syscall.EAGAIN, syscall.EMFILE, syscall.ENOMEM):
		result.Class = tool.ClassTransient
	}
	return result
}
