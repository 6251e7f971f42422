package hermes

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/assay-agent/assay/internal/llm"
)

// The marks by which Hermes's own messages are known.
const (
	markInvoked     = `The user has invoked the "`
	markPreloaded   = `launched this CLI session with the "`
	markInBundle    = "[Loaded as part of the "
	markInstruction = "The user has provided the following instruction alongside the skill invocation: "
	markFolder      = "\n[Skill directory: "
	markCron        = "[IMPORTANT: You are running as a scheduled cron job."
)

// invokedIn finds the skills that a slash command or a job put into a message, and the request that came with them.
func invokedIn(said string) (loads []Load, request string) {
	if !strings.Contains(said, "[IMPORTANT: "+markInvoked) && !strings.Contains(said, "[SYSTEM: "+markInvoked) {
		return nil, said
	}
	if head, blocks, ok := strings.Cut(said, "\n"+markInBundle); ok {
		_, names, _ := strings.Cut(head, "Skills loaded: ")
		names, _, _ = strings.Cut(names, "\n")
		_, request, _ = strings.Cut(head, "\nUser instruction: ")
		texts := strings.Split(blocks, "\n"+markInBundle)
		for i, name := range strings.Split(names, ", ") {
			if name != "" && i < len(texts) {
				loads = append(loads, loadOf(name, texts[i]))
			}
		}
		return loads, strings.TrimSpace(request)
	}
	if at := strings.LastIndex(said, markInstruction); at >= 0 {
		said, request = said[:at], said[at+len(markInstruction):]
		request, _, _ = strings.Cut(request, "\n\n[Runtime note: ")
	}
	return marked(said, markInvoked), request
}

// preloadedIn finds the skills that --skills put into a system prompt.
func preloadedIn(prompt string) []Load { return marked(prompt, markPreloaded) }

func marked(said, mark string) (loads []Load) {
	blocks := strings.Split(said, mark)
	for i, block := range blocks[1:] {
		if i+2 < len(blocks) { // its last line opens the next
			block = block[:max(0, strings.LastIndexByte(block, '\n'))]
		}
		if name, _, ok := strings.Cut(block, `" skill`); ok && name != "" && !strings.ContainsAny(name, "\n\"") {
			loads = append(loads, loadOf(name, block))
		}
	}
	return loads
}

// loadOf reads a skill's text, which follows the rest of the line that announces it.
func loadOf(name, block string) Load {
	_, block, _ = strings.Cut(block, "\n")
	block, dir, _ := strings.Cut(block, markFolder)
	dir, _, _ = strings.Cut(dir, "]\n")
	return Load{Name: strings.Clone(name), Dir: strings.Clone(strings.TrimSuffix(dir, "]")), Text: strings.TrimSpace(block)}
}

// viewed returns the skill that a call of skill_view loaded. Reading a support file loads none.
func viewed(call llm.Call, content string) (Load, bool) {
	if call.Name != "skill_view" || gjson.GetBytes(call.Args, "file_path").Str != "" {
		return Load{}, false
	}
	var load Load
	loaded := false
	gjson.Parse(content).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "success":
			loaded = value.Bool()
		case "status":
			loaded = loaded || value.Str == "unchanged"
		case "name":
			load.Name = strings.Clone(value.Str)
		case "skill_dir":
			load.Dir = strings.Clone(value.Str)
		case "content":
			load.Text = value.Str
		}
		return true
	})
	if load.Name == "" {
		load.Name = gjson.GetBytes(call.Args, "name").Str
	}
	return load, loaded && load.Name != ""
}
