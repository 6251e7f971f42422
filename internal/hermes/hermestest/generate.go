package hermestest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"time"
)

// Size is how much Generate writes.
type Size struct{ Skills, Messages int }

// SkillName is the name of a generated skill. A few of the first are loaded most, and the
// last third never. Each whose number ends in 3 has a line that always fails.
func SkillName(i int) string { return fmt.Sprintf("%s-%s-%d", word(i), word(i/7+3), i) }

const vocabulary = `archive backup billing branch budget build cache calendar cluster config contract dashboard database deploy digest domain draft
export feed gateway image inbox index invoice journal kernel ledger license mailbox metric migrate mirror monitor network notes package
payroll photo pipeline portal profile queue receipt release report review router schedule schema search sensor server session shard
snapshot storage stream summary tenant ticket token travel upload vendor volume wallet webhook worker`

var words = strings.Fields(vocabulary)

func word(i int) string { return words[i%len(words)] }

type generator struct {
	*rand.Rand
	home   string
	skills []string // their texts
	uses   []int
	calls  int
}

// Generate writes a home with a year of history, the same for the same size apart from its dates. Conversations have
// 1 to 8 turns; about half load a skill and run its lines. A message takes about 750 bytes.
func Generate(home string, size Size) error {
	g := generator{Rand: rand.New(rand.NewPCG(1, 2)), home: home, uses: make([]int, size.Skills)}
	err := errors.Join(
		WriteFile(home, "config.yaml", "model:\n  default: test-model\n  provider: custom\n  base_url: http://localhost:1/v1\n"),
		WriteFile(home, "memories/USER.md", "User prefers short answers.\n§\nUser usually avoids force pushes."),
	)
	for i := range size.Skills {
		g.skills = append(g.skills, g.skillText(i))
		err = errors.Join(err, WriteFile(g.dir(i), "SKILL.md", g.skills[i]))
	}
	state, openErr := OpenState(home)
	if err = errors.Join(err, openErr); err != nil {
		return err
	}
	const year = 365 * 24 * time.Hour
	first := time.Now().Add(-year - time.Hour)
	for written := 0; written < size.Messages && err == nil; {
		started := first.Add(year / time.Duration(size.Messages) * time.Duration(written))
		messages := g.conversation()
		if written == 0 {
			messages[0] = User("Never force push.")
		}
		messages = messages[:min(len(messages), size.Messages-written)]
		err = state.Add(Session{ID: fmt.Sprintf("%s_%06x", started.Format("20060102_150405"), written), Started: started}, messages...)
		written += len(messages)
	}
	records := make([]string, size.Skills)
	for i, uses := range g.uses {
		records[i] = fmt.Sprintf(`%q: {"created_by": "agent", "created_at": %q, "use_count": %d}`, SkillName(i), first.Format(time.RFC3339), uses)
	}
	return errors.Join(err, state.Close(), WriteFile(home, "skills/.usage.json", "{"+strings.Join(records, ",\n")+"}"))
}

func (g *generator) dir(i int) string {
	return filepath.Join(g.home, "skills", word(i%12), SkillName(i))
}

func (g *generator) prose(n int) string {
	var b strings.Builder
	for i := range n {
		b.WriteString([]string{"the ", "", "and ", "", "of a ", "for "}[g.IntN(6)] + word(g.IntN(len(words))))
		if i%9 == 8 {
			b.WriteString(".\n")
		} else {
			b.WriteByte(' ')
		}
	}
	return b.String()
}

func step(skill, n int) string {
	if skill%10 == 3 && n == 0 {
		return "no-such-" + word(skill) + " --all"
	}
	return fmt.Sprintf("git log --grep %s-%d -n %d", word(skill+n), skill, n+1)
}

const steps = 5

func (g *generator) skillText(i int) string {
	text := fmt.Sprintf("---\nname: %s\ndescription: Handle %s\n---\n# %[1]s\n\n%[3]s\n\n## Steps\n", SkillName(i), strings.TrimSpace(g.prose(7)), g.prose(150))
	for n := range steps {
		text += fmt.Sprintf("%d. Run `%s`.\n%s\n", n+1, step(i, n), g.prose(45))
	}
	return text
}

func (g *generator) id() string {
	g.calls++
	return fmt.Sprintf("call_%x", g.calls)
}

func (g *generator) conversation() (messages []Message) {
	for turn := range 1 + g.IntN(8) {
		messages = append(messages, User(g.prose(3+g.IntN(30))))
		if used := len(g.skills) * 2 / 3; used > 0 && (turn == 0 && g.IntN(2) == 0 || g.IntN(20) == 0) {
			i := g.IntN(1 + g.IntN(used))
			g.uses[i]++
			messages = append(messages, View(g.id(), SkillName(i), g.dir(i), g.skills[i])...)
			for n := range 1 + g.IntN(steps) {
				output, code := g.prose(g.IntN(80)), 0
				if program, _, _ := strings.Cut(step(i, n), " "); program != "git" {
					output, code = "bash: line 1: "+program+": command not found", 127
				}
				messages = append(messages, Terminal(g.id(), step(i, n), output, code)...)
			}
		}
		for range g.IntN(6) {
			messages = append(messages, g.work()...)
		}
		messages = append(messages, Assistant(g.prose(10+g.IntN(120))))
	}
	return messages
}

func (g *generator) work() []Message {
	id, file := g.id(), fmt.Sprintf("src/%s/%s.py", word(g.IntN(99)), word(g.IntN(99)))
	switch g.IntN(10) {
	case 0:
		return Terminal(id, "python3 "+file, g.prose(60)+"\nValueError: invalid "+word(g.IntN(99)), 1)
	case 1, 2:
		return Terminal(id, "cd app && grep -n "+word(g.IntN(99))+" "+file+" | head -20", g.prose(g.IntN(150)), 0)
	case 3, 4, 5:
		return Terminal(id, "wc -l "+file, g.prose(g.IntN(100)), 0)
	}
	return []Message{Call(id, "read_file", `{"path": `+Quote(file)+`}`), Result(id, `{"content": `+Quote(g.prose(g.IntN(450)))+`, "total_lines": 40}`)}
}
