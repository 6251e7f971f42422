package checkup

import "github.com/assay-agent/assay/internal/text"

// maxQuote bounds, in characters, each text that comes from the target.
const maxQuote = 400

// mask hides the keys in every text that holds words from the target. It comes
// last, when all keys are known, and before any cut, which could disguise one.
func (r *Result) mask(hide func(string) string) {
	whole := func(fields ...*string) {
		for _, field := range fields {
			*field = hide(*field)
		}
	}
	short := func(fields ...*string) {
		for _, field := range fields {
			*field = text.Line(hide(*field), maxQuote)
		}
	}
	command := func(field *string) {
		if hide(*field) != *field {
			*field = "" // with a mask in it, it would not work
		}
	}
	whole(&r.Dir, &r.Profile)
	for i := range r.Findings {
		f := &r.Findings[i]
		command(&f.Command)
		for j := range f.Items {
			item := &f.Items[j]
			short(&item.Subject, &item.Detail, &item.Quote)
			whole(&item.Path)
			command(&item.Command)
		}
	}
	for i := range r.Skills {
		whole(&r.Skills[i].Name, &r.Skills[i].Path)
	}
	for i := range r.Prefixes {
		short(&r.Prefixes[i].Basis)
		for j := range r.Prefixes[i].Parts {
			short(&r.Prefixes[i].Parts[j].Name)
		}
	}
	for i := range r.Notes {
		short(&r.Notes[i])
	}
}
