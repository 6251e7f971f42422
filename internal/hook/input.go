package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/tool"
)

// input is what a hook reads. It has the fields of both Hermes and Claude Code.
type input struct {
	Event   string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Parent  string `json:"parent_session_id,omitempty"`
	Cwd     string `json:"cwd"`

	Tool     string          `json:"tool_name,omitempty"`
	Args     json.RawMessage `json:"tool_input,omitempty"`
	CallID   string          `json:"tool_use_id,omitempty"`
	Response *response       `json:"tool_response,omitempty"`

	Status   string `json:"status,omitempty"`
	Answer   string `json:"last_assistant_message,omitempty"`
	SentBack *bool  `json:"stop_hook_active,omitempty"`

	Extra extra `json:"extra"`
}

type response struct {
	Status   tool.Status `json:"status"`
	Success  bool        `json:"success"`
	Text     string      `json:"text"`
	ExitCode *int        `json:"exit_code,omitempty"`
	Paths    []string    `json:"paths,omitempty"`
}

// extra is where Hermes puts what depends on the event.
type extra struct {
	CallID      string `json:"tool_call_id,omitempty"`
	Result      string `json:"result,omitempty"`
	Status      string `json:"status,omitempty"`
	Completed   *bool  `json:"completed,omitempty"`
	Interrupted *bool  `json:"interrupted,omitempty"`
}

// encode leaves < > & alone, for hooks that use grep.
func encode(value any) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(encoded.Bytes()), err
}

// about describes a call to a hook, or returns nothing if the hook is not for it. A guard of
// terminal is also shown what any other call runs or types, as a command.
func (h Hook) about(call tool.Call) (inputs []input) {
	var args map[string]any
	decoder := json.NewDecoder(bytes.NewReader(call.Args))
	decoder.UseNumber()
	name := call.Name
	switch command := cmp.Or(call.Effects.Command, strings.TrimSuffix(call.Effects.Input, "\n")); {
	case h.Matches(name):
		// Decoded and encoded again, a key that is given twice or a letter that is escaped reads as it does to the tool.
		_ = decoder.Decode(&args) // a call with odd arguments has none to show
	case h.When == Before && command != "" && h.Matches("terminal"):
		name, args = "terminal", map[string]any{"command": command}
	default:
		return nil
	}
	show := func(name string) {
		encoded, _ := encode(args) // it has just been decoded
		inputs = append(inputs, input{Tool: name, Args: encoded, CallID: call.ID, Extra: extra{CallID: call.ID}})
	}
	patch, _ := args["patch"].(string)
	files, inPatch := h.files(call), name == "patch" && patch != ""
	if path, ok := args["path"].(string); ok && len(files) == 0 {
		files = []string{path}
	}
	if h.claude {
		name = claudeName(name)
	}
	// A hook that goes by one path would miss the files that a patch names in its text.
	if byPath := h.claude || inPatch && h.When == Before; !byPath || len(files) == 0 || args == nil {
		show(name)
		return inputs
	}
	for _, file := range files {
		if inPatch {
			args["path"] = file
		}
		if h.claude {
			args["file_path"] = file
		}
		show(name)
	}
	return inputs
}

// files lists by their full paths what a file tool changes, or else reads.
func (h Hook) files(call tool.Call) []string {
	if tool.ToolsetOf(call.Name) != "file" {
		return nil
	}
	files := slices.Clone(call.Effects.Writes)
	if h.When == Before { // afterwards there is no such file to look at
		files = append(files, call.Effects.Removes...)
	}
	if len(files) == 0 && len(call.Effects.Removes) == 0 {
		files = slices.Clone(call.Effects.Reads)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// showing is one run of a hook on a call.
type showing struct {
	Hook
	in input
}

func (r *Runner) showings(when Event, call tool.Call) (all []showing) {
	for _, h := range r.of(when) {
		for _, in := range h.about(call) {
			all = append(all, showing{h, in})
		}
	}
	return all
}

func (in input) with(result tool.Result) input {
	ok := result.Status == tool.StatusOK
	in.Response = &response{Status: result.Status, Success: ok, Text: result.Text, ExitCode: result.ExitCode, Paths: result.Paths}
	if in.Extra.Result, in.Extra.Status = result.Text, "error"; ok {
		in.Extra.Status = "ok"
	}
	return in
}

func claudeName(tool string) string {
	return cmp.Or(map[string]string{
		"terminal": "Bash", "read_file": "Read", "write_file": "Write", "patch": "Edit", "search_files": "Grep",
		"web_extract": "WebFetch", "web_search": "WebSearch", "delegate_task": "Task", "todo": "TodoWrite",
	}[tool], tool)
}
