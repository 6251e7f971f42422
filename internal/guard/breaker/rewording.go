package breaker

import (
	"path"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/failure"
	"github.com/assay-agent/assay/internal/guard/inspect"
	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/tool"
)

// aim is a line without what only waits before it, trims its output or reports its status.
func aim(line string) string {
	line = withoutSleep(line)
	for {
		line = strings.TrimSuffix(strings.TrimSpace(line), " 2>&1")
		at := strings.LastIndexAny(line, "|;")
		if at < 0 {
			return line
		}
		program, args, _ := strings.Cut(strings.TrimSpace(line[at+1:]), " ")
		trims := shellscan.Among(program, "head tail cat true") && strings.Trim(args, "-nc 0123456789") == ""
		if !trims && (program != "echo" || !strings.Contains(args, "$?")) {
			return line
		}
		line = strings.TrimRight(line[:at], "|")
	}
}

// triesInputs reports whether failures come from giving one program a different
// input each time, which is how its rejections are tested.
func triesInputs(steps []*tool.Step) bool {
	var first string
	var inputs []string
	for i, step := range steps {
		program, input := invocation(step.Call.Effects.Command)
		if i == 0 {
			first = program
		}
		if program == "" || program != first {
			return false
		}
		if !slices.Contains(inputs, input) {
			inputs = append(inputs, input)
		}
	}
	return len(inputs) >= max(WarnAt, len(steps)-1) && failure.MayBeAboutInput(steps[len(steps)-1].Result.Text)
}

// invocation names the program that a line runs and the data that it gives it.
// Switches are not data, and tools whose operands are only rewordings have no name.
func invocation(line string) (program, input string) {
	script, err := shellscan.Parse(aim(line))
	if err != nil || len(script.Commands) == 0 {
		return "", ""
	}
	c := script.Commands[len(script.Commands)-1]
	program = c.Program()
	data := slices.DeleteFunc(c.Args(), func(arg string) bool {
		return len(arg) > 1 && arg[0] == '-' && strings.IndexAny(arg[1:], "0123456789") != 0 && !strings.Contains(arg, "=")
	})
	switch act := inspect.ActOf(c); {
	case act != inspect.Runs && act != inspect.Checks:
		return "", ""
	case shellscan.Among(program, "git go cargo npm pnpm yarn pip pip3 make docker") && (len(data) == 0 || !shellscan.Among(data[0], "run start")):
		return "", ""
	case shellscan.IsShell(program), strings.HasPrefix(program, "python"), shellscan.Among(program, "node ruby perl php"):
		if len(data) > 0 && !slices.Contains(c.Args(), "-c") && !slices.Contains(c.Args(), "-e") {
			program, data = path.Base(data[0]), data[1:]
		}
	}
	if c.Stdin != nil {
		data = append(data, c.Stdin.Text)
	}
	for _, r := range c.Redirects {
		if r.Mode == shellscan.Read {
			data = append(data, r.Target.Text)
		}
	}
	for _, feeder := range script.Commands {
		if slices.Contains(c.Feeders, feeder.Program()) {
			data = append(data, feeder.String())
		}
	}
	return program, strings.Join(append(data, ""), "\x00")
}
