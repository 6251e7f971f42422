package checkup

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/hermes"
	"github.com/assay-agent/assay/internal/text"
)

// What Hermes 0.19 sent to a scripted model with its default settings, in bytes. It stores no tool schemas.
const (
	hermesTools        = 46_600
	hermesInstructions = 6_400
	hermesIndexFrame   = 1_500 // the words round its list of skills
)

const (
	instructions = "instructions"

	shownOfDescription = 60  // characters, in Hermes's list of skills
	leastPrompt        = 500 // bytes; a shorter one was blanked, or is not Hermes's own
)

func (s *Subject) hermesPrefix(ctx context.Context, home hermes.Home, config hermes.Config) Prefix {
	const unstored = "tool schemas are not stored, and are taken as those of a default install"
	soul, problems := home.Soul()
	s.missedAll(problems)
	soul = strings.TrimSpace(soul)
	tools := Part{Name: toolSchemas, Bytes: hermesTools}
	if prompt, at := latestPrompt(ctx, home); prompt != "" {
		return newPrefix("Hermes", "the prompt that it stored on "+Date(at)+"; "+unstored, append(partsOf(prompt, soul), tools))
	}
	parts := []Part{tools, {Name: instructions, Bytes: hermesInstructions}, {Name: "SOUL.md", Bytes: len(soul)}}
	for _, note := range s.Memories {
		if name := s.Place(Item{Path: note.Path}); strings.HasSuffix(name, "USER.md") && !config.UserProfileOff {
			parts = append(parts, Part{Name: "USER.md", Bytes: len(note.Text) + len("\n§\n")})
		} else if strings.HasSuffix(name, "MEMORY.md") && !config.MemoryOff {
			parts = append(parts, Part{Name: "MEMORY.md", Bytes: len(note.Text) + len("\n§\n")})
		}
	}
	index, categories := 0, map[string]bool{}
	for _, k := range s.Skills {
		if !k.RunsHere() {
			continue
		}
		if index += len("    - : \n") + len(k.Name) + len(text.Line(k.Description, shownOfDescription)); !categories[k.Category] {
			index, categories[k.Category] = index+len("  :\n")+len(k.Category), true
		}
	}
	if index > 0 {
		parts = append(parts, Part{Name: skillIndex, Bytes: hermesIndexFrame + index})
	}
	return newPrefix("Hermes", "no prompt is stored, so this is worked out from its files and a default install", parts)
}

// latestPrompt returns that of the user's latest conversation. The reader of the history reports a file that cannot be read.
func latestPrompt(ctx context.Context, home hermes.Home) (prompt string, at time.Time) {
	db, err := hermes.OpenDB(ctx, home.Path(hermes.HistoryFile))
	if err != nil {
		return "", at
	}
	defer db.Close()
	columns, stored := db.Columns(ctx, "sessions"), "system_prompt"
	if slices.Contains(columns, "system_prompt_hash") && len(db.Columns(ctx, "system_prompts")) > 0 {
		if stored = "(SELECT prompt FROM system_prompts WHERE hash = system_prompt_hash)"; slices.Contains(columns, "system_prompt") {
			stored = "coalesce(system_prompt, " + stored + ")"
		}
	}
	var started hermes.Value
	query := "SELECT " + stored + " AS sent, started_at FROM sessions WHERE source NOT IN ('cron', 'subagent') AND length(sent) >= ? ORDER BY rowid DESC LIMIT 1"
	if db.SQL().QueryRowContext(ctx, query, leastPrompt).Scan(&prompt, &started) != nil {
		return "", at
	}
	return prompt, started.Time()
}

// partsOf divides a prompt at the headings that Hermes gives its sections.
func partsOf(prompt, soul string) (parts []Part) {
	if rest, ok := strings.CutPrefix(prompt, soul); ok && soul != "" {
		parts, prompt = append(parts, Part{Name: "SOUL.md", Bytes: len(soul), Measured: true}), rest
	}
	lines, name := strings.SplitAfter(prompt, "\n"), instructions
	for i, line := range lines {
		banner := func(title string) bool {
			return strings.HasPrefix(line, "═══") && i+1 < len(lines) && strings.HasPrefix(lines[i+1], title)
		}
		switch {
		case banner("MEMORY"):
			name = "MEMORY.md"
		case banner("USER"):
			name = "USER.md"
		case strings.HasPrefix(line, "Conversation started:"), name == skillIndex && strings.HasPrefix(lines[i-1], "</available_skills>"):
			name = instructions
		case name != instructions:
		case strings.HasPrefix(line, "## Skills"), strings.HasPrefix(line, "<available_skills>"):
			name = skillIndex
		case strings.HasPrefix(line, "# Project Context"):
			name = "project files"
		}
		parts = append(parts, Part{Name: name, Bytes: len(line), Measured: true})
	}
	return parts
}
