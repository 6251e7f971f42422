package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/assay-agent/assay/internal/text"
)

const (
	maxFrames = 10
	maxIndent = 8

	controlRoles = "link button textbox searchbox checkbox radio combobox listbox option menuitem menuitemcheckbox menuitemradio tab switch " +
		"slider spinbutton treeitem DisclosureTriangle"
	groupRoles = "heading dialog alertdialog alert form navigation main table row listitem image Iframe"
)

// refs numbers the elements that can be acted on. No number is used twice, so an old one cannot hit a new page.
type refs struct {
	last  int
	nodes map[cdp.BackendNodeID]int
}

func (r *refs) forget() { r.nodes = nil }

func (r *refs) of(node cdp.BackendNodeID) int {
	if r.nodes == nil {
		r.nodes = map[cdp.BackendNodeID]int{}
	}
	if r.nodes[node] == 0 {
		r.last++
		r.nodes[node] = r.last
	}
	return r.nodes[node]
}

// find returns 0 for a ref that is not on this page.
func (r *refs) find(ref string) cdp.BackendNodeID {
	wanted, _ := strconv.Atoi(strings.Trim(ref, " []@e"))
	for node, number := range r.nodes {
		if number == wanted {
			return node
		}
	}
	return 0
}

// snapshot writes out what a screen reader would be told: all of it, or only headings and controls.
func (t *tab) snapshot(ctx context.Context, full bool) (string, error) {
	tree, err := chromedp.Call(ctx, page.GetFrameTree, cdp.Empty{})
	if err != nil {
		return "", err
	}
	o := outline{full: full, refs: &t.refs}
	frames := append([]*page.FrameTree{tree.FrameTree}, tree.FrameTree.ChildFrames...)
	for i, frame := range frames[:min(len(frames), maxFrames)] {
		found, err := chromedp.Call(ctx, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{FrameID: frame.Frame.ID})
		if err != nil && i == 0 {
			return "", err
		} else if len(found.Nodes) == 0 {
			continue // a frame that has gone
		}
		o.nodes = map[accessibility.NodeID]*accessibility.Node{}
		for _, node := range found.Nodes {
			o.nodes[node.NodeID] = node
		}
		if i > 0 {
			o.WriteString("In a frame:\n")
		}
		t.locked(func() { o.write(found.Nodes[0], min(i, 1), "") })
	}
	return strings.TrimRight(o.String(), "\n"), nil
}

type outline struct {
	strings.Builder
	full  bool
	refs  *refs
	nodes map[accessibility.NodeID]*accessibility.Node
}

// write leaves out text that is within said, the name of an element above.
func (o *outline) write(node *accessibility.Node, depth int, said string) {
	role, name := plain(node.Role), strings.Join(strings.Fields(plain(node.Name)), " ")
	among := func(roles string) bool { return slices.Contains(strings.Fields(roles), role) }
	margin := strings.Repeat(" ", min(depth, maxIndent)) + "- "
	switch isControl := among(controlRoles) || role == "generic" && property(node, "focusable") == "true"; {
	case node.Ignored:
	case role == "StaticText":
		if o.full && !strings.Contains(said, name) {
			o.WriteString(margin + name + "\n")
		}
		return
	case isControl || role == "heading" || o.full && among(groupRoles):
		o.WriteString(margin + role)
		if name != "" {
			fmt.Fprintf(o, " %q", text.Line(name, 300))
		}
		value := strings.Join(strings.Fields(plain(node.Value)), " ")
		if isControl {
			fmt.Fprintf(o, " [@e%d]%s", o.refs.of(node.BackendDOMNodeID), states(node, value))
		}
		o.WriteByte('\n')
		if depth++; isControl || role == "heading" {
			said = text.Line(name, 300) + " " + value
		}
	}
	delete(o.nodes, node.NodeID) // so that the walk ends, whatever the tree
	for _, id := range node.ChildIDs {
		if child := o.nodes[id]; child != nil {
			o.write(child, depth, said)
		}
	}
}

func states(node *accessibility.Node, value string) (shown string) {
	for _, state := range []string{"checked", "selected", "expanded", "disabled"} {
		if property(node, state) == "true" {
			shown += " " + state
		}
	}
	if value != "" {
		shown += fmt.Sprintf(" value %q", text.Line(value, 1000))
	}
	return shown
}

func property(node *accessibility.Node, name string) string {
	if at := slices.IndexFunc(node.Properties, func(p *accessibility.Property) bool { return string(p.Name) == name }); at >= 0 {
		return plain(node.Properties[at].Value)
	}
	return ""
}

func plain(value *accessibility.Value) (s string) {
	if value != nil && json.Unmarshal(value.Value, &s) != nil {
		return string(value.Value)
	}
	return s
}
