package sandbox

import (
	"context"

	"github.com/assay-agent/assay/internal/sandbox/disk"
)

// The file operations take paths from Resolve or ResolveEntry. Their errors
// match disk.ErrHidden, *Denial and system errors such as fs.ErrPermission.

// ReadPage reads part of a text file or lists part of a folder.
func (h *Helper) ReadPage(ctx context.Context, span disk.Span) (disk.Page, error) {
	return call[disk.Page](ctx, h, pageOp(span))
}

// Load reads a file that is about to be changed. A missing file is an error
// only if it is required.
func (h *Helper) Load(ctx context.Context, path string, required bool) (disk.Content, error) {
	return call[disk.Content](ctx, h, loadOp{Path: path, Required: required})
}

// Apply makes all of the changes or none.
func (h *Helper) Apply(ctx context.Context, changes []disk.Change) error {
	_, err := call[any](ctx, h, applyOp{Changes: changes})
	return err
}

// Search finds files or lines. When ctx ends it returns what it has found.
func (h *Helper) Search(ctx context.Context, query disk.Query) (disk.Findings, error) {
	return call[disk.Findings](ctx, h, searchOp(query))
}

// Focus picks the parts of a project that bear on a question.
func (h *Helper) Focus(ctx context.Context, question disk.Question) (disk.Answer, error) {
	return call[disk.Answer](ctx, h, focusOp(question))
}

type (
	pageOp disk.Span
	loadOp struct {
		Path     string
		Required bool
	}
	applyOp  struct{ Changes []disk.Change }
	searchOp disk.Query
	focusOp  disk.Question
)

func (op pageOp) perform(ctx context.Context, s *server) (any, error) {
	return s.disk.ReadPage(ctx, disk.Span(op))
}

func (op loadOp) perform(_ context.Context, s *server) (any, error) {
	return s.disk.Load(op.Path, op.Required)
}

func (op applyOp) perform(_ context.Context, s *server) (any, error) {
	return nil, s.disk.Apply(op.Changes)
}

func (op focusOp) perform(ctx context.Context, s *server) (any, error) {
	return s.disk.Focus(ctx, disk.Question(op))
}

func (op searchOp) perform(ctx context.Context, s *server) (any, error) {
	return s.disk.Search(ctx, disk.Query(op))
}
