package failure

import (
	"strings"

	"github.com/assay-agent/assay/internal/text"
)

// missingName returns the module, package or symbol that an output says is
// missing. The traceback around it differs with how the program was started.
func missingName(output string) string {
	output = StripColour(text.Tail(output, tailBytes))
	for _, lead := range [...]string{
		"No module named ", "Cannot find module ", "Cannot find package ", "cannot find package ", "no required module provides package ",
		"cannot import name ", "does not provide an export named ", "NameError: name ", "ReferenceError: ", " has no attribute ",
		": undefined: ", "undefined reference to ", "undefined symbol: ", "error while loading shared libraries: ",
	} {
		if _, rest, ok := strings.Cut(output, lead); ok {
			if end := strings.IndexAny(rest, " \r\n"); end >= 0 {
				rest = rest[:end]
			}
			return strings.Trim(rest, "'\"`‘’:;.")
		}
	}
	if before, _, ok := strings.Cut(output, " is not in std"); ok {
		return before[strings.LastIndexByte(before, ' ')+1:]
	}
	return ""
}
