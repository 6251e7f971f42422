package markup

import "strings"

// Discord returns Discord's own Markdown, with every character that is not a mark escaped.
func Discord(markdown string) string {
	var flat []run
	for _, r := range linkBare(parse(markdown)) {
		switch {
		case r.style&Block != 0:
			r = run{text: fence(r.language, r.text), style: Block}
		case r.link == r.text: // Discord links it, and reads no marks in it
			r.link, r.text = "", strings.ReplaceAll(r.text, "`", "%60")
		case r.style&Code != 0 && r.link == "" && !strings.Contains(r.text, "`"):
		default:
			r.style &^= Code
			r.text = backslash(r.text)
		}
		flat = append(flat, r)
	}
	return markLines(flat, func(r run) []pair {
		if r.link != "" {
			return []pair{{"[", "](<" + strings.ReplaceAll(r.link, ">", "%3E") + ">)"}}
		}
		return marksOf(r, "**", "*", "~~")
	})
}

func backslash(s string) string {
	var out strings.Builder
	fresh := true
	for _, r := range s {
		if strings.ContainsRune("\\*_~`|<[", r) || fresh && strings.ContainsRune("#>-", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
		fresh = r == '\n' || fresh && r == ' '
	}
	return out.String()
}
