package journal

import "github.com/assay-agent/assay/internal/tool"

// IsInner reports whether the entry is a call that a script made, or the result of one.
func (e Entry) IsInner() bool {
	switch body := e.Body.(type) {
	case *Call:
		return tool.IsInner(body.ID)
	case *Result:
		return tool.IsInner(body.CallID)
	}
	return false
}
