// Package page writes a check-up as one HTML page that loads nothing and runs no script.
package page

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"

	"github.com/assay-agent/assay/internal/checkup"
)

//go:embed page.css
var css string

const (
	mostItems  = 4 // of a finding; the rest are folded away
	mostNames  = 24
	mostLoaded = 6

	head = `<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">` +
		`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"><title>Assay check-up</title>`
)

// Render returns the page.
func Render(report checkup.Report) string {
	body := []markup{header(report)}
	for i, result := range report.Targets {
		body = append(body, target(i, result))
	}
	body = append(body, el("footer", prose("Made by `assay checkup`, which changes nothing and sends nothing. Keys are masked; names, paths and quoted lines are not, so read this page before you share it.")))
	return "<!doctype html>\n" + elWith("html", "lang", "en", el("head", markup{head}, el("style", markup{css})), el("body", el("main", body...))).html + "\n"
}

func header(report checkup.Report) markup {
	meaning := map[checkup.Level]string{checkup.High: "doing harm now", checkup.Medium: "likely to", checkup.Low: "clutter"}
	var tiles, links []markup
	for _, level := range checkup.Levels {
		n, tag := report.Counts.At(level), "div.tile"
		if n > 0 {
			tag += "." + string(level)
		}
		tiles = append(tiles, el(tag, el("b", txt(strconv.Itoa(n))), el("span", txt(string(level))), el("small", txt(meaning[level]))))
	}
	for i, result := range report.Targets {
		if len(report.Targets) > 1 {
			links = append(links, elWith("a", "href", "#"+anchor(i), el("b", txt(result.Title())), el("code", txt(checkup.Short(result.Dir))), el("span", txt(checkup.Verdict(result.Counts)))))
		}
	}
	return el("header", el("p.brand", txt("Assay")), el("h1", txt("Check-up")),
		el("p.faint", txt(checkup.Verdict(report.Counts)+" · "+report.Time.Local().Format("2 Jan 2006, 15:04 MST"))), el("div.tiles", tiles...), el("nav", links...))
}

func anchor(i int) string { return "target-" + strconv.Itoa(i+1) }

func target(i int, r checkup.Result) markup {
	all := []markup{el("h2", txt(r.Title()+" "), el("code", txt(checkup.Short(r.Dir)))), el("p.faint", txt(r.Scope()))}
	if len(r.Findings) == 0 {
		all = append(all, el("article.finding.good", el("h3", el("span.level", txt("healthy")), el("span", txt("Nothing to mend")))))
	}
	for _, f := range r.Findings {
		all = append(all, finding(r.Target, f))
	}
	all = append(all, use(r), prefixes(r.Prefixes))
	for _, note := range r.Notes {
		all = append(all, el("p.note", prose(note)))
	}
	return elWith("section", "id", anchor(i), all...)
}

func finding(target checkup.Target, f checkup.Finding) markup {
	var items, names []markup
	for _, item := range f.Items {
		command := item.Command
		if f.Command != "" {
			command = ""
		}
		place := checkup.Short(target.Place(item))
		if place == item.Subject {
			place = ""
		}
		items = append(items, el("li", el("p", el("b", txt(item.Subject)), txt(" "), el("span.faint", prose(item.Detail))),
			unless("blockquote", item.Quote), unless("p.place", place), unless("pre", command)))
		if len(names) < mostNames {
			names = append(names, el("li", txt(item.Subject)))
		}
	}
	list := el("ul.items", items...)
	switch left := len(items) - mostItems; {
	case f.Brief && left > 0:
		list = join([]markup{el("ul.names", names...), folded("All "+checkup.Number(len(items))+" in detail", list)})
	case left > 1:
		list = join([]markup{el("ul.items", items[:mostItems]...), folded(checkup.Number(left)+" more", el("ul.items", items[mostItems:]...))})
	}
	return el("article.finding."+string(f.Level), el("h3", el("span.level", txt(string(f.Level))), el("span", txt(f.Title))),
		el("p.remedy", prose(f.Remedy)), unless("pre", f.Command), list)
}

func folded(summary string, content markup) markup {
	return el("details", el("summary", txt(summary)), content)
}

func bar(tag string, value, most int) markup {
	if value == 0 {
		return el("td.bar")
	}
	return el("td.bar", elWith(tag, "style", fmt.Sprintf("width:%.1f%%", 100*float64(value)/float64(most))))
}

func use(r checkup.Result) markup {
	if len(r.Histogram) == 0 {
		return markup{}
	}
	most := slices.MaxFunc(r.Histogram, func(a, b checkup.Bar) int { return a.Skills - b.Skills }).Skills
	var rows, loaded []markup
	for _, b := range r.Histogram {
		rows = append(rows, el("tr", el("th", txt(b.Label())), el("td.n", txt(checkup.Number(b.Skills))), bar("i", b.Skills, most)))
	}
	for _, k := range r.Skills[:min(len(r.Skills), mostLoaded)] {
		if k.Loads > 0 {
			loaded = append(loaded, el("tr", el("th", txt(k.Name)), el("td.n", txt(checkup.Number(k.Loads))), bar("i", k.Loads, r.Skills[0].Loads)))
		}
	}
	panels := []markup{el("article", el("h3", txt("Skills by times loaded")), el("table.short", rows...))}
	if len(loaded) > 0 {
		panels = append(panels, el("article", el("h3", txt("Most loaded")), el("table", loaded...)))
	}
	return el("div.panels", panels...)
}

func prefixes(all []checkup.Prefix) markup {
	if len(all) == 0 {
		return markup{}
	}
	most := slices.MaxFunc(all, func(a, b checkup.Prefix) int { return a.Bytes - b.Bytes }).Bytes
	row := func(tag string, part checkup.Part) markup {
		size, block := checkup.Number(part.Bytes), "i"
		if !part.Measured {
			size, block = "~"+size, "i.estimate"
		}
		return el(tag, el("th", txt(part.Name)), el("td.n", txt(size)), el("td.n", txt("~"+checkup.Number(part.Tokens))), bar(block, part.Bytes, most))
	}
	rows := []markup{el("tr.heads", el("td"), el("th.n", txt("bytes")), el("th.n", txt("tokens")), el("td.bar"))}
	legend := []markup{el("p.note", txt("~ and stripes mark an estimate. The rest is measured."))}
	for _, p := range all {
		rows = append(rows, row("tr.total", checkup.Part{Name: p.Sender, Bytes: p.Bytes, Tokens: p.Tokens, Measured: p.Measured()}))
		for _, part := range p.Parts {
			rows = append(rows, row("tr.part", part))
		}
		legend = append(legend, el("p.note", txt(p.Sender+": "+p.Basis+".")))
	}
	return el("article", el("h3", txt("Sent with every request")), el("table.prefix", rows...), join(legend))
}
