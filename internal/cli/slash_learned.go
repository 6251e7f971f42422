package cli

import (
	"context"
	"strings"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tui"
)

const maxSkillShown = 4 << 10

// learned is /learned. Without a screen to choose on, it takes the latest.
func (ch *chat) learned(ctx context.Context) error {
	lessons, err := ch.app.Lessons(ctx, ch.opened)
	if err != nil {
		return err
	}
	if len(lessons) == 0 {
		ch.progress("No skill has been used, learned or changed since this chat began.")
		return nil
	}
	chosen, screen := 0, ch.screen.Load()
	if screen != nil && len(lessons) > 1 {
		items := make([]tui.Item, len(lessons))
		for i, lesson := range lessons {
			items[i] = tui.Item{Name: lesson.Skill.Ref, Detail: lesson.What}
		}
		if chosen, err = screen.Pick(ctx, "Inspect", items); err != nil || chosen < 0 {
			return err
		}
	}
	return ch.inspect(ctx, lessons[chosen])
}

func (ch *chat) inspect(ctx context.Context, lesson app.Lesson) error {
	s := lesson.Skill
	infos, err := ch.app.Describe(s)
	if err != nil {
		return err
	}
	err = ch.report(infos[0], func() {
		ch.tell(infos[0])
		ch.progress("\n" + s.Path)
		if lesson.Diff != "" {
			ch.printDiff(ch.app.Home.Mask(lesson.Diff))
		} else {
			ch.printf("%s", text.Clip(ch.app.Home.Mask(strings.TrimSpace(s.Description+"\n\n"+strings.TrimSpace(s.Body))), maxSkillShown))
		}
	})
	if err != nil || !ch.interactive() {
		return err
	}
	ch.notice("\n" + s.Ref + ": " + lesson.What + ". To undo that is to " + lesson.Undoing + ".")
	if !ch.agrees(ctx, "Undo it?") {
		return nil
	}
	if err := ch.app.UndoLesson(ctx, lesson); err != nil {
		return err
	}
	ch.printf("Undone.")
	if s, err = ch.app.Skill(ctx, s.ID); err != nil {
		ch.printf("%s is archived. `assay curator restore %[1]s` brings it back.", lesson.Skill.Ref)
		return nil //nolint:nilerr // that it is gone is the outcome
	}
	return ch.reportStanding(ch.app, s)
}
