package config

import (
	"slices"
	"strings"
)

// splice returns the document with the text from start to end replaced.
func (d *document) splice(start, end int, with string) *document {
	return parse(d.text[:start] + with + d.text[end:])
}

// set gives key a value in the place where the file has it, or else where a
// person would add it.
func (d *document) set(key, value string) *document {
	// Clear away what stands in its place: repeats, and model = "x" for model.name.
	for {
		first, _ := d.find(key)
		n, found := d.last(func(n node) bool {
			isValue := n.kind == scalar || n.kind == garbled
			return below(n.key, key) || n.key == key && (n != first || n.kind == header) || isValue && below(key, n.key)
		})
		if !found {
			break
		}
		d = d.remove(n)
	}
	if n, found := d.find(key); found {
		if strings.HasPrefix(d.text[n.end:], "#") && n.value == n.end {
			value += " "
		}
		return d.splice(n.value, n.end, value)
	}
	return d.add(key, value)
}

func (d *document) add(key, value string) *document {
	table, name := splitKey(key)
	pairIn := func(table string) string { return strings.TrimPrefix(key[len(table):], ".") + " = " + value }

	if box, found := d.last(func(n node) bool { return (n.kind == inline || n.kind == list) && below(key, n.key) }); found {
		if box.kind == list {
			return d.addNested(box, "{ "+name+" = "+value+" }")
		}
		return d.addNested(box, pairIn(box.key))
	}
	// A sibling shows both the place and the style: under a header, or dotted.
	sibling, found := d.last(func(n node) bool {
		return n.kind != header && n.kind != item && below(n.key, table) && !below(n.table, table)
	})
	if found {
		end := d.lineEnd(sibling.end)
		return d.splice(end, end, "\n"+d.text[d.lineStart(sibling.start):sibling.start]+pairIn(sibling.table))
	}
	if head, found := d.last(func(n node) bool { return n.key == table }); found {
		return d.splice(head.end, head.end, "\n"+pairIn(table))
	}

	head := "[" + table + "]"
	if _, isFallback := fallbackIndex(table); isFallback {
		head = "[[fallback]]"
	}
	text := d.text
	for text != "" && !strings.HasSuffix(text, "\n\n") {
		text += "\n"
	}
	return parse(text + head + "\n" + pairIn(table) + "\n")
}

// addNested appends an element to an inline table or a list.
func (d *document) addNested(box node, element string) *document {
	if last, found := d.last(func(n node) bool { return n.nested && n.table == box.key }); found {
		return d.splice(last.end, last.end, ", "+element)
	}
	if box.kind == inline {
		element = " " + element + " "
	}
	return d.splice(box.value+1, box.value+1, element)
}

// unset removes a key, or a table with all that is in it.
func (d *document) unset(key string) *document {
	// Counted first, because the next fallback takes over the number of a removed one.
	doomed := slices.DeleteFunc(slices.Clone(d.nodes), func(n node) bool { return n.key != key && !below(n.key, key) })
	for _, n := range slices.Backward(doomed) {
		if current, found := d.last(func(m node) bool { return m.start == n.start }); found {
			d = d.remove(current)
		}
	}
	return d
}

// remove takes n out with its comma, or with its line and the comment on it.
func (d *document) remove(n node) *document {
	if !n.nested {
		return d.splice(d.lineStart(n.start), min(d.lineEnd(n.end)+1, len(d.text)), "")
	}
	if comma := d.skipBlank(n.end); d.text[comma] == ',' {
		rest := strings.TrimLeft(d.text[comma+1:], " \t")
		return parse(d.text[:n.start] + d.text[n.end:comma] + rest)
	}
	if before, found := d.last(func(m node) bool { return m.nested && m.table == n.table && m.end <= n.start }); found {
		comma := d.skipBlank(before.end)
		return parse(d.text[:comma] + strings.TrimRight(d.text[comma+1:n.start], " \t") + d.text[n.end:])
	}
	return d.splice(n.start, n.end, "")
}

func (d *document) last(match func(node) bool) (node, bool) {
	for _, n := range slices.Backward(d.nodes) {
		if match(n) {
			return n, true
		}
	}
	return node{}, false
}
