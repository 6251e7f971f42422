package schema

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// maxApplied bounds the schemas that apply to one value, which references can multiply.
const maxApplied = 100_000

// graph is a schema's subschemas, and which of them apply which to the same value.
type graph struct {
	isDraft07 bool
	nodes     []*node
	byURI     map[string][]*node
}

type node struct {
	schema  map[string]any
	pointer string
	base    *url.URL
	next    []*node
	applied int // how many schemas it applies; 0 before they are counted, and -1 meanwhile
}

// resource is a schema with a URI of its own, from which pointers may start.
type resource struct {
	uri     *url.URL
	pointer string
}

func (r resource) address(fragment string) string {
	uri := *r.uri
	uri.Fragment, uri.RawFragment = "", ""
	return uri.String() + "#" + fragment
}

// add files a schema under every URI that names it, and returns the resources that its children are within.
func (g *graph) add(schema map[string]any, pointer string, within []resource) (*node, []resource, error) {
	n := &node{schema: schema, pointer: pointer}
	file := func(uri string) { g.byURI[uri] = append(g.byURI[uri], n) }
	inner := within[len(within)-1]
	if id, _ := schema["$id"].(string); id != "" && (!g.isDraft07 || schema["$ref"] == nil || schema["$ref"] == "") {
		uri, err := inner.uri.Parse(id)
		switch {
		case err != nil:
			return nil, nil, fmt.Errorf("at #%s, the $id %q is not a URI", pointer, id)
		case strings.Contains(strings.TrimSuffix(id, "#"), "#"):
			file(inner.address(strings.TrimPrefix(id, "#")))
		default:
			inner = resource{uri, pointer}
			within = append(slices.Clip(within), inner)
		}
	}
	for _, r := range within {
		file(r.address(pointer[len(r.pointer):]))
	}
	for _, key := range []string{"$anchor", "$dynamicAnchor"} {
		if name, _ := schema[key].(string); name != "" {
			file(inner.address(name))
		}
	}
	n.base, g.nodes = inner.uri, append(g.nodes, n)
	return n, within, nil
}

// checkReferences refuses references that lead nowhere, and those that come back to
// a schema without going into the value, on which the validator would overflow its stack.
func (g *graph) checkReferences() error {
	for _, n := range g.nodes {
		for _, key := range []string{"$ref", "$dynamicRef"} {
			ref, _ := n.schema[key].(string)
			if ref == "" {
				continue
			}
			uri, err := n.base.Parse(ref)
			if err != nil {
				return fmt.Errorf("at #%s, the %s %q is not a URI", n.pointer, key, ref)
			}
			targets := g.byURI[resource{uri: uri}.address(uri.Fragment)]
			if len(targets) == 0 {
				return fmt.Errorf("at #%s, the %s %q names no schema in this file; copy what it means into $defs", n.pointer, key, ref)
			}
			n.next = append(n.next, targets...)
			for _, other := range g.nodes {
				if key == "$dynamicRef" && other.schema["$dynamicAnchor"] == uri.Fragment {
					n.next = append(n.next, other) // which one it takes depends on the way here
				}
			}
		}
	}
	for _, n := range g.nodes {
		if err := n.count(); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) count() error {
	if n.applied < 0 {
		return fmt.Errorf("at #%s, a $ref leads back to itself", n.pointer)
	}
	if n.applied > 0 {
		return nil
	}
	n.applied = -1
	total := 1
	for _, next := range n.next {
		if err := next.count(); err != nil {
			return err
		}
		if total += next.applied; total > maxApplied {
			return fmt.Errorf("at #%s, references apply more than %d schemas to one value", n.pointer, maxApplied)
		}
	}
	n.applied = total
	return nil
}
