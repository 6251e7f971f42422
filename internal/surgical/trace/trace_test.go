package trace_test

import (
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/surgical/trace"
)

func TestFindsTheInnermostFrameOfTheProject(t *testing.T) {
	for text, want := range map[string]trace.Frame{
		"file:///t/a.mjs:1\nTypeError: Cannot read properties of null (reading 'x')\n    at B.draw (file:///t/a.mjs:1:29)\n    at file:///t/a.mjs:2:23\n    at Array.map (<anonymous>)": {"file:///t/a.mjs", 1, "draw"},
		"Error: x\n    at run (/app/node_modules/x/index.js:9:1)\n    at async /app/src/[id].js:2:23":                                                                                   {"/app/src/[id].js", 2, ""},
		"Error: x\n    at Object.<anonymous> (C:\\My Work\\a.test.ts:7:3)":                                                                                                              {"C:/My Work/a.test.ts", 7, ""},
		"Traceback (most recent call last):\n  File \"/t/a.py\", line 4, in <module>\n  File \"/t/a.py\", line 2, in draw\nAttributeError: x\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"/t/a.py\", line 6, in <module>\nValueError: w": {"/t/a.py", 2, "draw"},
		"panic: runtime error\n\ngoroutine 1 [running]:\npanic({0x4a, 0x5b})\n\t/usr/local/go/src/runtime/panic.go:783 +0x132\nmain.main.(*S).draw.func1(...)\n\t/t/a.go:3\nmain.main()\n\t/t/a.go:4 +0x3":                                                                                                          {"/t/a.go", 3, "draw"},
		"java.lang.RuntimeException: w\n\tat com.shop.A.main(A.java:3)\nCaused by: java.lang.NullPointerException\n\tat com.shop.A.draw(A.java:2)\n\tat com.shop.A.lambda$main$0(A.java:3)\n\tat java.base/java.lang.Iterable.forEach(Iterable.java:75)":                                                            {"com/shop/A.java", 2, "draw"},
		"thread 'main' (10394) panicked at src/a.rs:1:34:\nstack backtrace:\n   4: core::option::Option<T>::unwrap\n             at /rustc/5980/library/core/src/option.rs:1016:21\n   5: a::draw\n             at ./src/a.rs:1:34\n   6: a::main\n             at ./src/a.rs:2:12":                                 {"src/a.rs", 1, "draw"},
		"a.rb:3:in `draw': undefined method `x' for nil:NilClass (NoMethodError)\n\tfrom a.rb:6:in `block in <main>'":                                                                                                                                                                                               {"a.rb", 3, "draw"},
		"System.NullReferenceException\n   at Shop.Badge.Draw(Club club) in /src/Badge.cs:line 12":                                                                                                                                                                                                                  {"/src/Badge.cs", 12, "Draw"},
		"Stack trace:\n#0 /var/www/Badge.php(12): draw()": {"/var/www/Badge.php", 12, ""},
	} {
		for _, text := range []string{text, strings.ReplaceAll(text, "\n", "\r\n"), strings.Join(strings.Fields(text), " ")} {
			frames, _ := trace.Parse(text)
			for len(frames) > 0 && frames[0].InLibrary() != "" {
				frames = frames[1:]
			}
			if len(frames) == 0 || frames[0] != want {
				t.Errorf("%q gave %v, want %v first", text, frames, want)
			}
		}
		if !trace.Holds(text) {
			t.Errorf("%q is not taken for a trace", text)
		}
	}
}

func TestMentionsOfLinesAreNoTrace(t *testing.T) {
	for _, text := range []string{"", "meet  at 10:30:15", "look at main.js:12", "src/a.ts:3:import x", "Error\n    at run (/app/node_modules/x/index.js:9:1)"} {
		if trace.Holds(text) {
			t.Errorf("%q is taken for a trace", text)
		}
	}
}
