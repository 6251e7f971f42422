package app

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// EditorOrder is the session that an editor asks for.
type EditorOrder struct {
	Conversation string // "" for a new one
	Folder       string
	Servers      []config.MCPServer // the editor's own
	Prompter     tool.Prompter
}

// EditorSession is a session with an App of its own, since an editor keeps several projects open.
type EditorSession struct {
	*Session
	App      *App
	Warnings []string // for the user
}

// StartForEditor starts or takes up a conversation. Close the session after use.
func (a *App) StartForEditor(order EditorOrder) (*EditorSession, error) {
	folder, err := filepath.EvalSymlinks(order.Folder)
	if info, _ := os.Stat(folder); err != nil || !filepath.IsAbs(folder) || info == nil || !info.IsDir() {
		return nil, Usagef("Give the full path of the project's folder.", "cwd %q is not a folder", text.Line(order.Folder, 200))
	}
	record := NewConversation(folder)
	if order.Conversation != "" {
		if record, err = a.Find(order.Conversation); err != nil {
			return nil, err
		}
		switch {
		case record.ID != order.Conversation:
			return nil, Usagef("Give all of it: "+record.ID, "%q is only part of a conversation's id", order.Conversation)
		case record.Folder == "": // it was imported, and goes on here
			err = a.Store.Settle(record, folder)
		case record.Folder != folder:
			err = Usagef("Open that folder, or start a new conversation.", "that conversation works in %s", record.Folder)
		}
		if err == nil {
			record, err = a.Resumable(record.ID)
		}
		if err != nil {
			return nil, err
		}
	}
	editor := &EditorSession{App: a.Fork()}
	editor.Warnings = editor.App.borrowServers(order.Servers)
	if warning := a.AuditWarning(); warning != "" {
		editor.Warnings = append(editor.Warnings, warning)
	}
	if editor.Session, err = editor.App.Start(record, User{Prompter: order.Prompter}); err != nil {
		return nil, err
	}
	return editor, nil
}

// borrowServers adds an editor's MCP servers to a fork's own, and stores nothing of them in the settings.
func (a *App) borrowServers(servers []config.MCPServer) (warnings []string) {
	for _, server := range servers {
		given := text.Line(server.Name, 60)
		server.Name = strings.Join(strings.FieldsFunc(given, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "-")
		why := nameClash(a.Config, server.Name)
		if _, taken := a.Config.Server(server.Name); taken {
			why = "there is already one of that name"
		} else if server.Name == "" {
			why = "its name needs a letter or a digit"
		}
		if why != "" {
			warnings = append(warnings, "The editor's MCP server "+given+" is not used: "+why+".")
			continue
		}
		for _, pair := range slices.Concat(server.Env, server.Headers) {
			name, value, _ := strings.Cut(pair, "=")
			name = strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
			if redact.IsSecretName(name) || name == "AUTHORIZATION" {
				a.Home.secrets.Know(name, strings.TrimPrefix(value, "Bearer "))
			}
		}
		a.Config.MCPServers = append(slices.Clip(a.Config.MCPServers), server)
	}
	return warnings
}

// Skills describes the skills that the session can load.
func (e *EditorSession) Skills(ctx context.Context) ([]SkillInfo, error) {
	all, err := e.App.Library.List(ctx)
	if err != nil {
		return nil, err
	}
	return e.App.Describe(all...)
}

// MaskForEditor hides the secrets in words that have not come through the journal.
func (a *App) MaskForEditor(words string) string { return a.Home.secrets.Text(words) }

// MaskCallForEditor does so for a call that waits for approval.
func (a *App) MaskCallForEditor(call tool.Call) tool.Call {
	call.Args, call.Effects.Command = a.Home.secrets.JSON(call.Args), a.Home.secrets.Text(call.Effects.Command)
	return call
}
