package app

import (
	"github.com/assay-agent/assay/internal/guard/breaker"
	"github.com/assay-agent/assay/internal/guard/goal"
	"github.com/assay-agent/assay/internal/guard/ralph"
	"github.com/assay-agent/assay/internal/hook"
	"github.com/assay-agent/assay/internal/memory/directive"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/code"
	"github.com/assay-agent/assay/internal/tool/files"
	"github.com/assay-agent/assay/internal/window"
)

// codeTools are the tools that run a script of the model's.
func (s *Session) codeTools() []*tool.Tool {
	return []*tool.Tool{code.Runner{
		Helper: s.helper, Timeout: code.MaxTime, Mask: func(data []byte) []byte { return s.app.Home.secrets.JSON(data) },
		AddressesModel: addressesModel, Relayed: []string{breaker.NoteKind, hook.NoteKind},
	}.Tool()}
}

// addressesModel picks the inspectors that take what they add to a result as read by the model.
func addressesModel(inspector tool.Inspector) bool {
	switch inspector.(type) {
	case *directive.Keeper, *goal.Tracker, *role, *files.Pointer, *window.Watch, ralph.Loop:
		return true
	}
	return false
}
