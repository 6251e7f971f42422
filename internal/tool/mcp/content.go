package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Result is what a server answered. It is anyone's text, and is not masked.
type Result struct {
	Text    string
	Files   []File
	IsError bool // the tool ran and failed
}

// File is an image, a sound or other bytes that came with a result.
type File struct {
	MediaType string
	Data      []byte
}

func resultOf(answer *sdk.CallToolResult) Result {
	var d draft
	for _, content := range answer.Content {
		d.add(content)
	}
	if answer.StructuredContent != nil && !repeats(answer.StructuredContent, answer.Content) {
		d.say(compact(answer.StructuredContent))
	}
	result := d.result()
	result.IsError = answer.IsError
	return result
}

// repeats reports whether structured content is among the text too, as servers are told to send it.
func repeats(structured any, contents []sdk.Content) bool {
	forms := []string{compact(structured)}
	if wrapped, ok := structured.(map[string]any); ok && len(wrapped) == 1 {
		for _, value := range wrapped {
			forms = append(forms, compact(value))
		}
	}
	return slices.ContainsFunc(contents, func(content sdk.Content) bool {
		said, ok := content.(*sdk.TextContent)
		var decoded any
		return ok && (slices.Contains(forms, compact(said.Text)) || json.Unmarshal([]byte(said.Text), &decoded) == nil && slices.Contains(forms, compact(decoded)))
	})
}

// compact encodes what was decoded from JSON, which cannot fail.
func compact(value any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSpace(out.String())
}

// draft is a Result in the making.
type draft struct {
	lines []string
	files []File
}

func (d *draft) result() Result { return Result{Text: strings.Join(d.lines, "\n"), Files: d.files} }

func (d *draft) say(line string) { d.lines = append(d.lines, line) }

func (d *draft) add(content sdk.Content) {
	switch content := content.(type) {
	case *sdk.TextContent:
		d.say(content.Text)
	case *sdk.ImageContent:
		d.files = append(d.files, File{content.MIMEType, content.Data})
	case *sdk.AudioContent:
		d.files = append(d.files, File{content.MIMEType, content.Data})
	case *sdk.ResourceLink:
		d.say(describeResource(content.URI, content.Name, content.Description))
	case *sdk.EmbeddedResource:
		d.addResource(content.Resource)
	default:
		d.say("[content of an unknown kind]")
	}
}

func (d *draft) addResource(resource *sdk.ResourceContents) {
	switch {
	case resource == nil:
	case len(resource.Blob) == 0:
		d.say(cmp.Or(resource.Text, resource.URI))
	case strings.HasPrefix(resource.MIMEType, "text/"):
		d.say(strings.ToValidUTF8(string(resource.Blob), "\uFFFD"))
	default:
		d.files = append(d.files, File{resource.MIMEType, resource.Blob})
	}
}

func describeResource(uri, name, description string) string {
	return strings.TrimSpace(fmt.Sprintf("%s (%s) %s", uri, name, description))
}
